import type { Node } from './graph.ts';
import type { Operand } from './operand.ts';
import { type Body, times, vectorsPerStride, type Wat } from './wat.ts';

/** How a value joins a running one. The running value is a cell: an int64 or float64 in memory. */
export type Fold = 'sum' | 'min' | 'max';
export const FOLDS: readonly Fold[] = ['sum', 'min', 'max'];
export const CELL_BYTES = 8;
export type CellLane = 'i64' | 'f64';
export const CELL_LANES: readonly CellLane[] = ['i64', 'f64'];

/** What a kernel does with its nodes. `SINKS` says what each takes. */
export interface Sink {
  readonly op: 'store' | 'storeExactly' | 'check' | 'reduce' | 'scatter' | 'mark' | 'listRows' | 'skipUnless';
  readonly inputs: readonly Node[];
  readonly operands: readonly Operand[];
  readonly folds?: readonly Fold[];
  /** For a sum: a whole stride adds up within the input's own lane. */
  readonly hasHeadroom?: boolean;
  /** For a scatter: a faster array that rows may be folded into on their way to the slots. */
  readonly front?: 'pairs' | 'packed';
}

/** The loop in which a sink writes its code. */
export interface Loop {
  readonly body: Body;
  readonly row: Wat;
  readonly rows: Wat;
  /** One vector of the current stride of a node. */
  vectorOf(node: Node, vector: number): Wat;
  /** One of the sink's operands, as an i32. */
  operand(index: number): Wat;
  /** The statements that `write` emits run only if the condition holds. */
  branch(condition: Wat, write: () => void): void;
  /** Leaves the kernel, answering that this sink failed. */
  fail(): void;
  /** Goes on to the next stride, past the sinks that follow. */
  skipStride(): void;
}

/** Called before the loop, it gives what to emit in each turn, before a last stride that is short, and at the end. */
export type SinkWriter = (sink: Sink, loop: Loop) => { turn(): void; beforeShortStride?(): void; finish?(): void };

export function strideOf(loop: Loop, node: Node): Wat[] {
  return times(vectorsPerStride(node.lane), (vector) => loop.vectorOf(node, vector));
}
