import { isHarmless } from '../optimizer/formulas.ts';
import type { Expr } from '../plan/expression.ts';
import type { AggregateNode, Definition, LimitNode, NumberNode, SortKey } from '../plan/node.ts';
import { picksRows } from './order.ts';
import { orderBy, SqlRows } from './sql-rows.ts';

// The steps over one input. One that gives false has no exact form, and leaves the rows as they were.

/** Trino's limit for the rows of an ORDER BY with a LIMIT. */
const LARGEST_TOP = 2 ** 31 - 1;

/** Applies the conditions that it can, and gives the rest. One that may fail never passes one that is left. */
export function filterRows(rows: SqlRows, conditions: readonly Expr[]): Expr[] {
  const left: Expr[] = [];
  const ready: string[] = [];
  const apply = (): void => {
    if (ready.length > 0) rows.step(`SELECT * FROM ${rows.source()} WHERE ${ready.splice(0).join(' AND ')}`);
  };
  for (const condition of conditions) {
    const mayFail = !isHarmless(condition, rows.scope.registry);
    if (mayFail) apply();
    const written = (mayFail && left.length > 0) || !SqlRows.fitTogether([rows]) ? undefined : rows.formula(condition);
    if (written) ready.push(written.sql);
    else left.push(condition);
    if (mayFail) apply();
  }
  apply();
  return left;
}

/** Defines the columns that it can, and gives the rest. */
export function defineColumns(rows: SqlRows, definitions: readonly Definition[]): Definition[] {
  const left: Definition[] = [];
  for (const definition of definitions) {
    const name = SqlRows.fitTogether([rows]) && rows.column(definition.formula);
    if (name) rows.names.set(definition.column.id, name);
    else left.push(definition);
  }
  return left;
}

/** A sort is stable, so the order before it breaks its ties. */
export function sortRows(rows: SqlRows, keys: readonly SortKey[]): boolean {
  const terms = keys.flatMap(({ formula, descending, nullsFirst }) => {
    const name = rows.key(formula);
    return name ? [{ name, descending, nullsFirst }] : [];
  });
  if (terms.length < keys.length) return false;
  rows.order = { ...rows.order, terms: [...terms, ...rows.order.terms] };
  return true;
}

export function limitRows(
  rows: SqlRows,
  { offset, count, fromEnd }: Pick<LimitNode, 'offset' | 'count' | 'fromEnd'>,
): boolean {
  if (offset + count > LARGEST_TOP) return false;
  const terms = rows.order.terms.map((term) =>
    fromEnd ? { name: term.name, descending: !term.descending, nullsFirst: !term.nullsFirst } : term,
  );
  rows.step(`SELECT * FROM ${rows.source()}${orderBy(terms)}${offset > 0 ? ` OFFSET ${offset}` : ''} LIMIT ${count}`);
  return true;
}

export function numberRows(rows: SqlRows, { position }: NumberNode): void {
  rows.source();
  const name = rows.define(`row_number() OVER (${orderBy(rows.order.terms).trim()}) - 1`);
  rows.names.set(position.id, name);
  rows.step(`SELECT * FROM ${rows.source()}`);
  rows.order = { terms: [{ name }], isTotal: true };
}

export function aggregateRows(rows: SqlRows, node: AggregateNode): boolean {
  const keys = node.keys.map(({ formula }) => rows.key(formula));
  if (keys.includes(undefined)) return false;
  const grouped = [...new Set(keys as string[])];
  let position: string | undefined;
  if (rows.order.terms.length > 0 && picksRows(node, rows.scope.registry)) {
    const partition = grouped.length > 0 ? `PARTITION BY ${grouped.join(', ')}` : '';
    rows.source();
    position = rows.define(`row_number() OVER (${partition}${orderBy(rows.order.terms)})`);
  }
  const calls = node.aggregates.map(({ formula }) => rows.aggregate(formula, position));
  if (calls.includes(undefined)) return false;

  const results = calls.map(() => rows.scope.freshName('c'));
  const list = [...grouped, ...calls.map((call, n) => `${call} AS ${results[n]}`)].join(', ');
  const groupBy = grouped.length > 0 ? ` GROUP BY ${grouped.join(', ')}` : '';
  rows.step(`SELECT ${list || `count(*) AS ${rows.scope.freshName('c')}`} FROM ${rows.source()}${groupBy}`);
  const names = [...keys, ...results] as string[];
  rows.names = new Map([...node.keys, ...node.aggregates].map(({ column }, n) => [column.id, names[n]]));
  rows.order = { terms: grouped.map((name) => ({ name })), isTotal: true };
  return true;
}
