import type { Arena } from '../columns/arena.ts';
import { columnFromValues } from '../columns/build.ts';
import { isAlwaysCoded } from '../columns/codec.ts';
import { BLOCK_ROWS, type Dictionary, dataOf } from '../columns/column.ts';
import { zero } from '../columns/copy.ts';
import { LANE_ARRAY, laneFor } from '../columns/lane.ts';
import type { Scope } from '../columns/scope.ts';
import { Graph, type Masks, type Node } from '../kernels/graph.ts';
import { type Operand, port } from '../kernels/operand.ts';
import { CELL_BYTES, type Sink } from '../kernels/sink.ts';
import { STRIDE_ROWS } from '../kernels/wat.ts';
import type { Runtime } from '../scheduling/runtime.ts';
import type { DataType, Value } from '../types/data-type.ts';
import type { Lowered, Pool, Real, Whole } from './lowered.ts';
import { assembleProgram, type Effect, type Program, type Table } from './program.ts';
import { realFromWhole } from './real.ts';
import { tableIndex } from './small-range.ts';
import { greater, isZero, lesser, wholeOf } from './whole.ts';

function constantsOf(pool: Pool): Value[] | undefined {
  if (pool.kind !== 'joined') return pool.kind === 'constant' ? [pool.value] : undefined;
  const [first, second] = pool.parts.map(constantsOf);
  return first && second && first.concat(second);
}

/** Each thread computes a table of floats for itself, so one must be small, and save many rows their work. */
const LARGEST_FLOAT_TABLE = 2 ** 17;
const ROWS_PER_FLOAT = 8;

/** Clearing a byte takes far less than any call for a row. */
const FLAGS_PER_ROW = 16;
const MOST_FLAGS = 2 ** 24;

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
  readonly #tables: Table[] = [];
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

  /** Where a whole is one of some numbers, by a byte for each value of its range. Undefined if those are too many. */
  isAmong(input: Whole, members: readonly bigint[]): Masks | undefined {
    const { graph } = this;
    const { low, high } = input;
    if (high - low >= Math.min(MOST_FLAGS, this.rows * FLAGS_PER_ROW)) return undefined;
    const flags = zero(this.arena, this.#scope.array(Int8Array, Number(high - low) + 1));
    this.#hasTables = true;
    for (const member of members) if (member >= low && member <= high) flags[Number(member - low)] = 1;
    const flag = graph.lookUp({ kind: 'address', address: flags.byteOffset }, 'i8', tableIndex(graph, input));
    return [graph.not([isZero(graph, flag)])];
  }

  /** A function of a float; looked up in a table, if the float is packed and has few values. */
  tabulateFloat({ node, scaled }: Real, compute: (graph: Graph, x: Node) => Node): Node {
    const size = scaled?.exact ? Number(scaled.whole.high - scaled.whole.low) + 1 : Infinity;
    if (!scaled || size > Math.min(LARGEST_FLOAT_TABLE, this.rows / ROWS_PER_FLOAT)) return compute(this.graph, node);
    const { low, high } = scaled.whole;
    const filler = new ProgramBuilder(this.runtime, this.#scope, this.rows);
    const { graph } = filler;
    const first = graph.apply(
      'add',
      graph.node('constant', 'i64', [], { kind: 'position', offset: 0 }),
      graph.argument('i64', low),
    );
    const digits = wholeOf(graph.apply('add', first, graph.resize(graph.node('row', 'i32', []), 'i64')), low, high);
    const x = realFromWhole(graph, digits, scaled.scale) as Real;
    filler.sink({ op: 'store', inputs: [compute(graph, x.node)], operands: [port(0)] });
    const floats: Operand = { kind: 'scratch', bytes: size * CELL_BYTES };
    this.#tables.push({ program: filler.finish(), floats });
    return this.graph.lookUp(floats, 'f64', tableIndex(this.graph, scaled.whole));
  }

  /** A choice among constants, such as labels, as codes of a dictionary. Other values stay as they are. */
  withDictionary(value: Lowered, type: DataType): Lowered {
    const constants = value.form === 'coded' && isAlwaysCoded(type) ? constantsOf(value.pool) : undefined;
    if (!constants || value.form !== 'coded') return value;
    const column = columnFromValues(this.#scope, type, constants);
    const [dictionary, ranks] = [column.dictionary as Dictionary, dataOf(this.arena, column, constants.length)];
    const codes = this.lookUp(value.codes, (code) => BigInt(ranks[Number(code)]));
    return { ...value, codes, pool: { kind: 'dictionary', type, dictionary, size: dictionary.size } };
  }

  /** Keeps the program on this thread. */
  stayLocal(): void {
    this.#local = true;
  }

  finish(): Program {
    const { library, tuning } = this.runtime;
    const fuse = !library.canCompile || this.rows >= tuning.fuseFromRows;
    return assembleProgram(this.#effects, {
      library,
      fuse,
      arrayBytes: this.#arrayBytes,
      local: this.#local,
      tables: this.#tables,
    });
  }

  get #arrayBytes(): number {
    return Math.min(this.rows + STRIDE_ROWS, BLOCK_ROWS) * CELL_BYTES;
  }
}
