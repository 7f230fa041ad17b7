import { inspect, isDeepStrictEqual } from 'node:util';
import { BodkinError } from '../../engine/errors.ts';
import { type DataType, typeName, type Value } from '../../engine/types/data-type.ts';
import type { Oracle } from './oracle.ts';
import type { Scenario } from './scenario.ts';
import { MODES, type Mode, type Outcome, type Subject } from './subject.ts';
import type { Column } from './term.ts';

const LAST_BITS = 1e-13;

export interface Disagreement {
  /** The shrinker keeps to one kind. */
  readonly kind: string;
  readonly detail: string;
  readonly modes: readonly Mode[];
}

export interface Verdict {
  readonly disagreement?: Disagreement;
  /** How many rows the answer has; undefined if the plan meets a fault. */
  readonly rows?: number;
}

type Complaint = readonly [kind: string, detail: string];

export async function judge(scenario: Scenario, oracle: Oracle, subject: Subject, modes = MODES): Promise<Verdict> {
  let strict: Value[][] | undefined;
  let answers: Value[][][];
  try {
    strict = await oracle.answer(scenario, 'raise');
    answers = strict
      ? [strict]
      : ([await oracle.answer(scenario, 'null'), await oracle.answer(scenario, 'value')] as Value[][][]);
  } catch (error) {
    return { disagreement: { kind: 'DuckDB failed', detail: String(error), modes: [] } };
  }

  const complaints = await subject.withTables(scenario.tables, async (run) => {
    const found: [Mode, Complaint][] = [];
    for (const mode of modes) {
      const complaint = complaintAbout(await run(scenario.plan, mode), scenario.result.columns, answers, !strict);
      if (complaint) found.push([mode, complaint]);
    }
    return found;
  });
  if (complaints.length === 0) return { rows: strict?.length };
  const [kind, detail] = complaints[0][1];
  return { disagreement: { kind, detail, modes: complaints.map(([mode]) => mode) } };
}

function complaintAbout(
  outcome: Outcome,
  columns: readonly Column[],
  answers: readonly Value[][][],
  faulty: boolean,
): Complaint | undefined {
  if (outcome.leakedBytes !== 0) return ['leak', `The arena changed by ${outcome.leakedBytes} bytes.`];
  if ('error' in outcome) {
    const { error } = outcome;
    if (!(error instanceof BodkinError)) return ['crash', inspect(error).split('\n').slice(0, 5).join('\n')];
    return faulty && ['overflow', 'invalid_value'].includes(error.code) ? undefined : [error.code, error.message];
  }
  const [got, wanted] = [outcome.fields, columns].map((fields) =>
    fields.map(({ name, type }) => `${name} ${outline(type)}`),
  );
  if (!isDeepStrictEqual(got, wanted))
    return ['wrong columns', `Bodkin has ${got.join(', ')}; expected ${wanted.join(', ')}.`];
  for (const answer of answers) {
    const difference = differenceBetween(outcome.rows, answer, columns);
    if (difference) return faulty ? ['missing error', difference] : ['wrong answer', difference];
  }
  return undefined;
}

/** A type without the widths, which do not change what its values mean. */
function outline(type: DataType): string {
  if (type.kind === 'decimal') return `decimal(*,${type.scale})`;
  return type.kind === 'int' || type.kind === 'float' ? type.kind : typeName(type);
}

function differenceBetween(rows: Value[][], answer: Value[][], columns: readonly Column[]): string | undefined {
  if (rows.length !== answer.length) return `Bodkin has ${rows.length} rows, and DuckDB ${answer.length}.`;
  for (const [position, row] of rows.entries()) {
    const index = columns.findIndex((column, n) => !agree(row[n], answer[position][n], column));
    if (index < 0) continue;
    const [ours, theirs] = [row[index], answer[position][index]].map((value) => inspect(value));
    return `In row ${position} of ${columns[index].name}, Bodkin has ${ours}, and DuckDB ${theirs}.`;
  }
  return undefined;
}

function agree(ours: Value, theirs: Value, { fidelity }: Column): boolean {
  if (Object.is(ours, theirs)) return true;
  if (fidelity === 'stored') return isDeepStrictEqual(ours, theirs);
  const [value, slack] = fidelity === 'inexact' && theirs !== null ? (theirs as Value[]) : [theirs, undefined];
  const [a, b] = [ours, value].map((each) => (Number.isNaN(each) ? null : each));
  if (typeof a !== 'number' || typeof b !== 'number') return isDeepStrictEqual(a, b);
  return a === b || (slack !== undefined && Math.abs(a - b) <= Number(slack) + LAST_BITS * Math.abs(a));
}
