import { type Column, ownersOf, type Segment } from '../../columns/column.ts';
import type { Scope } from '../../columns/scope.ts';
import { residentSegment } from '../../columns/table-source.ts';
import { type Work, waitFor } from '../../scheduling/task.ts';
import type { ByteQueue } from '../input/byte-queue.ts';
import { cutShort } from '../input/faults.ts';
import type { FileSegment } from '../input/file-table.ts';
import { Budget } from '../input/limits.ts';
import { cutSegments } from '../input/segment-cutter.ts';
import type { ReadOptions } from '../reader.ts';
import { sizeOfStored } from './batch.ts';
import { type ArrowArray, type ArrowSchema, buffersOf, type Window, withBuffers } from './layout.ts';
import type { BatchHeader } from './message.ts';
import { columnSlices, decodeColumns, expandArrays } from './read-tasks.ts';

/** Where each column's bytes end in a batch's body, if they come one column after another, as writers have them. */
export function columnEnds({ arrays }: BatchHeader, bodyLength: number): number[] | undefined {
  const ends: number[] = [];
  for (const array of arrays) {
    const [start, buffers] = [ends.at(-1) ?? 0, buffersOf(array).filter(({ length }) => length > 0)];
    if (buffers.some(({ offset }) => offset < start)) return undefined;
    ends.push(buffers.reduce((end, { offset, length }) => Math.max(end, offset + length), start));
  }
  return ends.length > 0 ? ends.with(-1, bodyLength) : undefined;
}

interface Arrival {
  readonly column: number;
  readonly array: ArrowArray<Window>;
  readonly bytes: number;
  readonly scope: Scope;
}

/**
 * A long batch, such as the single one that Polars writes, whose columns are decoded while later ones arrive. Each
 * column's raw bytes are given up once it is built, so the batch is never in memory whole.
 */
export class ArrivingBatch {
  readonly #queue: ByteQueue;
  readonly #header: BatchHeader;
  readonly #ends: readonly number[];
  /** In order, each resolved once its column is whole. */
  readonly #arrivals: Promise<Arrival>[] = [];
  #arrived = 0;
  #isStopped = false;

  constructor(queue: ByteQueue, header: BatchHeader, ends: readonly number[]) {
    this.#queue = queue;
    this.#header = header;
    this.#ends = ends;
  }

  /** Each segment stays in `scope` until it is loaded, once. */
  *decode(
    schema: ArrowSchema,
    options: Pick<ReadOptions, 'segmentBytes' | 'onSegment'>,
    scope: Scope,
  ): Work<FileSegment[]> {
    const { segmentBytes, onSegment } = options;
    const pieces = cutSegments([sizeOfStored(this.#header)], segmentBytes, this.#ends.length).map((parts) => ({
      from: parts[0].from,
      to: parts[parts.length - 1].to,
    }));
    const listeners = pieces.map(({ from, to }) => onSegment?.(to - from, this.#ends.length));
    const built = pieces.map((): Column[] => []);
    const [working, budget] = [scope.child(), new Budget(scope.arena)];
    try {
      for (let done = 0; done < this.#ends.length; ) {
        const due = Math.max(done + 1, this.#arrived);
        this.#expectUpTo(this.#ends[due - 1] + segmentBytes / 2, working);
        const group = yield* waitFor(Promise.all(this.#arrivals.slice(done, due)));
        const loaded = group.map(({ array }) => ({ array, codec: this.#header.codec }));
        const arrays = yield* expandArrays(loaded, group[0].scope, budget);
        const items = group.flatMap(({ column }, n) =>
          pieces.map(({ from, to }) => columnSlices(schema, column, [{ array: arrays[n], from, to }])),
        );
        const bytes = group.reduce((sum, arrival) => sum + Math.max(arrival.bytes, this.#header.rows), 0);
        const columns = yield* decodeColumns(items, bytes, working);
        for (const [n, column] of columns.entries()) {
          built[n % pieces.length].push(column);
          listeners[n % pieces.length]?.(column);
        }
        for (const arrival of group) arrival.scope.release();
        done = due;
      }
      return pieces.map(({ from, to }, n) => heldSegment({ rows: to - from, columns: built[n] }, scope.child()));
    } finally {
      this.#isStopped = true;
      // A column that is on its way would be written into freed memory.
      if (this.#arrived < this.#arrivals.length) yield* waitFor(Promise.allSettled(this.#arrivals));
      working.release();
    }
  }

  /** Asks for the columns that begin before this place in the body. */
  #expectUpTo(offset: number, scope: Scope): void {
    const [ends, arrivals] = [this.#ends, this.#arrivals];
    while (arrivals.length < ends.length && (ends[arrivals.length - 1] ?? 0) < offset) {
      const column = arrivals.length;
      const arrival = Promise.resolve(arrivals.at(-1)).then(() => this.#receive(column, scope.child()));
      // Its failure is raised in its turn.
      arrival.catch(() => {});
      arrivals.push(arrival);
    }
  }

  async #receive(column: number, scope: Scope): Promise<Arrival> {
    if (this.#isStopped) throw new Error('The batch is no longer wanted.');
    const [start, end] = [this.#ends[column - 1] ?? 0, this.#ends[column]];
    // Buffers keep the alignment that they have in the body.
    const body = scope.array(Uint8Array, (start % 8) + end - start).subarray(start % 8);
    if ((await this.#queue.receiveInto(body, scope.arena)) < body.length) throw endsInsideBatch();
    this.#arrived++;
    const stored = this.#header.arrays[column];
    const windows = buffersOf(stored).map(({ offset, length }) => ({
      address: body.byteOffset + (length > 0 ? offset - start : 0),
      from: 0,
      to: length,
    }));
    return { column, array: withBuffers([stored], windows)[0], bytes: body.length, scope };
  }
}

function heldSegment(segment: Segment, own: Scope): FileSegment {
  own.hold(ownersOf([segment]));
  const source = residentSegment(segment);
  return {
    ...source,
    *load(columns, scope) {
      const loaded = yield* waitFor(source.load(columns, scope));
      own.release();
      return loaded;
    },
  };
}

export function endsInsideBatch(): Error {
  return cutShort('Arrow data', 'it ends inside a batch');
}
