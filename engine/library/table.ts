import type { Arena } from '../columns/arena.ts';
import { BodkinError } from '../errors.ts';
import type { Step } from '../frontends/query.ts';
import { typeName } from '../types/data-type.ts';
import {
  type FillGapsOptions,
  type FormulaArguments,
  type Formulas,
  type JoinOptions,
  listOf,
  type Params,
  splitArguments,
  stepsOf,
  type TextArguments,
  type UnpivotOptions,
  type WindowOptions,
} from './arguments.ts';
import { type Contents, type NamedContents, queryOver } from './contents.ts';
import { merged } from './merge.ts';
import { computed, copyOf, derived, onlyPicks, selectionStep, totalStep, updated, viewed } from './operations.ts';
import { type ArrowForm, arrowEncoder, columnsOf, type Row, rowsOf } from './output.ts';
import type { Computation, Session } from './session.ts';
import type { Rows } from './storage.ts';

/** Tables one by one or in arrays. Nulls are skipped. */
export type TableArguments = (Table | null | undefined | readonly (Table | null | undefined)[])[];

/** A table's rows in groups, which come in key order. */
export interface Grouping {
  agg(...columns: FormulaArguments): Table;
  aggAsync(...columns: FormulaArguments): Promise<Table>;
}

/**
 * Rows that never change: every method gives a new table or a value. Each call that computes runs on the calling
 * thread, and has an `Async` twin that uses every core.
 */
export class Table {
  readonly #session: Session;
  #kept: Contents | undefined;

  /** Tables come from an `Engine`. */
  constructor(session: Session, contents: Contents) {
    this.#session = session;
    this.#kept = contents;
    contents.storage.retain();
  }

  /** The contents of some of a session's tables. */
  static named(session: Session, tables: Iterable<readonly [string | number, unknown]>): NamedContents {
    const named = new Map<string, Contents>();
    for (const [name, table] of tables) {
      if (table === null || table === undefined) continue;
      if (!(table instanceof Table) || table.#session !== session) {
        throw new BodkinError('invalid_request', 'Expected a table that this engine made.');
      }
      named.set(String(name), table.#contents);
    }
    return named;
  }

  /** The rows that are stored, whatever filters are attached. `count()` gives those that match. */
  get length(): number {
    return this.#contents.storage.length;
  }

  get columnNames(): string[] {
    return this.#contents.fields.map((field) => field.name);
  }

  get columns(): { name: string; type: string }[] {
    return this.#contents.fields.map(({ name, type }) => ({ name, type: typeName(type) }));
  }

  /** Frees the table's memory, except what other tables share. Calling it again does nothing. */
  dispose(): void {
    this.#kept?.storage.release();
    this.#kept = undefined;
  }

  // Views: they share this table's columns, and compute nothing until they are read.

  filter(where: string, params?: Params): Table {
    return this.#view(stepsOf({ op: 'filter', where }, params));
  }

  /** Keeps only these columns. A formula is computed at each read, for the rows that are read. */
  view(...columns: FormulaArguments): Table {
    return this.#view([selectionStep('view', this.#contents, columns)]);
  }

  /** As `view`, but keeps the other columns too. */
  updateView(...columns: FormulaArguments): Table {
    return this.#view([selectionStep('updateView', this.#contents, columns)]);
  }

  /** As `updateView`, but a registered function runs once for each distinct input, however often it is read. */
  lazyUpdate(...columns: FormulaArguments): Table {
    return this.#view([selectionStep('lazyUpdate', this.#contents, columns)]);
  }

  drop(...names: string[] | [readonly string[]]): Table {
    return this.#view(stepsOf({ op: 'drop', columns: names.flat() }));
  }

  /** Takes an object from old name to new. */
  rename(names: Readonly<Record<string, string>>): Table {
    return this.#view(stepsOf({ op: 'rename', columns: names }));
  }

  // New tables: they are computed once, and hold memory until they are disposed.

  /** Keeps only these columns; with none, all. Picking stored columns gives a view, since nothing is computed. */
  select(...columns: FormulaArguments): Table {
    const step = selectionStep('select', this.#contents, columns);
    return onlyPicks(this.#contents, step) ? this.#view([{ ...step, op: 'view' }]) : this.#table(this.#after([step]));
  }

  async selectAsync(...columns: FormulaArguments): Promise<Table> {
    const step = selectionStep('select', this.#contents, columns);
    return onlyPicks(this.#contents, step) ? this.select(...columns) : this.#tableAsync(this.#after([step]));
  }

  /** Adds or replaces columns. On a filtered table, the result holds the matching rows. */
  update(...columns: FormulaArguments): Table {
    return this.#table(this.#update(columns));
  }

  async updateAsync(...columns: FormulaArguments): Promise<Table> {
    return this.#tableAsync(this.#update(columns));
  }

  /** Adds a column with a new name. On a filtered table, it computes every row and keeps the filter. */
  derive(name: string, formula: string, params?: Params): Table {
    return this.#table(derived(this.#session, this.#contents, name, formula, params));
  }

  async deriveAsync(name: string, formula: string, params?: Params): Promise<Table> {
    return this.#tableAsync(derived(this.#session, this.#contents, name, formula, params));
  }

  /** A table of the matching rows alone, with every column computed. */
  collect(): Table {
    return this.#table(this.#after([]));
  }

  async collectAsync(): Promise<Table> {
    return this.#tableAsync(this.#after([]));
  }

  head(n: number, offset?: number): Table {
    return this.#table(this.#step({ op: 'head', n, offset }));
  }

  async headAsync(n: number, offset?: number): Promise<Table> {
    return this.#tableAsync(this.#step({ op: 'head', n, offset }));
  }

  tail(n: number): Table {
    return this.#table(this.#step({ op: 'tail', n }));
  }

  async tailAsync(n: number): Promise<Table> {
    return this.#tableAsync(this.#step({ op: 'tail', n }));
  }

  /** A stable sort by names or formulas, with nulls last. A leading `-` makes a key descending. */
  sort(...by: TextArguments): Table {
    return this.#table(this.#sort(by));
  }

  async sortAsync(...by: TextArguments): Promise<Table> {
    return this.#tableAsync(this.#sort(by));
  }

  /** The distinct rows of these columns, or of all, in order. */
  distinct(...names: string[] | [readonly string[]]): Table {
    return this.#table(this.#step({ op: 'distinct', columns: names.flat() }));
  }

  async distinctAsync(...names: string[] | [readonly string[]]): Promise<Table> {
    return this.#tableAsync(this.#step({ op: 'distinct', columns: names.flat() }));
  }

  /** Groups by names or `"Name = formula"`. */
  groupBy(...keys: FormulaArguments): Grouping {
    const { given: by, params: keyParams } = splitArguments(keys);
    const grouped = (args: FormulaArguments): Computation<Contents> => {
      const { given: columns, params } = splitArguments(args);
      return this.#step({ op: 'agg', by, columns }, { ...keyParams, ...params });
    };
    return {
      agg: (...columns) => this.#table(grouped(columns)),
      aggAsync: async (...columns) => this.#tableAsync(grouped(columns)),
    };
  }

  /** Stacks tables below this one, and copies nothing. Columns match by name. */
  merge(...tables: TableArguments): Table {
    return this.#table(this.#merge(tables));
  }

  async mergeAsync(...tables: TableArguments): Promise<Table> {
    return this.#tableAsync(this.#merge(tables));
  }

  mergeSorted(by: string, ...tables: TableArguments): Table {
    return this.#table(this.#mergeSorted(by, tables));
  }

  async mergeSortedAsync(by: string, ...tables: TableArguments): Promise<Table> {
    return this.#tableAsync(this.#mergeSorted(by, tables));
  }

  join(right: Table, options: JoinOptions, params?: Params): Table {
    return this.#table(this.#join(right, options, params));
  }

  async joinAsync(right: Table, options: JoinOptions, params?: Params): Promise<Table> {
    return this.#tableAsync(this.#join(right, options, params));
  }

  window(options: WindowOptions, params?: Params): Table {
    return this.#table(this.#step({ ...options, op: 'window' }, params));
  }

  async windowAsync(options: WindowOptions, params?: Params): Promise<Table> {
    return this.#tableAsync(this.#step({ ...options, op: 'window' }, params));
  }

  fillGaps(options: FillGapsOptions, params?: Params): Table {
    return this.#table(this.#step({ ...options, op: 'fillGaps' }, params));
  }

  async fillGapsAsync(options: FillGapsOptions, params?: Params): Promise<Table> {
    return this.#tableAsync(this.#step({ ...options, op: 'fillGaps' }, params));
  }

  /** Turns columns into rows, each with the name of a column and its value. */
  unpivot(options: UnpivotOptions = {}): Table {
    return this.#table(this.#step({ ...options, op: 'unpivot' }));
  }

  async unpivotAsync(options: UnpivotOptions = {}): Promise<Table> {
    return this.#tableAsync(this.#step({ ...options, op: 'unpivot' }));
  }

  // Values. A missing number is NaN, an integer past 2^53 is a bigint, and a timestamp is a Date.

  /** Several aggregates in one pass, as an object with the same names. */
  agg<Totals = Record<string, number>>(columns: Formulas, params?: Params): Totals {
    return this.#session.computeSync(this.#agg(columns, params));
  }

  async aggAsync<Totals = Record<string, number>>(columns: Formulas, params?: Params): Promise<Totals> {
    return this.#session.compute(this.#agg(columns, params));
  }

  /** The matching rows; or those of them where the formula is present, or true if it is a condition. */
  count(formula?: string, params?: Params): number {
    return this.#session.computeSync(this.#total('count', formula, params));
  }

  async countAsync(formula?: string, params?: Params): Promise<number> {
    return this.#session.compute(this.#total('count', formula, params));
  }

  sum<Value = number>(formula: string, params?: Params): Value {
    return this.#session.computeSync(this.#total('sum', formula, params));
  }

  async sumAsync<Value = number>(formula: string, params?: Params): Promise<Value> {
    return this.#session.compute(this.#total('sum', formula, params));
  }

  mean(formula: string, params?: Params): number {
    return this.#session.computeSync(this.#total('mean', formula, params));
  }

  async meanAsync(formula: string, params?: Params): Promise<number> {
    return this.#session.compute(this.#total('mean', formula, params));
  }

  min<Value = number>(formula: string, params?: Params): Value {
    return this.#session.computeSync(this.#total('min', formula, params));
  }

  async minAsync<Value = number>(formula: string, params?: Params): Promise<Value> {
    return this.#session.compute(this.#total('min', formula, params));
  }

  max<Value = number>(formula: string, params?: Params): Value {
    return this.#session.computeSync(this.#total('max', formula, params));
  }

  async maxAsync<Value = number>(formula: string, params?: Params): Promise<Value> {
    return this.#session.compute(this.#total('max', formula, params));
  }

  /** The matching rows as objects; only the first `limit` are computed. */
  toRows<Shape = Row>(limit?: number): Shape[] {
    return this.#session.computeSync(this.#rows(limit)) as Shape[];
  }

  async toRowsAsync<Shape = Row>(limit?: number): Promise<Shape[]> {
    return (await this.#session.compute(this.#rows(limit))) as Shape[];
  }

  toColumns(): Record<string, unknown[]> {
    return this.#session.computeSync(this.#read([], columnsOf));
  }

  async toColumnsAsync(): Promise<Record<string, unknown[]>> {
    return this.#session.compute(this.#read([], columnsOf));
  }

  /** One column's values in the matching rows. */
  column<Value = unknown>(name: string): Value[] {
    return this.#session.computeSync(this.#column(name)) as Value[];
  }

  async columnAsync<Value = unknown>(name: string): Promise<Value[]> {
    return (await this.#session.compute(this.#column(name))) as Value[];
  }

  /** The matching rows as an Arrow IPC stream or file, with their exact values and types. */
  toArrow(form: ArrowForm = 'stream'): Uint8Array {
    return this.#session.computeSync(this.#arrow(form));
  }

  async toArrowAsync(form: ArrowForm = 'stream'): Promise<Uint8Array> {
    return this.#session.compute(this.#arrow(form));
  }

  /** What `console.log` shows in Node. */
  [Symbol.for('nodejs.util.inspect.custom')](): string {
    if (!this.#kept) return 'Table (disposed)';
    return `Table (length ${this.length}) { ${this.columns.map(({ name, type }) => `${name}: ${type}`).join(', ')} }`;
  }

  get #contents(): Contents {
    if (!this.#kept) throw new BodkinError('invalid_request', 'This table was disposed.');
    return this.#kept;
  }

  #view(steps: readonly Step[]): Table {
    return new Table(this.#session, viewed(this.#session, this.#contents, steps));
  }

  #table(computation: Computation<Contents>): Table {
    return new Table(this.#session, this.#session.computeSync(computation));
  }

  async #tableAsync(computation: Computation<Contents>): Promise<Table> {
    return new Table(this.#session, await this.#session.compute(computation));
  }

  #after(steps: readonly Step[], tables?: NamedContents): Computation<Contents> {
    return computed(this.#contents, steps, tables);
  }

  #step(json: object, params?: Params, tables?: NamedContents): Computation<Contents> {
    return this.#after(stepsOf(json, params), tables);
  }

  #update(columns: FormulaArguments): Computation<Contents> {
    return updated(this.#session, this.#contents, selectionStep('update', this.#contents, columns));
  }

  #sort(args: TextArguments): Computation<Contents> {
    const { given: by, params } = splitArguments(args);
    return this.#step({ op: 'sort', by }, params);
  }

  #merge(others: TableArguments): Computation<Contents> {
    return merged(this.#session, [this.#contents, ...Table.named(this.#session, others.flat().entries()).values()]);
  }

  #mergeSorted(by: string, others: TableArguments): Computation<Contents> {
    const tables = Table.named(this.#session, others.flat().entries());
    return this.#step({ op: 'mergeSorted', by, with: [...tables.keys()] }, undefined, tables);
  }

  #join(right: Table, options: JoinOptions, params?: Params): Computation<Contents> {
    if (!right) throw new BodkinError('invalid_request', 'join needs the other table as its first argument.');
    const json = { ...options, op: 'join', with: 'right', on: listOf(options?.on ?? []) };
    return this.#step(json, params, Table.named(this.#session, [['right', right]]));
  }

  #read<Result>(steps: readonly Step[], finish: (rows: Rows, arena: Arena) => Result): Computation<Result> {
    return { query: queryOver(this.#contents, steps), uses: [this.#contents], finish };
  }

  #agg<Totals>(columns: Formulas, params?: Params): Computation<Totals> {
    return this.#read(stepsOf({ op: 'agg', columns }, params), (rows, arena) => rowsOf(rows, arena)[0] as Totals);
  }

  #total<Value>(aggregate: string, formula: string | undefined, params?: Params): Computation<Value> {
    const step = totalStep(aggregate, this.#contents, formula, params);
    return this.#read([step], (rows, arena) => rowsOf(rows, arena)[0].total as Value);
  }

  #rows(limit = Infinity): Computation<Row[]> {
    return this.#read(limit === Infinity ? [] : stepsOf({ op: 'head', n: limit }), rowsOf);
  }

  #arrow(form: ArrowForm): Computation<Uint8Array> {
    return { query: queryOver(this.#contents), uses: [this.#contents], encode: arrowEncoder(form) };
  }

  #column(name: string): Computation<unknown[]> {
    const pick: Step = { op: 'view', columns: [copyOf('values', name)], place: {} };
    return this.#read([pick], (rows, arena) => columnsOf(rows, arena).values);
  }
}
