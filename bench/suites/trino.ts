import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import type { Plan } from 'bodkin';
import { Connection } from '../../infra/trino/connection.ts';
import { resultsOf } from '../../infra/trino/protocol.ts';
import type { Benchmark, Entrant, Row, Suite } from '../benchmark.ts';
import type { Engines } from '../engines/engines.ts';
import { Server } from '../engines/server.ts';

const SCRIPT = fileURLToPath(new URL('../../.ci/trino.mjs', import.meta.url));
const ROWS_AT_SCALE_1 = 6_001_215;

/** Trino gets the SQL that its own user would write, with none of Bodkin's guards. */
const QUERIES: { name: string; steps: Plan['steps']; sql: string }[] = [
  {
    name: 'Pricing summary, 4 groups',
    steps: [
      { op: 'filter', where: "shipdate <= '1998-09-02'" },
      {
        op: 'agg',
        by: ['returnflag', 'linestatus'],
        columns: { revenue: 'sum(extendedprice * (1 - discount))', quantity: 'avg(quantity)', n: 'count()' },
      },
    ],
    sql: `SELECT returnflag, linestatus, sum(extendedprice * (1 - discount)) AS revenue, avg(quantity) AS quantity,
      count(*) AS n FROM lineitem WHERE shipdate <= DATE '1998-09-02' GROUP BY 1, 2 ORDER BY 1, 2`,
  },
  {
    name: 'Totals by supplier, 10,000 groups',
    steps: [{ op: 'agg', by: ['suppkey'], columns: { revenue: 'sum(extendedprice)', n: 'count()' } }],
    sql: 'SELECT suppkey, sum(extendedprice) AS revenue, count(*) AS n FROM lineitem GROUP BY 1 ORDER BY 1',
  },
];

/** Grouped queries through Bodkin and straight to Trino, on a coordinator and a worker or on `BODKIN_TEST_TRINO`. */
export const trino: Suite = {
  defaultRows: ROWS_AT_SCALE_1,
  async prepare(engines, rows) {
    const url = process.env.BODKIN_TEST_TRINO ?? (await startTrino(engines));
    const table = `tpch."sf${Number((rows / ROWS_AT_SCALE_1).toPrecision(2))}".lineitem`;
    const server = Server.bodkin(1, 'memory:', '--trino-url', url);
    await server.start();
    engines.lastActions.push(() => server.stop());
    await server.send('PUT', '/v1/tables/lineitem/source', JSON.stringify({ trino: table }));
    return QUERIES.map(
      ({ name, steps, sql }): Benchmark => ({
        name,
        entrants: [server.query({ from: 'lineitem', steps }), direct(url, sql.replace('lineitem', table))],
        takesTurns: true,
      }),
    );
  },
};

async function startTrino(engines: Engines): Promise<string> {
  const child = spawn(process.execPath, [SCRIPT, '--worker'], { stdio: ['ignore', 'pipe', 'inherit'] });
  const exited = once(child, 'exit');
  engines.lastActions.push(async () => child.kill() && exited);
  for await (const line of child.stdout) return String(line).split(' ')[0];
  throw new Error('Trino did not start.');
}

function direct(url: string, sql: string): Entrant {
  const connection = new Connection({ url });
  const run: Entrant['run'] = async () => {
    const rows: Row[] = [];
    for await (const { columns, data } of resultsOf(connection, sql, { signal: undefined, quotes: 'all' })) {
      for (const row of data ?? []) rows.push(Object.fromEntries(columns?.map(({ name }, n) => [name, row[n]]) ?? []));
    }
    return { answer: async () => rows };
  };
  return { engine: 'Trino', run };
}
