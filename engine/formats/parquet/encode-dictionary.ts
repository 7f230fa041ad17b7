import { ByteWriter } from 'hyparquet-writer';
import type { Column } from '../../columns/column.ts';
import { zero } from '../../columns/copy.ts';
import type { Scope } from '../../columns/scope.ts';
import { unpacked } from '../../columns/unpack.ts';
import { forEach, returnWith, when } from '../../kernels/control.ts';
import { arrayAt } from '../../kernels/memory.ts';
import { routine } from '../../kernels/routine.ts';
import { scalar, variable } from '../../kernels/scalar.ts';
import { levelBits } from './page.ts';

/** A dictionary starts a row group, and readers are slow with small ones. */
const LEAST_ROWS = 32_768;
const LEAST_ROWS_PER_VALUE = 4;
/** Values are told apart by an array with a place for each that the column's bounds allow. */
const MOST_PLACES_PER_ROW = 4;
const GROUP_LENGTH = 8;

/** Only the values that the rows have: a column's own dictionary may hold those of rows that were filtered out. */
export interface DictionaryEncoded {
  readonly values: Column;
  readonly size: number;
  /** The RLE_DICTIONARY encoding of the rows that are present. */
  readonly indexes: Uint8Array[];
}

/** Undefined unless the rows repeat their values often. */
export function encodeDictionary(scratch: Scope, column: Column, rows: number): DictionaryEncoded | undefined {
  const { encoding, validity, dictionary } = column;
  if (rows < LEAST_ROWS || encoding.form === 'float' || encoding.lane === 'i64') return undefined;
  const low = encoding.form === 'whole' ? Number(encoding.low) : 0;
  const span = encoding.form === 'whole' ? Number(encoding.high) - low + 1 : (dictionary?.size ?? 0);
  if (span < 1 || span > MOST_PLACES_PER_ROW * rows) return undefined;

  const { arena } = scratch;
  const most = Math.floor(rows / LEAST_ROWS_PER_VALUE);
  const [values, counts] = [scratch.array(Int32Array, most).byteOffset, scratch.array(Int32Array, 1)];
  const numbers = unpacked(scratch, column, rows, 'i32');
  const places = zero(arena, scratch.array(Int32Array, span)).byteOffset;
  const size = numberValues(arena)({ numbers, validity, rows, low, places, values, most, present: counts.byteOffset });
  if (size === 0) return undefined;

  const [width, groups] = [Math.max(1, levelBits(size - 1)), Math.ceil(counts[0] / GROUP_LENGTH)];
  const packed = zero(arena, scratch.array(Uint8Array, groups * width));
  packIndexes(arena)({ numbers, count: counts[0], width, to: packed.byteOffset });
  const header = new ByteWriter(8);
  header.appendUint8(width);
  header.appendVarInt(2 * groups + 1);
  return {
    values: { ...column, encoding: { ...encoding, lane: 'i32' }, data: values, validity: 0, zones: 0 },
    size,
    indexes: [header.getBytes(), packed],
  };
}

/** Turns the numbers that are present into indexes of `values`, moved together. Gives the values' count, or 0 past `most`. */
const numberValues = routine({
  name: 'numberParquetValues',
  params: {
    ...{ numbers: 'i32', validity: 'i32', rows: 'i32', low: 'i32' },
    ...{ places: 'i32', values: 'i32', most: 'i32', present: 'i32' },
  },
  result: 'i32',
  write({ numbers, validity, rows, low, places, values, most, present }) {
    const [size, count] = [variable(0), variable(0)];
    forEach(rows, (row, { next }) => {
      when(validity, () => next(arrayAt('u8', validity).get(row).isZero()));
      const number = arrayAt('i32', numbers).get(row);
      const place = arrayAt('i32', arrayAt('i32', places).addressOf(number.minus(low)));
      when(place.get().isZero(), () => {
        when(size.equals(most), () => returnWith(scalar('i32', 0)));
        arrayAt('i32', values).set(size, number);
        size.advance();
        place.set(0, size);
      });
      arrayAt('i32', numbers).set(count, place.get().minus(1));
      count.advance();
    });
    arrayAt('i32', present).set(0, count);
    return size;
  },
});

/** Lowest bits first. It may write eight bytes too many, for which every allocation leaves room. */
const packIndexes = routine({
  name: 'packParquetIndexes',
  params: { numbers: 'i32', count: 'i32', width: 'i32', to: 'i32' },
  write({ numbers, count, width, to }) {
    const [waiting, bits] = [variable(0n), variable(0)];
    forEach(count, (index) => {
      waiting.set(waiting.or(arrayAt('i32', numbers).get(index).to('i64').shiftLeft(bits)));
      arrayAt('i64', to).set(0, waiting);
      bits.advance(width);
      to.advance(bits.shiftRight(3));
      waiting.set(waiting.shiftRight(bits.and(~7)));
      bits.set(bits.and(7));
    });
  },
});
