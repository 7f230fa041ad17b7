import type { WindowOverload } from '../functions/definition.ts';
import type { Registry } from '../functions/registry.ts';
import type { Expr } from '../plan/expression.ts';
import type { PlanNode, WindowNode } from '../plan/node.ts';
import { mapInputs } from '../plan/tree.ts';

/** For each comparison of a rank with a number, the greatest rank that passes, less that number; then the other way. */
const REACHES: Readonly<Record<string, readonly (number | undefined)[]>> = {
  equal: [0, 0],
  less: [-1],
  lessOrEqual: [0],
  greater: [undefined, -1],
  greaterOrEqual: [undefined, 0],
};

/** Tells a window of ranks that a filter above it keeps only the top of each group. */
export function limitRanks(node: PlanNode, registry: Registry): PlanNode {
  const mapped = mapInputs(node, (input) => limitRanks(input, registry));
  if (mapped.kind !== 'filter' || mapped.input.kind !== 'window') return mapped;
  const { input, condition } = mapped;
  if (!input.calls.every(({ formula }) => (registry.overloadOf(formula) as WindowOverload).ranks)) return mapped;
  const limit = limitOf(condition, input);
  return limit === Infinity ? mapped : { ...mapped, input: { ...input, limit: Math.max(1, limit) } };
}

function limitOf(condition: Expr, window: WindowNode): number {
  if (condition.kind !== 'call') return Infinity;
  const { name, args } = condition;
  if (name === 'and') return Math.min(...args.map((term) => limitOf(term, window)));
  const side = args.findIndex(
    (arg) => arg.kind === 'column' && window.calls.some(({ column }) => column.id === arg.id),
  );
  const [reach, bound] = [REACHES[name]?.[side], args[1 - side]];
  if (reach === undefined || bound.kind !== 'literal' || typeof bound.value !== 'bigint') return Infinity;
  return Number(bound.value) + reach;
}
