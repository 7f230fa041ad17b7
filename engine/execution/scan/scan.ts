import type { Address } from '../../columns/arena.ts';
import { LANE_BYTES } from '../../columns/lane.ts';
import type { Scope } from '../../columns/scope.ts';
import type { Program } from '../../lowering/program.ts';
import type { Job, TaskContext } from '../../scheduling/task.ts';
import type { Piece } from '../relation.ts';
import { createMemos, Memo } from './memo.ts';
import { type BlockInput, ProgramRunner } from './program-runner.ts';

/** Rows of a piece. With a `list` of uint16s, its `rows` are only those that the list names, counted from `start`. */
export interface Span {
  readonly start: number;
  readonly rows: number;
  readonly list: Address;
}

/** The blocks that threads share out, each with the program to run on it. */
export interface Scan {
  readonly programs: readonly Program[];
  /** By program. */
  readonly memos: readonly Address[];
  readonly pieces: readonly ScanPiece[];
  /** `BLOCK_FIELDS` numbers a block, flat since that is far cheaper to send to a thread. */
  readonly blocks: Float64Array;
}

interface ScanPiece {
  readonly program: number;
  readonly position: number;
  readonly data: readonly Address[];
  readonly validity: readonly Address[];
  readonly widths: readonly number[];
}

export interface Block extends BlockInput, Span {
  /** The positions of the block, its piece and its program, in the order in which they were added. */
  readonly unit: number;
  readonly piece: number;
  readonly program: number;
  /** The rows of the piece's earlier spans. */
  readonly rowsBefore: number;
  readonly runner: ProgramRunner;
}

const BLOCK_FIELDS = 5;

export class ScanBuilder {
  readonly #programs: Program[] = [];
  readonly #pieces: ScanPiece[] = [];
  readonly #blocks: number[] = [];
  readonly #blockCounts: number[] = [];
  #cost = 0;

  addProgram(program: Program): void {
    this.#programs.push(program);
    this.#blockCounts.push(0);
  }

  /** Adds blocks for the program that was added last. */
  addPiece({ segment: { columns }, position }: Pick<Piece, 'segment' | 'position'>, spans: readonly Span[]): void {
    const program = this.#programs.length - 1;
    let rowsBefore = 0;
    for (const { start, rows, list } of resized(spans, this.#programs[program].maxRows)) {
      this.#blocks.push(this.#pieces.length, start, rows, list, rowsBefore);
      this.#blockCounts[program]++;
      rowsBefore += rows;
    }
    this.#cost += rowsBefore * this.#programs[program].costPerRow;
    this.#pieces.push({
      program,
      position,
      data: columns.map((column) => column.data),
      validity: columns.map((column) => column.validity),
      widths: columns.map((column) => LANE_BYTES[column.encoding.lane]),
    });
  }

  get units(): number {
    return this.#blocks.length / BLOCK_FIELDS;
  }

  /** The job of a task that runs this scan, and takes `details` too. */
  job<Details, Output>(
    task: Job<Details & { scan: Scan }, Output>['task'],
    details: Details,
    scope: Scope,
    extraCost = 0,
  ): Job<Details & { scan: Scan }, Output> {
    const memos = createMemos(this.#programs, this.#blockCounts, scope);
    const scan = { programs: this.#programs, memos, pieces: this.#pieces, blocks: new Float64Array(this.#blocks) };
    const local = this.#programs.some((program) => program.local);
    return { task, input: { scan, ...details }, units: this.units, cost: this.#cost + extraCost, scope, local };
  }
}

/** The same rows in spans of up to `maxRows`. Joining neighbouring blocks spares the work around each call. */
export function resized(spans: readonly Span[], maxRows: number): Span[] {
  const sized: Span[] = [];
  for (const span of spans) {
    const { start, rows, list } = span;
    const last = sized.at(-1);
    if (!list && last && start === last.start + last.rows && last.rows + rows <= maxRows) {
      sized[sized.length - 1] = { start: last.start, rows: last.rows + rows, list };
    } else if (rows <= maxRows) {
      sized.push(span);
    } else {
      for (let done = 0; done < rows; done += maxRows) {
        sized.push({ start, rows: Math.min(maxRows, rows - done), list: list + done * Uint16Array.BYTES_PER_ELEMENT });
      }
    }
  }
  return sized;
}

/** The blocks that fall to this run. Those of one program come together. */
export function* blocksOf({ programs, memos, pieces, blocks }: Scan, context: TaskContext): Iterable<Block> {
  let runner: ProgramRunner | undefined;
  for (const unit of context.units()) {
    const at = unit * BLOCK_FIELDS;
    const { program, position, data, validity, widths } = pieces[blocks[at]];
    if (runner?.program !== programs[program]) {
      runner?.close();
      runner = new ProgramRunner(
        programs[program],
        new Memo(programs[program], memos[program], context.scope),
        context,
      );
    }
    yield {
      unit,
      piece: blocks[at],
      start: blocks[at + 1],
      rows: blocks[at + 2],
      list: blocks[at + 3],
      rowsBefore: blocks[at + 4],
      program,
      position,
      data,
      validity,
      widths,
      runner,
    };
    runner.memo.finishBlock();
  }
}
