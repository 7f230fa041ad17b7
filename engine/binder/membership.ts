import { balanced } from '../balanced.ts';
import { foldCase } from '../functions/text/text.ts';
import { foldFormula } from '../optimizer/fold-constants.ts';
import type { Expr, Literal } from '../plan/expression.ts';
import { STRING } from '../types/data-type.ts';
import { bindCall, type CallSite } from './calls.ts';

/** `input in items`. Constants make one set; any other item is compared by itself, or searched if it is a list. */
export function bindMembership(input: Expr, items: readonly Expr[], ignoreCase: boolean, site: CallSite): Expr {
  const normal = (expr: Expr): Expr => {
    if (!ignoreCase) return expr;
    const isText = expr.kind === 'literal' && typeof expr.value === 'string';
    return isText ? caseFolded(expr) : bindCall('foldCase', [expr], site);
  };
  const sought = normal(input);
  const constants = [sought];
  const tests: Expr[] = [];
  for (const item of items) {
    const folded = foldFormula(normal(item), site.binding.runtime);
    if (item.type.kind === 'list' && input.type.kind !== 'list')
      tests.push(bindCall('contains', [folded, sought], site));
    else if (folded.kind === 'literal') constants.push(folded);
    else tests.push(bindCall('equal', [sought, folded], site));
  }
  if (constants.length > 1 || tests.length === 0) tests.unshift(bindCall('isIn', constants, site));
  return balanced(tests, (a, b) => bindCall('or', [a, b], site));
}

/** Done here, since a long list would be slow to fold item by item. */
function caseFolded(text: Literal): Literal {
  return { ...text, type: STRING, value: foldCase(text.value as string) };
}
