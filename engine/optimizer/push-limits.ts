import type { LimitNode, PlanNode } from '../plan/node.ts';
import { mapInputs, withOutput } from '../plan/tree.ts';

type Range = Pick<LimitNode, 'offset' | 'count' | 'fromEnd'>;

/** Moves limits towards the sources, so that less is computed, and makes a sort under one a top-k. */
export function pushLimits(node: PlanNode): PlanNode {
  return node.kind === 'limit' ? withOutput(limited(node.input, node), node.output) : mapInputs(node, pushLimits);
}

/** These rows of the node, with its output. */
function limited(node: PlanNode, { offset, count, fromEnd }: Range): PlanNode {
  const range = { offset, count, fromEnd };
  if (node.kind === 'compute') return { ...node, input: limited(node.input, range) };
  const wrapped = (input: PlanNode): PlanNode => ({ kind: 'limit', input, ...range, output: node.output });
  if (fromEnd || count === Infinity) return wrapped(pushLimits(node));

  const first: Range = { offset: 0, count: offset + count, fromEnd };
  const skipping = (input: PlanNode): PlanNode => (offset === 0 ? input : wrapped(input));
  switch (node.kind) {
    case 'limit': {
      if (node.fromEnd) break;
      const both = { offset: node.offset + offset, count: Math.max(0, Math.min(count, node.count - offset)), fromEnd };
      return withOutput(limited(node.input, both), node.output);
    }
    case 'sort':
      return skipping({ ...node, input: pushLimits(node.input), limit: Math.min(first.count, node.limit ?? Infinity) });
    case 'number':
      return skipping({ ...node, input: limited(node.input, first) });
    case 'values':
      return skipping({
        ...node,
        rows: Math.min(node.rows, first.count),
        values: node.values.map((values) => values.slice(0, first.count)),
      });
    case 'union':
      // A merge stops early by itself, so an input needs a limit of its own only to become a top-k.
      return wrapped(mapInputs(node, (input) => (endsInSort(input) ? limited(input, first) : pushLimits(input))));
    case 'join':
      // Each left row gives at least one row, and they come first and in order.
      if (node.how !== 'left' && node.how !== 'asof') break;
      return wrapped({ ...node, left: limited(node.left, first), right: pushLimits(node.right) });
  }
  return wrapped(pushLimits(node));
}

function endsInSort(node: PlanNode): boolean {
  return node.kind === 'compute' ? endsInSort(node.input) : node.kind === 'sort';
}
