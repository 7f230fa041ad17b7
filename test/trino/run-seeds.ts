import { inspect, isDeepStrictEqual } from 'node:util';
import type { Value } from '../../engine/index.ts';
import { Formulas } from '../differential/formulas.ts';
import { judge } from '../differential/judge.ts';
import { Oracle } from '../differential/oracle.ts';
import { scenarioOf } from '../differential/scenario.ts';
import { randomTable, type TestTable } from '../differential/tables.ts';
import { termOf } from '../differential/term.ts';
import { Dice } from '../support/dice.ts';
import { LOCAL_COPY, ON_TRINO, TrinoSubject } from './subject.ts';

/** A table must fit in one statement. */
const MOST_ROWS = 2600;
/** Trino takes about as long for many formulas as for one. */
const FORMULAS = 60;
const FAILING_FORMULAS = 2;

/** Runs each seed on Trino and on a local copy, and gives what they disagree on. */
export async function runOnTrino(what: 'plans' | 'formulas', from: number, count: number, report = (_: string) => {}) {
  const [oracle, subject] = [await Oracle.open(), new TrinoSubject()];
  const disagreements: string[] = [];
  try {
    for (let seed = from; seed < from + count; seed++) {
      for (const text of await (what === 'plans' ? checkPlan(seed, subject, oracle) : checkFormulas(seed, subject))) {
        disagreements.push(`Seed ${seed}: ${text}`);
        report(`Seed ${seed}: ${text}`);
      }
    }
    return { disagreements, ...subject.counts };
  } finally {
    oracle.close();
    await subject.close();
  }
}

/** DuckDB says what both must give, how near a float must be, and whether an error is due. */
async function checkPlan(seed: number, subject: TrinoSubject, oracle: Oracle) {
  const scenario = scenarioOf(seed);
  if (scenario.tables.some(({ segments }) => segments.flat().length > MOST_ROWS)) return [];
  const { disagreement: found } = await judge(scenario, oracle, subject, [ON_TRINO, LOCAL_COPY]);
  return found ? [`${found.kind} (${found.modes.map(({ name }) => name).join('; ')}). ${found.detail}`] : [];
}

function checkFormulas(seed: number, subject: TrinoSubject) {
  const dice = new Dice(`formulas ${seed}`);
  const { table, uncutRows } = randomTable('a', dice.at('table'), 0);
  const rows = uncutRows.filter((_, row) => row % Math.ceil(uncutRows.length / 300) === 0);
  const samplesOf = (n: number) => rows.slice(0, 12).map((row) => row[n]);
  const params = {};
  const leaves = table.fields.map((field, n) => termOf({ ...field, fidelity: 'stored', samples: samplesOf(n) }));
  const formulas = Array.from({ length: FORMULAS }, (_, n) => new Formulas(leaves, params).result(dice.at(n)).formula);
  return rows.length > 0
    ? compareFormulas(subject, { ...table, segments: [rows] }, formulas, params, FAILING_FORMULAS)
    : [];
}

/** Every value must be the same to the last bit, and a formula that fails on the copy must fail on Trino. */
export function compareFormulas(
  subject: TrinoSubject,
  table: TestTable,
  formulas: string[],
  params = {},
  mostFailing = Infinity,
) {
  const rows = table.segments.flat();
  return subject.withTables([table], async (run) => {
    const answer = (some: string[], mode) => {
      const columns = some.map((formula, n) => `x${n} = ${formula}`);
      return run({ from: 'a', steps: [{ op: 'select', columns }], params }, mode);
    };
    const compare = async (some: string[]): Promise<string[]> => {
      const [local, remote] = [await answer(some, LOCAL_COPY), await answer(some, ON_TRINO)];
      if (local.error || remote.error) {
        const { code } = local.error ?? {};
        if (['overflow', 'invalid_value'].includes(code) && code === remote.error?.code) return [];
        if (some.length === 1) return [`${some}: ${local.error ?? 'rows'} locally, ${remote.error ?? 'rows'} on Trino`];
        return [...(await compare(some.slice(0, some.length >> 1))), ...(await compare(some.slice(some.length >> 1)))];
      }
      return some.flatMap((formula, n) => {
        const row = rows.findIndex((_, at) => !isSame(local.rows[at][n], remote.rows[at][n]));
        if (row < 0) return [];
        const [given, here, there] = [rows[row], local.rows[row][n], remote.rows[row][n]].map((each) => inspect(each));
        return [`${formula} over ${given}: ${here} locally, ${there} on Trino`];
      });
    };
    const failing: string[] = [];
    for (const formula of formulas) if ((await answer([formula], LOCAL_COPY)).error) failing.push(formula);
    const found = await compare(formulas.filter((formula) => !failing.includes(formula)));
    for (const formula of failing.slice(0, mostFailing)) found.push(...(await compare([formula])));
    return found;
  });
}

/** A computed float may be NaN for null, and either zero. */
function isSame(a: Value, b: Value) {
  const [x, y] = [a, b].map((value) => (Number.isNaN(value) ? null : value));
  return x === y || isDeepStrictEqual(x, y);
}
