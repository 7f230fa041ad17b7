import { encodeValue } from '../../columns/codec.ts';
import { type Column, columnOf, dataOf, ownersOf, type Segment, validityOf } from '../../columns/column.ts';
import { moveBytes } from '../../columns/copy.ts';
import { locateEntry } from '../../columns/dictionary.ts';
import { fitsInt64, LANE_ARRAY, LANE_BYTES, type LaneArray, laneFor } from '../../columns/lane.ts';
import { readValues } from '../../columns/read.ts';
import type { Scope } from '../../columns/scope.ts';
import type { DataType, Value } from '../../types/data-type.ts';
import { type Grouping, type Measure, typesOfGrouping } from '../aggregate/grouping.ts';
import { rounded } from '../scan/layouts.ts';

/** What a column holds for a row: a bigint in a lane of 64-bit integers, and else a number. */
type Stored = number | bigint | null;

/** Where the fresh groups go: each to a row that has its keys, or else as a new row before that one. */
interface Places {
  readonly rows: Int32Array;
  readonly isNew: Uint8Array;
  readonly added: number;
}

/**
 * As `mergePartials`, at the cost of a copy and of a search for each fresh group. The result has the encodings of
 * `kept`, and is undefined if a value does not fit them or there are summaries. It is held by `scope`.
 */
export function splice(kept: Segment, fresh: Segment, grouping: Grouping, scope: Scope): Segment | undefined {
  const { keys, measures, summaries } = grouping;
  if (summaries?.length) return undefined;
  const cells: Stored[][] = [];
  for (const [n, type] of typesOfGrouping(grouping).entries()) {
    const stored = readValues(scope.arena, type, fresh.columns[n], fresh.rows).map(
      storer(type, kept.columns[n], scope),
    );
    if (stored.includes(undefined)) return undefined;
    cells.push(stored as Stored[]);
  }
  const places = placesOf(kept, cells.slice(0, keys.length), fresh.rows, scope);
  const columns: Column[] = [];
  for (const [n, column] of kept.columns.entries()) {
    const measure: Measure | undefined = measures[n - keys.length];
    // A sum past 64 bits is a code, and codes do not add up.
    if (measure?.accumulator === 'sum' && column.dictionary) return undefined;
    if (measure) combine(cells[n], measure, readerOf(column, kept.rows, scope), places);
    const written = measure || places.added > 0 ? withCells(column, kept.rows, cells[n], places, scope) : column;
    if (!written) return undefined;
    columns.push(written);
  }
  const spliced = { rows: kept.rows + places.added, columns };
  scope.hold(ownersOf([spliced]));
  return spliced;
}

/** Gives undefined for a value that the column has no way to write. */
function storer(type: DataType, column: Column, { arena }: Scope): (value: Value) => Stored | undefined {
  const { encoding, dictionary, validity } = column;
  const power = encoding.form === 'whole' ? 10 ** encoding.scale : 1;
  return (value) => {
    if (value === null) return validity ? null : undefined;
    if (encoding.form === 'float') return encoding.hasNaN || Number.isNaN(value) ? undefined : (value as number);
    if (dictionary) {
      const [from, to] = locateEntry(arena, dictionary, encodeValue(type, value));
      return from < to ? from : undefined;
    }
    const number = type.kind === 'float' ? Math.round((value as number) * power) : Number(value);
    if (type.kind === 'float' && !(Number.isSafeInteger(number) && Object.is((number + 0) / power, value)))
      return undefined;
    return encoding.lane === 'i64' ? BigInt(typeof value === 'bigint' ? value : number) : number;
  };
}

function readerOf(column: Column, rows: number, { arena }: Scope): (row: number) => Stored {
  const [data, validity] = [dataOf(arena, column, rows), validityOf(arena, column, rows)];
  return (row) => (validity?.[row] === 0 ? null : data[row]);
}

/** Both are in the order of their keys, with nulls last. */
function placesOf(kept: Segment, keys: readonly Stored[][], count: number, scope: Scope): Places {
  const readers = keys.map((_, key) => readerOf(kept.columns[key], kept.rows, scope));
  const compare = (row: number, group: number): number => {
    for (let key = 0; key < keys.length; key++) {
      const a = readers[key](row);
      const b = keys[key][group];
      if (a !== b) return b === null || (a !== null && a < b) ? -1 : 1;
    }
    return 0;
  };
  const [rows, isNew] = [new Int32Array(count), new Uint8Array(count)];
  let added = 0;
  for (let group = 0, low = 0; group < count; group++) {
    for (let high = kept.rows; low < high; ) {
      const middle = (low + high) >>> 1;
      if (compare(middle, group) < 0) low = middle + 1;
      else high = middle;
    }
    rows[group] = low;
    isNew[group] = low === kept.rows || compare(low, group) !== 0 ? 1 : 0;
    added += isNew[group];
  }
  return { rows, isNew, added };
}

/** Folds each kept group's cell into that of its fresh one. */
function combine(cells: Stored[], { accumulator }: Measure, read: (row: number) => Stored, places: Places): void {
  for (let group = 0; group < cells.length; group++) {
    const a = places.isNew[group] ? null : read(places.rows[group]);
    const b = cells[group];
    if (a === null || b === null) cells[group] = a ?? b;
    else if (accumulator === 'min' || accumulator === 'max') cells[group] = a < b === (accumulator === 'min') ? a : b;
    else cells[group] = (a as number) + (b as number);
  }
}

/** A copy with the cells in their places. */
function withCells(column: Column, rows: number, cells: Stored[], places: Places, scope: Scope): Column | undefined {
  const encoding = widened(column, cells);
  if (!encoding) return undefined;
  const data = scope.array(LANE_ARRAY[encoding.lane], rows + places.added);
  const validity = column.validity ? scope.array(Uint8Array, rows + places.added) : undefined;
  copyAround(column.data, data, rows, LANE_BYTES[encoding.lane], places, scope);
  if (validity) copyAround(column.validity, validity, rows, 1, places, scope);
  for (let group = 0, added = 0; group < cells.length; added += places.isNew[group++]) {
    const row = places.rows[group] + added;
    const cell = cells[group];
    if (validity) validity[row] = cell === null ? 0 : 1;
    if (cell !== null) data[row] = cell;
  }
  const { dictionary } = column;
  return columnOf({ encoding, data: data.byteOffset, validity: validity?.byteOffset ?? 0, zones: 0, dictionary });
}

/** The column's encoding with bounds that hold the cells too, if its lane can. */
function widened({ encoding }: Column, cells: readonly Stored[]): Column['encoding'] | undefined {
  if (encoding.form === 'coded') return encoding;
  let { low, high } = encoding;
  for (const cell of cells) {
    if (Number.isNaN(cell)) return undefined;
    if (cell !== null && cell < low) low = cell;
    if (cell !== null && cell > high) high = cell;
  }
  if (low === encoding.low && high === encoding.high) return encoding;
  // Round bounds stay the same for several appends, and so do the programs that read the column.
  if (encoding.form === 'float') return rounded({ ...encoding, low: low as number, high: high as number });
  const whole = { ...encoding, low: BigInt(low), high: BigInt(high) };
  const fits = fitsInt64(whole.low, whole.high) && LANE_BYTES[laneFor(whole.low, whole.high)] <= LANE_BYTES[whole.lane];
  return fits ? rounded(whole) : undefined;
}

/** Copies the kept rows, and leaves a gap for each new one. */
function copyAround(
  from: number,
  target: LaneArray | Uint8Array,
  rows: number,
  width: number,
  places: Places,
  { arena }: Scope,
): void {
  let [done, added] = [0, 0];
  const copyUpTo = (end: number): void => {
    moveBytes(arena)({
      to: target.byteOffset + (done + added) * width,
      from: from + done * width,
      count: (end - done) * width,
    });
    done = end;
  };
  for (let group = 0; added < places.added; group++) {
    if (!places.isNew[group]) continue;
    copyUpTo(places.rows[group]);
    added++;
  }
  copyUpTo(rows);
}
