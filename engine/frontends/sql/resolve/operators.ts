import type { A_Expr, Node } from 'libpg-query';
import type { Place } from '../../../errors.ts';
import { among, calculated, compared, isComparison, negated } from '../dialect/operators.ts';
import { concatenated, searched } from '../dialect/text.ts';
import { bodyOf, builtInName, refusal } from '../syntax.ts';
import { call, chained, constant, type Term } from '../term.ts';
import type { Expressions } from './expressions.ts';
import { listOf } from './lists.ts';

export function resolveOperator(expr: A_Expr, place: Place, expressions: Expressions): Term {
  const { kind, lexpr, rexpr } = expr;
  const { resolve } = expressions;
  const symbol = builtInName(expr.name);
  const not = (isNegated: boolean, test: Term): Term => (isNegated ? call('not', [test], place) : test);
  if (kind === 'AEXPR_SIMILAR') throw refusal('SIMILAR TO', place, 'Use LIKE or ~.');
  if (!lexpr) {
    if (symbol !== '-' && symbol !== '+') throw refusal(`The operator ${symbol}`, place);
    return symbol === '-'
      ? negated(resolve(rexpr as Node), place)
      : calculated('*', resolve(rexpr as Node), constant(1), place);
  }
  const items = bodyOf(rexpr, 'List')?.items ?? [];
  if (kind === 'AEXPR_IN' && 'RowExpr' in lexpr)
    return not(
      symbol === '<>',
      chained(
        'or',
        items.map((row) => comparedRows('=', lexpr, row, place, expressions)),
      ),
    );
  if (kind === 'AEXPR_OP' && 'RowExpr' in lexpr && isComparison(symbol))
    return comparedRows(symbol, lexpr, rexpr as Node, place, expressions);
  const left = resolve(lexpr);
  if (kind === 'AEXPR_IN') return not(symbol === '<>', among(left, items.map(resolve), place));
  if (kind?.includes('BETWEEN')) {
    const bounds = items.map(resolve);
    const between = ([low, high]: readonly Term[]): Term =>
      chained('and', [compared('>=', left, low, place), compared('<=', left, high, place)]);
    return not(
      kind.includes('NOT'),
      chained('or', (kind.endsWith('SYM') ? [bounds, bounds.toReversed()] : [bounds]).map(between)),
    );
  }
  if (kind === 'AEXPR_OP_ANY' || kind === 'AEXPR_OP_ALL') {
    const isAll = kind === 'AEXPR_OP_ALL';
    const list = listOf(rexpr as Node, expressions);
    if (symbol === (isAll ? '<>' : '=')) return not(isAll, among(left, list ?? [resolve(rexpr as Node)], place));
    if (!list) throw refusal(`${symbol} with ANY or ALL of a list column`, place);
    return chained(isAll ? 'and' : 'or', [constant(isAll), ...list.map((item) => binary(symbol, left, item, place))]);
  }
  const right = resolve(rexpr as Node);
  if (kind === 'AEXPR_NULLIF') {
    return {
      ...call('ifElse', [compared('=', left, right, place), constant(null), left]),
      width: left.width,
    };
  }
  if (kind === 'AEXPR_DISTINCT' || kind === 'AEXPR_NOT_DISTINCT') {
    const bothNull = chained('and', [call('isNull', [left]), call('isNull', [right])]);
    return not(kind === 'AEXPR_DISTINCT', call('coalesce', [compared('=', left, right, place), bothNull]));
  }
  return binary(symbol, left, right, place);
}

function binary(symbol: string, left: Term, right: Term, place: Place): Term {
  if (isComparison(symbol)) return compared(symbol, left, right, place);
  if (symbol === '||') return concatenated(left, right, place);
  return /^!?~~?\*?$/.test(symbol) ? searched(symbol, left, right, place) : calculated(symbol, left, right, place);
}

/** `(a, b) < (1, 2)`. The first pair that differs decides an order. */
function comparedRows(symbol: string, left: Node, right: Node, place: Place, { resolve }: Expressions): Term {
  const [a, b] = [left, right].map((row) => (bodyOf(row, 'RowExpr')?.args ?? [row]).map(resolve));
  if (a.length !== b.length) throw refusal('Comparing rows of different lengths', place);
  const pairs = (by: string): Term[] => a.map((value, n) => compared(by, value, b[n], place));
  if (symbol === '=' || symbol === '<>') return chained(symbol === '=' ? 'and' : 'or', pairs(symbol));
  const [tied, ahead] = ['=', symbol[0]].map(pairs);
  return tied
    .slice(0, -1)
    .reduceRight(
      (later, isTied, n) => chained('or', [ahead[n], chained('and', [isTied, later])]),
      pairs(symbol)[a.length - 1],
    );
}
