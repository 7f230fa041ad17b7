import type { DataType, Field, TimeUnit, TypeOf } from '../../types/data-type.ts';

/** Starts and ends an Arrow file. */
export const FILE_MAGIC = new TextEncoder().encode('ARROW1');

/** Comes before the length of each message. */
export const CONTINUATION = -1;

export const MILLIS_PER_DAY = 86_400_000;

/** In the order of the format's numbers for them. */
export const TIME_UNITS: readonly TimeUnit[] = ['s', 'ms', 'us', 'ns'];
export const FLOAT_BITS = [16, 32, 64] as const;

/** How an Arrow array spreads over buffers and children. Each but `null` starts with a validity buffer. */
export type Layout = { readonly type: DataType; readonly children: readonly Layout[] } & (
  | { readonly form: 'null' | 'bits' | 'views' | 'struct' }
  /** `width` counts bytes: of a value, or of an offset. */
  | { readonly form: 'fixed' | 'bytes' | 'list'; readonly width: number }
  | { readonly form: 'fixedList'; readonly size: number }
  | { readonly form: 'dictionary'; readonly width: number; readonly index: TypeOf<'int'>; readonly id: number }
);

export interface ArrowSchema {
  readonly fields: readonly Field[];
  readonly layouts: readonly Layout[];
  /** The layout of each dictionary's values, by its id. */
  readonly dictionaries: ReadonlyMap<number, Layout>;
}

export const VIEW_BYTES = 16;

/** A string view holds this many bytes itself. */
export const INLINE_VIEW_BYTES = 12;

/** One array of a record batch, with its buffers in a file or in memory. */
export interface ArrowArray<Buffer> {
  readonly length: number;
  readonly nullCount: number;
  readonly buffers: readonly Buffer[];
  readonly children: readonly ArrowArray<Buffer>[];
  readonly dictionary?: DictionaryState;
}

/** A buffer's bytes from `from` up to `to`, in the arena at `address`. */
export interface Window {
  readonly address: number;
  readonly from: number;
  readonly to: number;
}

/** A dictionary as a batch saw it: the first `size` entries of `parts`, to which later deltas are added. */
export interface DictionaryState {
  readonly layout: Layout;
  readonly parts: readonly ArrowArray<Window>[];
  readonly size: number;
}

export function buffersOf<Buffer>(array: ArrowArray<Buffer>): Buffer[] {
  return array.children.length === 0 ? [...array.buffers] : [...array.buffers, ...array.children.flatMap(buffersOf)];
}

/** The same arrays over other buffers, given in the order of `buffersOf`. */
export function withBuffers<Buffer>(
  arrays: readonly ArrowArray<unknown>[],
  buffers: readonly Buffer[],
): ArrowArray<Buffer>[] {
  let next = 0;
  const rebuild = (array: ArrowArray<unknown>): ArrowArray<Buffer> => ({
    ...array,
    buffers: array.buffers.map(() => buffers[next++]),
    children: array.children.map(rebuild),
  });
  return arrays.map(rebuild);
}

export function hasMagicAt(bytes: Uint8Array, offset: number): boolean {
  return FILE_MAGIC.every((byte, n) => bytes[offset + n] === byte);
}
