import { viewOf } from '../bytes.ts';
import { damaged } from '../input/faults.ts';

const STOP = 0;
const TRUE = 1;
const FALSE = 2;
const BYTE = 3;
const I64 = 6;
const DOUBLE = 7;
const BINARY = 8;
const LIST = 9;
const STRUCT = 12;

const LONG_LIST = 15;
const MAX_DEPTH = 16;
const MAX_VARINT_BYTES = 10;

/** Each becomes an object on the heap. A column chunk takes about 30. */
const MAX_ELEMENTS = 10_000_000;

/** A position in bytes. It has the shape that hyparquet's decoders move along. */
export interface Cursor {
  readonly view: DataView;
  offset: number;
}

export function cursorOver(bytes: Uint8Array, offset = 0): Cursor {
  return { view: viewOf(bytes), offset };
}

/** Exact up to 2^53. */
export function readVarint(cursor: Cursor): number {
  let value = 0;
  for (let length = 0, weight = 1; length < MAX_VARINT_BYTES; length++, weight *= 0x80) {
    const byte = cursor.view.getUint8(cursor.offset++);
    value += (byte & 0x7f) * weight;
    if (byte < 0x80) return value;
  }
  throw damaged('a Parquet number does not end');
}

export function takeBytes(cursor: Cursor, length: number): Uint8Array {
  const { view, offset } = cursor;
  if (!(length >= 0 && offset + length <= view.byteLength)) throw damaged('a Parquet page is shorter than it declares');
  cursor.offset += length;
  return new Uint8Array(view.buffer, view.byteOffset + offset, length);
}

/**
 * Walks a struct in Thrift's compact protocol without building it. hyparquet allocates whatever size a list declares,
 * so it only gets bytes that passed here.
 */
export function checkThrift({ view, offset }: Cursor): void {
  const cursor = { view, offset };
  let elements = 0;

  function skip(type: number, depth: number): void {
    if (depth > MAX_DEPTH || ++elements > MAX_ELEMENTS) throw damaged('its Parquet metadata is implausibly large');
    if (type === BYTE || type === DOUBLE) takeBytes(cursor, type === BYTE ? 1 : 8);
    else if (type > BYTE && type <= I64) readVarint(cursor);
    else if (type === BINARY) takeBytes(cursor, readVarint(cursor));
    else if (type === LIST) {
      const header = view.getUint8(cursor.offset++);
      const item = header & 0xf;
      for (let left = header >> 4 === LONG_LIST ? readVarint(cursor) : header >> 4; left > 0; left--) {
        skip(item === TRUE || item === FALSE ? BYTE : item, depth + 1);
      }
    } else if (type === STRUCT) {
      for (
        let header = view.getUint8(cursor.offset++);
        (header & 0xf) !== STOP;
        header = view.getUint8(cursor.offset++)
      ) {
        if (header >> 4 === 0) readVarint(cursor);
        skip(header & 0xf, depth + 1);
      }
    } else if (type !== TRUE && type !== FALSE) throw damaged('its Parquet metadata has a field of no known type');
  }

  skip(STRUCT, 0);
}
