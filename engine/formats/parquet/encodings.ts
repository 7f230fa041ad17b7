import type { Encoding } from 'hyparquet';
import { deltaBinaryUnpack } from 'hyparquet/src/delta.js';
import { copyOf } from '../../columns/copy.ts';
import { type Entries, type Ranges, rangesOf } from '../../columns/entries.ts';
import type { Scope } from '../../columns/scope.ts';
import { BodkinError } from '../../errors.ts';
import { forEach, returnWith, when } from '../../kernels/control.ts';
import { arrayAt } from '../../kernels/memory.ts';
import { routine } from '../../kernels/routine.ts';
import { scalar, variable } from '../../kernels/scalar.ts';
import { damaged } from '../input/faults.ts';
import type { Budget } from '../input/limits.ts';
import { checkCodes, unpackBits } from '../input/row-loops.ts';
import { lengthOf, takeRows, type Vector } from '../input/vector.ts';
import { fromByteArrays, fromFixedWidth } from './leaf-values.ts';
import { decodeCodes, decodeLevels } from './runs.ts';
import type { Leaf } from './schema.ts';
import { type Cursor, readVarint, takeBytes } from './thrift.ts';

/** Decodes `count` values, none of them null, from the arena. */
export function decodeValues(
  leaf: Leaf,
  encoding: Encoding,
  cursor: Cursor,
  count: number,
  dictionary: Vector | undefined,
  budget: Budget,
  scratch: Scope,
): Vector {
  const { physical, width } = leaf;
  const isBytes = physical === 'BYTE_ARRAY';
  const rest = (): Uint8Array => takeBytes(cursor, cursor.view.byteLength - cursor.offset);
  if (count === 0 || encoding === 'PLAIN') {
    if (isBytes) return fromByteArrays(leaf, plainByteArrays(scratch, rest(), count));
    if (physical === 'BOOLEAN') {
      return { form: 'numbers', numbers: unpackBits(scratch, takeBytes(cursor, Math.ceil(count / 8)), 0, count) };
    }
    const bytes = takeBytes(cursor, count * width);
    return fromFixedWidth(leaf, bytes.byteOffset % 8 === 0 ? bytes : copyOf(scratch, bytes), count);
  }
  if (encoding === 'RLE_DICTIONARY' || encoding === 'PLAIN_DICTIONARY') {
    if (!dictionary) throw damaged('a page needs a dictionary that is not there');
    const [bits] = takeBytes(cursor, 1);
    const codes = decodeCodes(scratch, rest(), bits, count);
    checkCodes(scratch.arena, codes, lengthOf(dictionary));
    return takeRows(scratch, dictionary, codes);
  }
  if (encoding === 'RLE' && physical === 'BOOLEAN') {
    return { form: 'numbers', numbers: decodeLevels(scratch, takePrefixed(cursor), 1, count) };
  }
  if (encoding === 'BYTE_STREAM_SPLIT' && width > 0) {
    return fromFixedWidth(leaf, interleave(takeBytes(cursor, count * width), count, width), count);
  }
  if (encoding === 'DELTA_BINARY_PACKED' && (physical === 'INT32' || physical === 'INT64')) {
    const numbers = decodeDeltas(cursor, width === 4 ? new Int32Array(count) : new BigInt64Array(count));
    return fromFixedWidth(leaf, new Uint8Array(numbers.buffer), count);
  }
  if (encoding.startsWith('DELTA_') && encoding.endsWith('BYTE_ARRAY') && physical.endsWith('BYTE_ARRAY')) {
    const prefixes = new Int32Array(count);
    if (encoding === 'DELTA_BYTE_ARRAY') decodeDeltas(cursor, prefixes);
    const entries = joinSuffixes(prefixes, decodeDeltas(cursor, new Int32Array(count)), rest(), budget);
    if (isBytes) return fromByteArrays(leaf, rangesOf(entries));
    if (entries.offsets.some((offset, row) => offset !== row * width)) throw damaged('a value lacks its fixed length');
    return fromFixedWidth(leaf, entries.bytes, count);
  }
  throw new BodkinError('unsupported', `Parquet's ${encoding} encoding of ${physical} values cannot be read.`);
}

/** Bytes that follow their own length. */
export function takePrefixed(cursor: Cursor): Uint8Array {
  const length = cursor.view.getUint32(cursor.offset, true);
  cursor.offset += 4;
  return takeBytes(cursor, length);
}

function plainByteArrays(scratch: Scope, bytes: Uint8Array, count: number): Ranges {
  const [starts, ends] = [scratch.array(Int32Array, count), scratch.array(Int32Array, count)];
  const page = { page: bytes.byteOffset, pageLength: bytes.length, count };
  const isSound = locateByteArrays(scratch.arena)({ ...page, starts: starts.byteOffset, ends: ends.byteOffset });
  if (!isSound) throw damaged('a Parquet page is shorter than it declares');
  return { bytes, starts, ends };
}

const locateByteArrays = routine({
  name: 'locateByteArrays',
  params: { page: 'i32', pageLength: 'i32', count: 'i32', starts: 'i32', ends: 'i32' },
  result: 'i32',
  write({ page, pageLength, count, starts, ends }) {
    const at = variable(0);
    forEach(count, (row) => {
      const [length, start] = [arrayAt('i32', page.plus(at)).get(), at.plus(4)];
      const overruns = start.above(pageLength).or(length.above(pageLength.minus(start), 'unsigned'));
      when(overruns, () => returnWith(scalar('i32', 0)));
      at.set(start.plus(length));
      arrayAt('i32', starts).set(row, start);
      arrayAt('i32', ends).set(row, at);
    });
    return scalar('i32', 1);
  },
});

/** Each value starts with `prefixes[row]` bytes of the one before it. */
function joinSuffixes(prefixes: Int32Array, lengths: Int32Array, suffixes: Uint8Array, budget: Budget): Entries {
  const offsets = new Int32Array(lengths.length + 1);
  let [total, stored, previous] = [0, 0, 0];
  for (let row = 0; row < lengths.length; row++) {
    stored += lengths[row];
    if (prefixes[row] >>> 0 > previous || lengths[row] < 0 || stored > suffixes.length) {
      throw damaged('a delta-encoded value has an impossible length');
    }
    previous = prefixes[row] + lengths[row];
    total += previous;
    offsets[row + 1] = total;
  }
  budget.spend(total);
  const bytes = new Uint8Array(total);
  for (let row = 0, at = 0, to = 0; row < lengths.length; row++) {
    for (let n = 0; n < prefixes[row]; n++) bytes[to++] = bytes[offsets[row - 1] + n];
    while (to < offsets[row + 1]) bytes[to++] = suffixes[at++];
  }
  return { offsets, bytes };
}

const MAX_DELTA_BLOCK = 2 ** 20;

/** Walks the blocks first, since hyparquet's decoder loops for ever on some impossible sizes. */
function decodeDeltas<Numbers extends Int32Array | BigInt64Array>(cursor: Cursor, numbers: Numbers): Numbers {
  const start = { ...cursor };
  const [blockLength, miniblocks, count] = [readVarint(cursor), readVarint(cursor), readVarint(cursor)];
  const miniblockLength = blockLength / miniblocks;
  if (!(blockLength > 0 && blockLength <= MAX_DELTA_BLOCK && miniblockLength % 8 === 0 && count >= numbers.length)) {
    throw damaged('delta-encoded numbers have a bad header');
  }
  readVarint(cursor);
  for (let left = count - 1; left > 0; ) {
    readVarint(cursor);
    for (const bits of takeBytes(cursor, miniblocks)) {
      if (left > 0 && bits > 64) throw damaged(`a page declares deltas of ${bits} bits`);
      if (left > 0) cursor.offset += (miniblockLength * bits) / 8;
      left -= miniblockLength;
    }
  }
  deltaBinaryUnpack(start, numbers.length, numbers);
  return numbers;
}

function interleave(streams: Uint8Array, count: number, width: number): Uint8Array {
  const bytes = new Uint8Array(streams.length);
  for (let stream = 0; stream < width; stream++) {
    for (let row = 0; row < count; row++) bytes[row * width + stream] = streams[stream * count + row];
  }
  return bytes;
}
