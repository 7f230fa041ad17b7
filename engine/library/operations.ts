import type { Arena } from '../columns/arena.ts';
import { sideBySide } from '../columns/column.ts';
import { BodkinError } from '../errors.ts';
import type { NamedFormula, SelectionOp, Step, StepOf } from '../frontends/query.ts';
import { type FormulaArguments, type Params, splitArguments, stepsOf } from './arguments.ts';
import {
  type Contents,
  hasPendingFormulas,
  isFiltered,
  type NamedContents,
  queryOver,
  storedContents,
} from './contents.ts';
import type { Computation, Session } from './session.ts';
import { type Rows, Storage } from './storage.ts';

// This file decides which of a table's work is done now and kept, and which is left pending for each read.

const place = {};

export function keep(rows: Rows, arena: Arena): Contents {
  return storedContents(new Storage(arena, rows));
}

/** Runs the steps now, and keeps their result. Columns that pass through unchanged are shared. */
export function computed(base: Contents, steps: readonly Step[], tables?: NamedContents): Computation<Contents> {
  return { query: queryOver(base, steps), uses: [base], tables, finish: keep };
}

/** Leaves the steps pending. They are bound now, so that a mistake is reported where it was made. */
export function viewed(session: Session, base: Contents, steps: readonly Step[]): Contents {
  const { fields } = session.prepare(queryOver(base, steps));
  return { storage: base.storage, pending: [...base.pending, ...steps], fields };
}

export function selectionStep(op: SelectionOp, base: Contents, args: FormulaArguments): StepOf<SelectionOp> {
  const { given, params } = splitArguments(args);
  const [step] = stepsOf({ op, columns: given }, params) as StepOf<SelectionOp>[];
  const names = new Set(base.fields.map((field) => field.name));
  const picks = (index: number): boolean => Array.isArray(given) && names.has(given[index]);
  const columns = step.columns.map((column, index) => (picks(index) ? copyOf(column.name, column.name) : column));
  return { ...step, columns, ...(op === 'lazyUpdate' && { remembered: new Map() }) };
}

/** An `agg` with one column, `total`: the aggregate of a formula, of a column with any name, or of nothing. */
export function totalStep(aggregate: string, base: Contents, formula: string | undefined, params?: Params): Step {
  const isColumn = base.fields.some((field) => field.name === formula);
  const columns = formula === undefined || isColumn ? [] : { total: formula };
  const [step] = stepsOf({ op: 'view', columns }, params) as StepOf<'view'>[];
  const args = (isColumn ? [copyOf('total', formula as string)] : step.columns).map((column) => column.formula);
  const total = { name: 'total', formula: { kind: 'call', name: aggregate, args, place } as const, place };
  return { ...step, op: 'agg', by: [], columns: [total] };
}

/** Whether a `select` only picks stored columns, and so has nothing to compute. */
export function onlyPicks(base: Contents, { columns }: StepOf<SelectionOp>): boolean {
  return columns.length > 0 && !hasPendingFormulas(base) && columns.every(({ formula }) => formula.kind === 'column');
}

/** An `update` keeps the matching rows of a filtered table, and leaves a view's own formulas pending. */
export function updated(session: Session, base: Contents, step: StepOf<SelectionOp>): Computation<Contents> {
  const staysPending = hasPendingFormulas(base) && !isFiltered(base) && step.columns.length > 0;
  return staysPending ? extended(session, base, step) : computed(base, [step]);
}

export function derived(
  session: Session,
  base: Contents,
  name: string,
  formula: string,
  params?: Params,
): Computation<Contents> {
  if (base.fields.some((field) => field.name === name)) {
    throw new BodkinError('invalid_formula', `The table already has a column "${name}". Use update to replace it.`);
  }
  const step = selectionStep('update', base, [{ [name]: formula }, params]);
  // A view's formulas may depend on which rows a filter let through, so they cannot be run on every row.
  return isFiltered(base) && !hasPendingFormulas(base) ? extended(session, base, step) : updated(session, base, step);
}

/**
 * Computes the step's columns for every stored row, and stores them beside the others under names that no formula
 * writes. The pending steps carry them along, and a last `view` gives them their real names. The next call adds to that
 * view, so the steps do not pile up.
 */
function extended(session: Session, base: Contents, step: StepOf<SelectionOp>): Computation<Contents> {
  const names = [...new Set(step.columns.map((column) => column.name))];
  const hidden = names.map((_, index) => `\0${base.storage.fields.length + index}`);
  const carried = hidden.map((name) => copyOf(name, name));
  const last = base.pending.at(-1);
  const [earlier, naming] = last && isPicking(last) ? [base.pending.slice(0, -1), last] : [base.pending, pickAll(base)];
  const pending: Step[] = [
    ...earlier.map((each) => (isPicking(each) ? { ...each, columns: [...each.columns, ...carried] } : each)),
    { ...naming, columns: [...naming.columns, ...names.map((name, index) => copyOf(name, hidden[index]))] },
  ];
  const { fields } = session.prepare(queryOver(base, [step]));
  const unfiltered = { ...base, pending: base.pending.filter((each) => each.op !== 'filter') };
  const pick: Step = { op: 'view', columns: names.map((name, index) => copyOf(hidden[index], name)), place };
  return {
    query: queryOver(unfiltered, [step, pick]),
    uses: [base],
    finish(added, arena) {
      const { storage } = base;
      const all = {
        fields: [...storage.fields, ...added.fields],
        segments: sideBySide(storage.segments, added.segments),
      };
      return { storage: new Storage(arena, all), pending, fields };
    },
  };
}

/** Whether the step keeps only the columns that it lists. */
function isPicking(step: Step): step is StepOf<'view'> {
  return step.op === 'view' && step.columns.length > 0;
}

function pickAll({ fields }: Contents): StepOf<'view'> {
  return { op: 'view', columns: fields.map(({ name }) => copyOf(name, name)), place };
}

export function copyOf(name: string, column: string): NamedFormula {
  return { name, formula: { kind: 'column', name: column, place }, place };
}
