import type { Encoding } from 'hyparquet';
import { deltaBinaryUnpack } from 'hyparquet/src/delta.js';
import type { Entries } from '../../columns/entries.ts';
import { BodkinError } from '../../errors.ts';
import { copyBytes, viewOf } from '../bytes.ts';
import { damaged } from '../input/faults.ts';
import type { Budget } from '../input/limits.ts';
import { unpackBits } from '../input/numbers.ts';
import { checkCodes, lengthOf, takeRows, type Vector } from '../input/vector.ts';
import { fromByteArrays, fromFixedWidth } from './leaf-values.ts';
import type { Leaf } from './schema.ts';
import { type Cursor, cursorOver, readVarint, takeBytes } from './thrift.ts';

/** Decodes `count` values, none of them null. */
export function decodeValues(
  leaf: Leaf,
  encoding: Encoding,
  cursor: Cursor,
  count: number,
  dictionary: Vector | undefined,
  budget: Budget,
): Vector {
  const { physical, width } = leaf;
  const isBytes = physical === 'BYTE_ARRAY';
  const rest = (): Uint8Array => takeBytes(cursor, cursor.view.byteLength - cursor.offset);
  if (count === 0 || encoding === 'PLAIN') {
    if (isBytes) return fromByteArrays(leaf, plainByteArrays(rest(), count));
    if (physical !== 'BOOLEAN') return fromFixedWidth(leaf, takeBytes(cursor, count * width), count);
    return { form: 'numbers', numbers: unpackBits(takeBytes(cursor, Math.ceil(count / 8)), 0, count) };
  }
  if (encoding === 'RLE_DICTIONARY' || encoding === 'PLAIN_DICTIONARY') {
    if (!dictionary) throw damaged('a page needs a dictionary that is not there');
    const [bits] = takeBytes(cursor, 1);
    const codes = decodeRuns(rest(), bits, count);
    checkCodes(codes, lengthOf(dictionary));
    return takeRows(dictionary, codes);
  }
  if (encoding === 'RLE' && physical === 'BOOLEAN') {
    return { form: 'numbers', numbers: new Uint8Array(decodeRuns(takePrefixed(cursor), 1, count)) };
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
    if (isBytes) return fromByteArrays(leaf, entries);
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

/** The mix of repeated and bit-packed runs that holds levels and dictionary codes. */
export function decodeRuns(bytes: Uint8Array, bits: number, count: number): Int32Array {
  if (bits > 32) throw damaged(`a page declares codes of ${bits} bits`);
  const numbers = new Int32Array(count);
  const cursor = cursorOver(bytes);
  for (let done = 0; done < count && bits > 0; ) {
    const header = readVarint(cursor);
    const isPacked = (header & 1) === 1;
    const length = Math.min(count - done, isPacked ? (header - 1) * 4 : header / 2) | 0;
    if (isPacked) {
      const start = cursor.offset;
      cursor.offset += Math.ceil((length * bits) / 8);
      if (cursor.offset > bytes.length) throw damaged('a Parquet page is shorter than it declares');
      unpackRun(cursor.view, start, bits, numbers, done, done + length);
    } else {
      let value = 0;
      for (let shift = 0; shift < bits; shift += 8) value |= cursor.view.getUint8(cursor.offset++) << shift;
      numbers.fill(value, done, done + length);
    }
    done += length;
  }
  return numbers;
}

function unpackRun(view: DataView, start: number, bits: number, numbers: Int32Array, from: number, to: number): void {
  const mask = -1 >>> (32 - bits);
  // One word holds a number of up to 25 bits, wherever in a byte it starts.
  const lastWord = bits <= 25 ? view.byteLength - 4 : -1;
  let at = start;
  let shift = 0;
  for (let n = from; n < to; n++) {
    let number = 0;
    if (at <= lastWord) number = view.getInt32(at, true) >> shift;
    else {
      number = view.getUint8(at) >> shift;
      for (let byte = 1; byte * 8 < shift + bits; byte++) number |= view.getUint8(at + byte) << (byte * 8 - shift);
    }
    numbers[n] = number & mask;
    at += (shift + bits) >> 3;
    shift = (shift + bits) & 7;
  }
}

function plainByteArrays(page: Uint8Array, count: number): Entries {
  const offsets = new Int32Array(count + 1);
  const bytes = new Uint8Array(page.length);
  const [source, target] = [viewOf(page), viewOf(bytes)];
  for (let row = 0, at = 0; row < count; row++) {
    const length = source.getUint32(at, true);
    at += 4 + length;
    if (at > page.length) throw damaged('a Parquet page is shorter than it declares');
    copyBytes(source, at - length, at, target, offsets[row]);
    offsets[row + 1] = offsets[row] + length;
  }
  return { offsets, bytes };
}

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
