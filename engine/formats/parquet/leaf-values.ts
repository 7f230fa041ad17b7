import type { Ranges } from '../../columns/entries.ts';
import { BodkinError } from '../../errors.ts';
import { SECONDS_PER_DAY } from '../../types/calendar.ts';
import { MAX_PRECISION, TICKS_PER_SECOND, type TimeUnit } from '../../types/data-type.ts';
import { viewOf } from '../bytes.ts';
import { damaged } from '../input/faults.ts';
import { evenRanges, halvesToFloats, wideIntegers } from '../input/numbers.ts';
import { numbersIn, type Vector } from '../input/vector.ts';
import { UUID_BYTES } from './leaf-type.ts';
import type { Leaf } from './schema.ts';

const JULIAN_DAY_OF_1970 = 2_440_588;
const HEX_DIGITS = new TextEncoder().encode('0123456789abcdef');
const UUID_TEXT_BYTES = 36;
const DASH = 0x2d;

/** The values of a leaf whose stored values are `leaf.width` bytes each. */
export function fromFixedWidth(leaf: Leaf, bytes: Uint8Array, count: number): Vector {
  const { type, physical, width } = leaf;
  const unsigned = type.kind === 'int' && !type.signed;
  switch (physical) {
    case 'INT32':
      return { form: 'numbers', numbers: unsigned ? numbersIn(Uint32Array, bytes) : numbersIn(Int32Array, bytes) };
    case 'INT64':
      return {
        form: 'numbers',
        numbers: unsigned ? numbersIn(BigUint64Array, bytes) : numbersIn(BigInt64Array, bytes),
      };
    case 'FLOAT':
      return { form: 'numbers', numbers: numbersIn(Float32Array, bytes) };
    case 'DOUBLE':
      return { form: 'numbers', numbers: numbersIn(Float64Array, bytes) };
  }
  if (type.kind === 'timestamp') return { form: 'numbers', numbers: fromInt96(bytes, count, type.unit) };
  if (type.kind === 'float') return { form: 'numbers', numbers: halvesToFloats(bytes) };
  if (type.kind === 'string') return { form: 'text', ranges: uuidTexts(bytes, count) };
  if (type.kind === 'decimal' && width <= 8) return { form: 'numbers', numbers: fromBigEndian(bytes, count, width) };
  return fromByteArrays(leaf, evenRanges(bytes, count, width));
}

export function fromByteArrays({ type }: Leaf, ranges: Ranges): Vector {
  if (type.kind !== 'decimal') return { form: 'text', ranges };
  const width = type.precision > MAX_PRECISION ? 32 : 16;
  return wideIntegers(toLittleEndian(ranges, width), width);
}

/** Integers of up to eight bytes, in two's complement, as most writers store decimals. */
function fromBigEndian(bytes: Uint8Array, count: number, width: number): BigInt64Array {
  const words = new Int32Array(2 * count);
  for (let row = 0, at = 0; row < count; row++) {
    let high = (bytes[at] << 24) >> 31;
    let low = high;
    for (const end = at + width; at < end; at++) {
      high = (high << 8) | (low >>> 24);
      low = (low << 8) | bytes[at];
    }
    words[2 * row] = low;
    words[2 * row + 1] = high;
  }
  return new BigInt64Array(words.buffer);
}

/** Big-endian integers of any length, in two's complement. */
function toLittleEndian({ bytes, starts, ends }: Ranges, width: number): Uint8Array {
  const turned = new Uint8Array(starts.length * width);
  for (let row = 0; row < starts.length; row++) {
    const [start, end] = [starts[row], ends[row]];
    const top = Math.max(start, end - width);
    const sign = top < end && bytes[top] >= 0x80 ? 0xff : 0;
    for (let n = 0; n < width; n++) turned[row * width + n] = end - n > top ? bytes[end - n - 1] : sign;
    for (let at = start; at < top; at++)
      if (bytes[at] !== sign) throw damaged('a decimal has more digits than its type');
  }
  return turned;
}

/** Nanoseconds of the day, then the Julian day. */
function fromInt96(bytes: Uint8Array, count: number, unit: TimeUnit): BigInt64Array {
  const view = viewOf(bytes);
  const nanosPerTick = TICKS_PER_SECOND.ns / TICKS_PER_SECOND[unit];
  const ticksPerDay = TICKS_PER_SECOND[unit] * BigInt(SECONDS_PER_DAY);
  const ticks = new BigInt64Array(count);
  for (let row = 0; row < count; row++) {
    const nanos = view.getBigInt64(row * 12, true);
    const exact = BigInt(view.getInt32(row * 12 + 8, true) - JULIAN_DAY_OF_1970) * ticksPerDay + nanos / nanosPerTick;
    ticks[row] = exact;
    if (ticks[row] !== exact || nanos % nanosPerTick !== 0n) {
      throw new BodkinError('invalid_file', `An INT96 time does not fit a timestamp(${unit}). Write it as INT64.`);
    }
  }
  return ticks;
}

function uuidTexts(bytes: Uint8Array, count: number): Ranges {
  const texts = new Uint8Array(count * UUID_TEXT_BYTES);
  for (let from = 0, to = 0; from < bytes.length; from++) {
    const place = from % UUID_BYTES;
    if (place === 4 || place === 6 || place === 8 || place === 10) texts[to++] = DASH;
    texts[to++] = HEX_DIGITS[bytes[from] >> 4];
    texts[to++] = HEX_DIGITS[bytes[from] & 0xf];
  }
  return evenRanges(texts, count, UUID_TEXT_BYTES);
}
