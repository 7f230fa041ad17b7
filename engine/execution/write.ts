import type { Address } from '../columns/arena.ts';
import { BLOCK_ROWS, type Column, columnOf } from '../columns/column.ts';
import { LANE_BYTES } from '../columns/lane.ts';
import type { Scope } from '../columns/scope.ts';
import type { Node } from '../kernels/graph.ts';
import { port } from '../kernels/operand.ts';
import { STRIDE_ROWS } from '../kernels/wat.ts';
import { bitOf } from '../lowering/choice.ts';
import type { Stored } from '../lowering/inputs.ts';
import type { Program } from '../lowering/program.ts';
import type { ProgramBuilder } from '../lowering/program-builder.ts';
import { perform, type Task, type Work } from '../scheduling/task.ts';
import type { DataType } from '../types/data-type.ts';
import { type KeptValues, type PooledOutput, valueKeeper } from './intern.ts';
import type { Piece } from './relation.ts';
import { blocksOf, type Scan, ScanBuilder, type Span } from './scan/scan.ts';

// Port 0 is the block's list of rows. Each output has two after it.
const LIST = 0;
const dataPort = (output: number): number => 1 + 2 * output;
const validityPort = (output: number): number => 2 + 2 * output;

/** Where a piece's first row of one output goes. */
interface Target {
  readonly data: Address;
  readonly validity: Address;
  readonly width: number;
}

interface WriteInput {
  readonly scan: Scan;
  /** By piece, then output. */
  readonly targets: readonly (readonly Target[])[];
  /** By program. */
  readonly pooled: readonly (readonly PooledOutput[])[];
}

export const WRITE_COLUMNS: Task<WriteInput, KeptValues[]> = {
  name: 'writeColumns',
  run({ scan, targets, pooled }, context) {
    const kept: KeptValues[] = [];
    let keepers: ReturnType<typeof valueKeeper>[] = [];
    let piece = -1;
    for (const block of blocksOf(scan, context)) {
      const { runner, rowsBefore } = block;
      if (block.piece !== piece) {
        piece = block.piece;
        keepers = pooled[block.program].map((output) => valueKeeper(output, block, context));
      }
      const outputs = targets[piece];
      runner.ports[LIST] = block.list;
      for (let output = 0; output < outputs.length; output++) {
        const { data, validity, width } = outputs[output];
        runner.ports[dataPort(output)] = data + rowsBefore * width;
        runner.ports[validityPort(output)] = validity && validity + rowsBefore;
      }
      runner.run(block);
      for (const [n, { output }] of pooled[block.program].entries()) {
        kept.push(...keepers[n](block, runner.ports[dataPort(output)], runner.ports[validityPort(output)]));
      }
    }
    return kept;
  },
};

/** For a program that is written over listed spans: each row's place in its span. */
export function listedRow({ graph, live }: ProgramBuilder): Node {
  const signed = graph.resize(graph.keep([live], graph.node('load', 'i16', [], port(LIST))), 'i32');
  return graph.apply('and', signed, graph.constant('i32', 0xffff));
}

/** Every block of so many rows. */
export function allBlocks(rows: number): Span[] {
  const spans: Span[] = [];
  for (let start = 0; start < rows; start += BLOCK_ROWS)
    spans.push({ start, rows: Math.min(BLOCK_ROWS, rows - start), list: 0 });
  return spans;
}

/** A column that is yet to be written. It does not hold its dictionary. */
export function allocateColumn({ encoding, valid, dictionary }: Stored, rows: number, scope: Scope): Column {
  const data = scope.allocate(rows * LANE_BYTES[encoding.lane]);
  return columnOf({ encoding, data, validity: valid.length > 0 ? scope.allocate(rows) : 0, zones: 0, dictionary });
}

/** A program that writes columns. */
export interface Writing {
  readonly program: Program;
  readonly pooled: readonly PooledOutput[];
}

/** Ends a program with its outputs. `types` are needed for those that have a pool. */
export function writing(builder: ProgramBuilder, outputs: readonly Stored[], types: readonly DataType[] = []): Writing {
  const store = (node: Node, number: number): void => {
    const lastStride = { kind: 'scratch', bytes: STRIDE_ROWS * LANE_BYTES[node.lane] } as const;
    builder.sink({ op: 'storeExactly', inputs: [node], operands: [port(number), lastStride] });
  };
  for (const [output, { node, valid }] of outputs.entries()) {
    store(node, dataPort(output));
    if (valid.length > 0) store(bitOf(builder.graph, valid).node, validityPort(output));
  }
  const pooled = outputs.flatMap(({ pool }, output) => (pool ? [{ output, type: types[output], pool }] : []));
  return { program: builder.finish(), pooled };
}

/** Computes int32 nodes over pieces of one layout. Gives each piece's arrays, in `scope`. */
export function* writeInt32s(
  builder: ProgramBuilder,
  nodes: readonly Node[],
  pieces: readonly Pick<Piece, 'segment' | 'position'>[],
  scope: Scope,
): Work<Int32Array[][]> {
  const writer = new ColumnWriter();
  const arrays = writer.addInt32s(builder, nodes, pieces, scope);
  yield* writer.write(scope);
  return arrays;
}

/** Has programs write their outputs straight to their places in columns, on every thread. */
export class ColumnWriter {
  readonly #scan = new ScanBuilder();
  readonly #targets: Target[][] = [];
  readonly #pooled: (readonly PooledOutput[])[] = [];

  addProgram({ program, pooled }: Writing): void {
    this.#scan.addProgram(program);
    this.#pooled.push(pooled);
  }

  /** Has the last program write these spans to `columns`, from `firstRow` on. Pieces are numbered from 0. */
  addPiece(
    piece: Pick<Piece, 'segment' | 'position'>,
    spans: readonly Span[],
    columns: readonly Column[],
    firstRow = 0,
  ): number {
    this.#scan.addPiece(piece, spans);
    const targets = columns.map(({ encoding, data, validity }) => {
      const width = LANE_BYTES[encoding.lane];
      return { data: data + firstRow * width, validity: validity && validity + firstRow, width };
    });
    return this.#targets.push(targets) - 1;
  }

  /** Adds what `writeInt32s` does. The arrays are filled by `write`. */
  addInt32s(
    builder: ProgramBuilder,
    nodes: readonly Node[],
    pieces: readonly Pick<Piece, 'segment' | 'position'>[],
    scope: Scope,
  ): Int32Array[][] {
    const outputs = nodes.map((node): Stored => ({ node, valid: [], encoding: { form: 'coded', lane: 'i32' } }));
    this.addProgram(writing(builder, outputs));
    return pieces.map((piece) => {
      const { rows } = piece.segment;
      const columns = outputs.map((output) => allocateColumn(output, rows, scope));
      this.addPiece(piece, allBlocks(rows), columns);
      return columns.map(({ data }) => scope.arena.view(Int32Array, data, rows));
    });
  }

  /** Gives the values of the outputs that have a pool, in `scope`. */
  *write(scope: Scope, extraCost = 0): Work<KeptValues[]> {
    const details = { targets: this.#targets, pooled: this.#pooled };
    return (yield* perform(this.#scan.job(WRITE_COLUMNS, details, scope, extraCost))).flat();
  }
}
