import { type ColumnId, childrenOf, type Expr } from '../../plan/expression.ts';
import { exactJson, shortDigest } from '../../types/cache-keys.ts';
import { typeName } from '../../types/data-type.ts';
import type { Branch } from '../relation.ts';

/** Up to this length, a description takes less time to look up than to hash. */
const SHORT_TEXT = 2048;

/** Whether what a branch gives for some rows of its table can be reused after an append. */
export function isKeepable({ lineage, feeds, parts }: Branch): boolean {
  return lineage !== undefined && feeds.length === 0 && parts.length > 0;
}

/**
 * Names what these formulas give over a keepable branch, whichever query asks. It covers the table's lineage, the
 * filters, and the value of every param. `purpose` tells apart different uses of the same formulas.
 */
export function fingerprintOf({ lineage, pipeline, indexes }: Branch, formulas: readonly Expr[], purpose = ''): string {
  const terms = new Map<string, number>();
  const number = (term: string): number => terms.get(term) ?? terms.set(term, terms.size).size - 1;
  const sources = new Map<ColumnId, string>([
    ...pipeline.inputs.map(({ id }, input) => [id, `column ${indexes[input]}`] as const),
    ...pipeline.positions.map(({ column, offset }) => [column.id, `position ${offset}`] as const),
  ]);
  const definitions = new Map(pipeline.definitions.map(({ column, formula }) => [column.id, formula]));
  const numbered = new Map<Expr, number>();
  const visit = (expr: Expr): number => {
    let found = numbered.get(expr);
    if (found !== undefined) return found;
    if (expr.kind !== 'column') found = number(`${describe(expr)} ${childrenOf(expr).map(visit)}`);
    else if (definitions.has(expr.id)) found = visit(definitions.get(expr.id) as Expr);
    else found = number(sources.get(expr.id) as string);
    numbered.set(expr, found);
    return found;
  };
  const roots = [pipeline.filters.map(visit), formulas.map(visit)];
  const text = JSON.stringify([purpose, roots, [...terms.keys()]]);
  return `${lineage}/${text.length > SHORT_TEXT ? shortDigest(text) : text}`;
}

function describe(expr: Exclude<Expr, { kind: 'column' }>): string {
  if (expr.kind === 'literal') return exactJson([typeName(expr.type), expr.value, expr.digits]);
  return `${expr.kind === 'cast' ? expr.mode : `${expr.name}/${expr.overload}`} ${typeName(expr.type)} of`;
}
