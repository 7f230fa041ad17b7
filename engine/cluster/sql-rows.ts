import type { Registry } from '../functions/registry.ts';
import { sqlType } from '../functions/sql/values.ts';
import { type Call, type ColumnId, columnsRead, type Expr } from '../plan/expression.ts';
import { FormulaWriter, type Written, withoutNaN } from './formulas.ts';
import type { ClusterLink } from './remote-table.ts';

/** By default, Trino takes a statement of a million characters and 150 stages. Steps past these run locally. */
const MOST_CHARACTERS = 800_000;
const MOST_STEPS = 140;

/** What the statements of one plan share. */
export interface SqlScope {
  readonly registry: Registry;
  /** The result is read a page at a time, so its rows must come in the same order each time. */
  readonly isPaged: boolean;
  /** A name that nothing else in the plan has. No user's name is ever one. */
  freshName(prefix: 'c' | 'q'): string;
}

export interface OrderTerm {
  readonly name: string;
  readonly descending?: boolean;
  readonly nullsFirst?: boolean;
}

/** The order that rows are meant to have. Only a step that depends on it sorts them. */
export interface Order {
  readonly terms: readonly OrderTerm[];
  /** No two rows that differ are tied. */
  readonly isTotal?: boolean;
}

/** Rows on the cluster: a statement that grows by a step at a time, each a query of its WITH clause. */
export class SqlRows {
  readonly scope: SqlScope;
  readonly link: ClusterLink;
  /** The plan's columns that it has. */
  names = new Map<ColumnId, string>();
  order: Order = { terms: [] };
  isFiltered = false;
  readonly #steps: string[] = [];
  #characters = 0;
  #last = '';
  /** Columns that the next step will be the first to see. */
  readonly #added = new Map<string, string>();
  #fence: string | undefined;

  constructor(scope: SqlScope, link: ClusterLink) {
    this.scope = scope;
    this.link = link;
  }

  /** Whether one statement has room for all of these, and a step more. */
  static fitTogether(all: readonly SqlRows[]): boolean {
    const total = (sizeOf: (rows: SqlRows) => number): number => all.reduce((sum, rows) => sum + sizeOf(rows), 0);
    return total((rows) => rows.#steps.length) < MOST_STEPS && total((rows) => rows.#characters) < MOST_CHARACTERS;
  }

  /** The name to select these rows from. */
  source(): string {
    if (this.#added.size > 0) {
      const added = Array.from(this.#added, ([name, sql]) => `${sql} AS ${name}`);
      this.#added.clear();
      this.#append(`SELECT *, ${added.join(', ')} FROM ${this.#last}`);
    }
    return this.#last;
  }

  /** Makes a query's rows the current ones. It may read `source()`, its own and that of `others`, which it takes in. */
  step(query: string, others: readonly SqlRows[] = []): void {
    for (const other of others) {
      this.#steps.push(...other.#steps);
      this.#characters += other.#characters;
      this.isFiltered ||= other.isFiltered;
    }
    this.#characters += query.length;
    this.#fence = undefined;
    this.#append(query);
  }

  /** Adds a column, and gives its name. */
  define(sql: string): string {
    const name = this.scope.freshName('c');
    this.#added.set(name, sql);
    this.#characters += sql.length;
    return name;
  }

  /**
   * A condition that is always true, but that Trino cannot know to be, and so cannot move below the steps so far. It
   * would otherwise run a formula on rows that a filter or join removes, and fail on them, or on another tenant's.
   */
  fence(): string {
    this.#fence ??= this.define('rand() >= 0');
    this.source();
    return this.#fence;
  }

  /** A formula as SQL over `source()`, which is evaluated on just these rows if it can fail. */
  formula(expr: Expr): Written | undefined {
    const written = new FormulaWriter(this.scope.registry, this.names).write(expr);
    if (!written || this.#characters + written.sql.length > MOST_CHARACTERS) return undefined;
    if ([...columnsRead([expr])].some((id) => this.#added.has(this.names.get(id) as string))) this.source();
    return written.mayFail ? { sql: `IF(${this.fence()}, ${written.sql})`, mayFail: true } : written;
  }

  /** The name of a column that holds a formula. */
  column(expr: Expr): string | undefined {
    if (expr.kind === 'column') return this.names.get(expr.id);
    const written = this.formula(expr);
    return written && this.define(written.sql);
  }

  /** The name of a column to group, join or sort by, in which NaN is null and the two zeros are one. */
  key(expr: Expr): string | undefined {
    const name = sqlType(expr.type) && this.column(expr);
    if (!name || expr.type.kind !== 'float') return name;
    this.source();
    return this.define(`${withoutNaN(name, expr)} + 0E0`);
  }

  /** An aggregate as SQL over `source()`. */
  aggregate(call: Call, position: string | undefined): string | undefined {
    const args = call.args.map((arg) => this.column(arg));
    if (args.includes(undefined)) return undefined;
    const written = args.map((sql) => ({ sql: sql as string, mayFail: false }));
    return new FormulaWriter(this.scope.registry, this.names).call(call, written, position);
  }

  /** Puts tied rows in the order of these columns, so that the same rows come first each time. */
  breakTies(columns: Iterable<ColumnId>): void {
    if (this.order.isTotal) return;
    const more = [...columns].flatMap((id) => this.names.get(id) ?? []).map((name) => ({ name }));
    this.order = { terms: [...this.order.terms, ...more], isTotal: true };
  }

  /** The whole statement. */
  select(list: readonly string[], order: Order): string {
    const source = this.source();
    // A bare name would be ambiguous where the list has a column twice.
    const terms = order.terms.map((term) => ({ ...term, name: `${source}.${term.name}` }));
    const last = `SELECT ${list.join(', ') || 'true'} FROM ${source}${orderBy(terms)}`;
    return `WITH\n${this.#steps.join(',\n')}\n${last}`;
  }

  #append(query: string): void {
    this.#last = this.scope.freshName('q');
    this.#steps.push(`  ${this.#last} AS (${query})`);
  }
}

/** With a space before it, unless it is empty. Trino, too, puts nulls last by default. */
export function orderBy(terms: readonly OrderTerm[]): string {
  const written = new Map<string, string>();
  for (const { name, descending, nullsFirst } of terms) {
    if (!written.has(name)) written.set(name, `${name}${descending ? ' DESC' : ''}${nullsFirst ? ' NULLS FIRST' : ''}`);
  }
  return written.size > 0 ? ` ORDER BY ${[...written.values()].join(', ')}` : '';
}
