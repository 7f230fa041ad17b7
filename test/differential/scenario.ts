import type { Plan } from '../../engine/frontends/plan/schema.ts';
import { isCounted, typeName } from '../../engine/types/data-type.ts';
import { textFormatter } from '../../engine/types/format-value.ts';
import { toPlain } from '../../engine/types/plain.ts';
import { type Cuts, Dice } from '../support/dice.ts';
import { compute, drop, rename } from './steps/columns.ts';
import { fillGaps } from './steps/fill-gaps.ts';
import { agg, distinct, window } from './steps/groups.ts';
import { join, merge } from './steps/joins.ts';
import type { Relation, StepMaker, Workshop } from './steps/relation.ts';
import { filter, head, sort, tail, top } from './steps/rows.ts';
import { randomTable, type TestTable } from './tables.ts';

/** Tables and a plan, with the SQL statements that leave the plan's answer in `result.table`. */
export interface Scenario {
  readonly tables: readonly TestTable[];
  readonly plan: Plan;
  readonly statements: readonly string[];
  readonly result: Relation;
}

const LARGE_TABLE_RATE = 0.07;
const MOST_ROWS = 200_000;
const SAMPLES = 12;

const SIMPLE_STEPS: readonly StepMaker[] = [
  ...[filter, filter, filter, filter, compute, compute, compute, compute, agg, agg, agg],
  ...[sort, sort, top, top, head, tail, distinct, drop, rename, window, window, fillGaps],
];
const STEPS: readonly StepMaker[] = [...SIMPLE_STEPS, join, join, join, merge, merge];

export function scenarioOf(seed: number, cuts?: Cuts): Scenario {
  const root = new Dice(String(seed), cuts);
  const tables = new Map<string, { table: TestTable; relation: Relation }>();
  const read = (name: string): Relation => {
    const entry = tables.get(name) ?? tableOf(name, root.at(name));
    tables.set(name, entry);
    return entry.relation;
  };
  const grow = (start: Relation, dice: Dice, makers: readonly StepMaker[], most: number): Relation => {
    let relation = start;
    for (const own of dice.several('step', 0, most, (each) => each)) {
      if (relation.mostRows < MOST_ROWS) relation = own.pick(makers)(relation, own, workshop);
    }
    return relation;
  };
  const workshop: Workshop = {
    params: {},
    statements: [],
    subplan: (dice) => grow(read(dice.pick(['a', 'b'])), dice, SIMPLE_STEPS, dice.pick([0, 1, 2])),
  };
  const prefix = grow(read('a'), root.at('before'), STEPS, root.pick([1, 2, 4]));
  const last = root.at('last');
  const result = last.isCut('step') ? prefix : last.pick(STEPS)(prefix, last, workshop);
  const steps = [...result.steps];
  const params = Object.entries(workshop.params).filter(([name]) =>
    new RegExp(`\\$${name}\\b`).test(JSON.stringify(steps)),
  );
  return {
    tables: [...tables.values()].map((entry) => entry.table),
    plan: { from: result.from, steps, params: Object.fromEntries(params) },
    statements: workshop.statements,
    result,
  };
}

/** The table written in the plan itself, with text for the values that JavaScript's own would round. */
function inlined({ fields, segments }: TestTable): Plan['from'] {
  const columns = fields.map(({ name, type }, index) => {
    const written = isCounted(type) ? textFormatter(type) : toPlain(type);
    return [name, segments.flat().map((row) => (row[index] === null ? null : written(row[index])))];
  });
  const types = fields.map(({ name, type }) => [name, typeName(type)]);
  return { values: Object.fromEntries(columns), types: Object.fromEntries(types) };
}

function tableOf(name: string, dice: Dice): { table: TestTable; relation: Relation } {
  const { table, uncutRows } = randomTable(name, dice, LARGE_TABLE_RATE);
  const sampled = uncutRows.length > 0 ? Array.from({ length: SAMPLES }, () => dice.pick(uncutRows)) : [];
  const columns = table.fields.map((field, index) => ({
    ...field,
    fidelity: 'stored' as const,
    samples: sampled.map((row) => row[index]),
  }));
  const from = uncutRows.length < 50 && dice.at('inline').chance(0.15) ? inlined(table) : name;
  return { table, relation: { from, steps: [], table: name, columns, mostRows: uncutRows.length } };
}
