import type { Graph, Node } from '../kernels/graph.ts';
import type { Whole } from './lowered.ts';

/** Whether a table with an entry for each value of a range pays off over a scan of so many rows. */
export function isSmallRange({ low, high }: Pick<Whole, 'low' | 'high'>, rows: number): boolean {
  return high - low < Math.min(2 ** 22, Math.max(64, rows / 4));
}

/** `whole - whole.low`, for a small range. It is taken in 32 bits, where both sides may wrap alike. */
export function offsetInRange(graph: Graph, whole: Whole): Node {
  const node = graph.resize(whole.node, 'i32');
  return whole.low === 0n ? node : graph.apply('subtract', node, graph.argument('i32', BigInt.asIntN(32, whole.low)));
}

/** The place of each row in a table over a small range. It is inside the table even for rows that do not count. */
export function tableIndex(graph: Graph, whole: Whole): Node {
  const notBelow = graph.apply('max', offsetInRange(graph, whole), graph.constant('i32', 0));
  return graph.apply('min', notBelow, graph.argument('i32', whole.high - whole.low));
}
