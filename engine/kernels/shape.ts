import { LANE_BYTES } from '../columns/lane.ts';
import type { Node } from './graph.ts';
import type { Operand } from './operand.ts';
import type { Sink } from './sink.ts';

/** One loop over a block: its sinks and the nodes that they read. */
export interface Shape {
  readonly sinks: readonly Sink[];
  /** Each after its inputs. */
  readonly nodes: readonly Node[];
  /** In the order of the frame: those of the nodes, then those of the sinks. */
  readonly operands: readonly Operand[];
  /** Equal for two shapes that the same code serves. */
  readonly key: string;
}

/** Adds the nodes that `roots` need to `known`, each after its inputs, and gives those that were new. */
export function addNodes(roots: readonly Node[], known: Set<Node>): Node[] {
  const added: Node[] = [];
  const pending = roots.toReversed();
  for (let node = pending.at(-1); node; node = pending.at(-1)) {
    const missing = known.has(node) ? undefined : node.inputs.find((input) => !known.has(input));
    if (missing) {
      pending.push(missing);
      continue;
    }
    pending.pop();
    if (!known.has(node)) added.push(node);
    known.add(node);
  }
  return added;
}

/** The vectors that a stride of these nodes computes: a measure of the code's size. */
export function weightOf(nodes: readonly Node[]): number {
  return nodes.reduce((weight, node) => weight + LANE_BYTES[node.lane], 0);
}

export function shapeOf(sinks: readonly Sink[]): Shape {
  const roots = sinks.flatMap((sink) => sink.inputs);
  const nodes = addNodes(roots, new Set());
  const numbers = new Map<Node, number>();
  const operands: Operand[] = [];
  const numbered = (inputs: readonly Node[]): string => inputs.map((input) => numbers.get(input)).join();
  let key = '';
  for (const node of nodes) {
    key += `${node.op}.${node.lane}(${numbered(node.inputs)})`;
    numbers.set(node, numbers.size);
    if (node.operand) operands.push(node.operand);
  }
  for (const sink of sinks) {
    key += `${sink.op}.${sink.operands.length}${sink.folds ?? ''}${sink.hasHeadroom ? '+' : ''}${sink.front ?? ''}(${numbered(sink.inputs)})`;
    operands.push(...sink.operands);
  }
  return { sinks, nodes, operands, key };
}
