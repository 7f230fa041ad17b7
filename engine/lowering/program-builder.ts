import type { Arena } from '../columns/arena.ts';
import { BLOCK_ROWS } from '../columns/column.ts';
import { LANE_ARRAY, laneFor } from '../columns/lane.ts';
import type { Scope } from '../columns/scope.ts';
import { Graph, type Node } from '../kernels/graph.ts';
import type { Operand } from '../kernels/operand.ts';
import { CELL_BYTES, type Sink } from '../kernels/sink.ts';
import { STRIDE_ROWS } from '../kernels/wat.ts';
import type { Runtime } from '../scheduling/runtime.ts';
import type { Whole } from './lowered.ts';
import { assembleProgram, type Effect, type Program } from './program.ts';
import { tableIndex } from './small-range.ts';
import { greater, lesser, wholeOf } from './whole.ts';

/** Collects what a program does, in order. */
export class ProgramBuilder {
  readonly graph = new Graph();
  readonly runtime: Runtime;
  readonly arena: Arena;
  /** The rows that the program will run over. */
  readonly rows: number;
  /** The mask of rows that exist. */
  readonly live: Node = this.graph.node('live', 'i8', []);
  /** Holds the program's tables. */
  readonly #scope: Scope;
  readonly #effects: Effect[] = [];
  readonly #spilled = new Map<Node, Operand>();
  #local = false;
  #hasTables = false;

  constructor(runtime: Runtime, scope: Scope, rows: number) {
    this.runtime = runtime;
    this.arena = runtime.arena;
    this.rows = rows;
    this.#scope = scope;
  }

  add(effect: Effect): void {
    this.#effects.push(effect);
  }

  sink(sink: Sink): void {
    this.add({ kind: 'sink', ...sink });
  }

  /** Scratch memory for a block of any lane. */
  newArray(): Operand {
    return { kind: 'scratch', bytes: this.#arrayBytes };
  }

  /** Stores a node in a scratch array. */
  spill(node: Node): Operand {
    let array = this.#spilled.get(node);
    if (!array) {
      array = this.newArray();
      this.#spilled.set(node, array);
      this.sink({ op: 'store', inputs: [node], operands: [array] });
    }
    return array;
  }

  /** Whether the program reads tables in the scope, and so ends with it. */
  get hasTables(): boolean {
    return this.#hasTables;
  }

  /** Looks up a whole of a small range in a table with a result for each of its values. */
  lookUp(input: Whole, compute: (input: bigint) => bigint): Whole {
    const results = Array.from({ length: Number(input.high - input.low) + 1 }, (_, n) =>
      compute(input.low + BigInt(n)),
    );
    const [low, high] = [results.reduce(lesser), results.reduce(greater)];
    const lane = laneFor(low, high);
    const table = this.#scope.array(LANE_ARRAY[lane], results.length);
    this.#hasTables = true;
    if (table instanceof BigInt64Array) table.set(results);
    else table.set(results.map(Number));
    const node = this.graph.lookUp({ kind: 'address', address: table.byteOffset }, lane, tableIndex(this.graph, input));
    return wholeOf(node, low, high, input.valid);
  }

  /** Keeps the program on this thread. */
  stayLocal(): void {
    this.#local = true;
  }

  finish(): Program {
    const { library, tuning } = this.runtime;
    const fuse = library.canFuse && this.rows >= tuning.fuseFromRows;
    return assembleProgram(this.#effects, { library, fuse, arrayBytes: this.#arrayBytes, local: this.#local });
  }

  get #arrayBytes(): number {
    return Math.min(this.rows + STRIDE_ROWS, BLOCK_ROWS) * CELL_BYTES;
  }
}
