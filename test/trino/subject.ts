import { clusterRegistration } from '../../engine/catalog/cluster-tables.ts';
import { readValues } from '../../engine/columns/read.ts';
import {
  Catalog,
  MemoryStore,
  type Prepared,
  prepare,
  Runtime,
  readPlan,
  streamPlan,
  type Value,
} from '../../engine/index.ts';
import type { PlanNode } from '../../engine/plan/node.ts';
import { inputsOf } from '../../engine/plan/tree.ts';
import { UNIT_DIGITS } from '../../engine/types/clock.ts';
import { type DataType, INT64 } from '../../engine/types/data-type.ts';
import { textFormatter } from '../../engine/types/format-value.ts';
import { Trino } from '../../infra/trino/trino.ts';
import { MODES, type Mode, type Outcome, REGISTRY, Subject } from '../differential/subject.ts';
import type { TestTable } from '../differential/tables.ts';
import { createOnTrino, onTrino, TRINO_URL } from './support.ts';

export const LOCAL_COPY: Mode = MODES[4];
export const ON_TRINO: Mode = { ...LOCAL_COPY, name: 'on Trino' };

/** Bodkin over Trino's copies of the tables. These keep each row's position, and plans read them sorted by it. */
export class TrinoSubject extends Subject {
  /** The plans so far that read Trino, and those that left nothing to run locally. */
  readonly counts = { plans: 0, whollyOnTrino: 0 };
  readonly #catalog = new Catalog({
    store: new MemoryStore(),
    cluster: new Trino({ url: TRINO_URL }),
    runtime: new Runtime({ memoryBytes: 2 ** 30, registry: REGISTRY }),
  });

  override async withTables(tables, use) {
    const names = await Promise.all(tables.map((table) => createOnTrino(selectOf(table))));
    try {
      for (const [n, { name }] of tables.entries()) {
        await this.#catalog.write(name, {}, (writer) => writer.register(clusterRegistration(names[n])));
      }
      return await super.withTables(tables, (run) =>
        use((plan, mode) => (mode === ON_TRINO ? this.#run(plan, tables) : run(plan, mode))),
      );
    } finally {
      await Promise.all(names.map((name) => onTrino(`DROP TABLE ${name}`)));
    }
  }

  async #run(json, tables: readonly TestTable[]): Promise<Outcome> {
    const catalog = this.#catalog;
    const { arena } = catalog.runtime;
    const before = arena.usedBytes;
    const running = catalog.within(undefined, async (session) => {
      const sources = new Map();
      for (const { name, fields } of tables) {
        const { table } = await catalog.open(name, undefined, session);
        // Trino has no unsigned integers, no durations this fine, and no zone for a whole column.
        const retyped = { ...table, fields: [...fields, { name: '_row', type: INT64 }] };
        const { steps } = readPlan({
          from: name,
          steps: [
            { op: 'sort', by: ['_row'] },
            { op: 'drop', columns: ['_row'] },
          ],
        });
        sources.set(name, {
          kind: 'query',
          query: { from: { kind: 'given', name, table: retyped, place: {} }, steps },
          place: {},
        });
      }
      const { plan, fields } = prepare(readPlan(json), catalog.runtime, ({ name }) => sources.get(name)) as Prepared;
      if (statementsIn(plan.root) > 0) this.counts.plans++;
      if (plan.root.kind === 'scan') this.counts.whollyOnTrino++;
      const rows: Value[][] = [];
      for await (const batch of streamPlan(plan, session.execution)) {
        for (const segment of batch) {
          const columns = fields.map(({ type }, n) => readValues(arena, type, segment.columns[n], segment.rows));
          for (let row = 0; row < segment.rows; row++) rows.push(columns.map((values) => values[row]));
        }
      }
      return { fields, rows };
    });
    return { ...(await running.catch((error) => ({ error }))), leakedBytes: arena.usedBytes - before };
  }
}

function statementsIn(node: PlanNode): number {
  return node.kind === 'scan'
    ? Number(!!node.statement)
    : inputsOf(node).reduce((sum, input) => sum + statementsIn(input), 0);
}

/** The cells travel as one JSON text, since Trino plans a long VALUES slowly. */
function selectOf({ fields, segments }: TestTable) {
  const cells = segments
    .flat()
    .map((row) => row.map((value, n) => (value === null ? null : textOf(value, fields[n].type))));
  const json = `CAST(json_parse('${JSON.stringify(cells).replaceAll("'", "''")}') AS array(array(varchar)))`;
  const columns = fields.map(({ name, type }, n) => `${parsed(`cells[${n + 1}]`, type)} AS ${name}`);
  return `SELECT ${[...columns, '_row']} FROM UNNEST(${json}) WITH ORDINALITY AS t(cells, _row)`;
}

function textOf(value: Value, type: DataType) {
  if (type.kind === 'float') return Object.is(value, -0) ? '-0' : String(value);
  if (type.kind === 'duration') return String(value);
  if (type.kind === 'timestamp') return textFormatter({ kind: 'timestamp', unit: type.unit })(value).replace('T', ' ');
  return textFormatter(type)(value);
}

function parsed(text: string, type: DataType): string {
  const as = (name: string) => `CAST(${text} AS ${name})`;
  switch (type.kind) {
    case 'bool':
      return as('boolean');
    case 'int':
      return as(
        type.signed ? { 8: 'tinyint', 16: 'smallint', 32: 'integer', 64: 'bigint' }[type.bits] : 'decimal(20,0)',
      );
    case 'float':
      return `CAST(${as('double')} AS ${type.bits === 64 ? 'double' : 'real'})`;
    case 'decimal':
      return as(`decimal(${type.precision},${type.scale})`);
    case 'binary':
      return `from_base64(${text})`;
    case 'duration':
      return as('bigint');
    case 'date':
      return as('date');
    case 'time':
      return as(`time(${UNIT_DIGITS[type.unit]})`);
    case 'timestamp': {
      const reading = as(`timestamp(${UNIT_DIGITS[type.unit]})`);
      // The zone that a value is stored with must not matter.
      return type.zone ? `at_timezone(${reading}, 'Australia/Lord_Howe')` : reading;
    }
    case 'list':
      return `CAST(json_parse(${text}) AS array(bigint))`;
    case 'struct':
      return `CAST(json_parse(${text}) AS row(n bigint, s varchar))`;
    default:
      return text;
  }
}
