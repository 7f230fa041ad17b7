import { type DataType, isCounted, limitsOf, type Value } from '../types/data-type.ts';
import { EntriesBuilder } from './entries.ts';
import { fitsInt64 } from './lane.ts';

/** Turns values that are not null into dictionary entries and back. Byte order is the order of the values. */
export interface Codec {
  write(value: Value, entries: EntriesBuilder): void;
  decode(bytes: Uint8Array): Value;
}

/** Whether columns of the type are always dictionary codes. */
export function isAlwaysCoded(type: DataType): boolean {
  return type.kind === 'string' || type.kind === 'binary' || type.kind === 'list' || type.kind === 'struct';
}

/** Whether the type counts past 64 bits. Its columns are dictionary codes in the segments where a value does. */
export function isWide(type: DataType): boolean {
  return isCounted(type) && !fitsInt64(...limitsOf(type));
}

const utf8 = new TextEncoder();
const text = new TextDecoder('utf-8', { ignoreBOM: true });

// `slice` moves bytes out of shared memory.
const TEXT: Codec = {
  write: (value, entries) => entries.writeText(value as string),
  decode: (bytes) => text.decode(bytes.slice()),
};
const BINARY: Codec = {
  write: (value, entries) => entries.writeBytes(value as Uint8Array),
  decode: (bytes) => bytes.slice(),
};

export function codecOf(type: DataType): Codec {
  if (type.kind === 'string') return TEXT;
  if (type.kind === 'binary') return BINARY;
  const part = partOf(type);
  return { write: part.write, decode: (bytes) => part.read({ bytes, at: 0 }) };
}

export function encodeValue(type: DataType, value: Value): Uint8Array {
  const entries = new EntriesBuilder();
  codecOf(type).write(value, entries);
  return entries.finish().bytes;
}

interface Cursor {
  readonly bytes: Uint8Array;
  at: number;
}

/** A codec whose bytes show where they end, so that parts can follow each other. */
interface Part {
  write(value: Value, entries: EntriesBuilder): void;
  read(cursor: Cursor): Value;
}

/** What comes next in a list or struct. A shorter list sorts first, and a null last. */
export const LIST_MARK = { end: 0, present: 1, absent: 2 } as const;
const { end: END, present: PRESENT, absent: ABSENT } = LIST_MARK;

const word = new DataView(new ArrayBuffer(8));
const wordBytes = new Uint8Array(word.buffer);

function partOf(type: DataType): Part {
  switch (type.kind) {
    case 'null':
    case 'bool':
      return { write: (value, entries) => entries.writeByte(value ? 1 : 0), read: (from) => from.bytes[from.at++] > 0 };
    case 'float':
      return FLOAT_PART;
    case 'string':
      return {
        write: (value, entries) => BYTES_PART.write(utf8.encode(value as string), entries),
        read: (cursor) => text.decode(BYTES_PART.read(cursor) as Uint8Array),
      };
    case 'binary':
      return BYTES_PART;
    case 'list':
      return listPart(nullable(partOf(type.item)));
    case 'struct': {
      const fields = type.fields.map((field) => nullable(partOf(field.type)));
      return {
        write: (value, entries) => {
          for (const [n, field] of fields.entries()) field.write((value as Value[])[n], entries);
        },
        read: (cursor) => fields.map((field) => field.read(cursor)),
      };
    }
    default:
      return countedPart(!isWide(type) ? 1 : type.kind === 'decimal' && type.precision > 38 ? 4 : 2);
  }
}

function nullable(part: Part): Part {
  return {
    write: (value, entries) => {
      entries.writeByte(value === null ? ABSENT : PRESENT);
      if (value !== null) part.write(value, entries);
    },
    read: (cursor) => (cursor.bytes[cursor.at++] === ABSENT ? null : part.read(cursor)),
  };
}

function listPart(item: Part): Part {
  return {
    write: (value, entries) => {
      for (const element of value as Value[]) item.write(element, entries);
      entries.writeByte(END);
    },
    read: (cursor) => {
      const list: Value[] = [];
      while (cursor.bytes[cursor.at] !== END) list.push(item.read(cursor));
      cursor.at++;
      return list;
    },
  };
}

/** Big-endian, moved up by half the range so that negative numbers come first. */
function countedPart(words: number): Part {
  const bias = 1n << BigInt(words * 64 - 1);
  return {
    write: (value, entries) => {
      const biased = (value as bigint) + bias;
      for (let n = words - 1; n >= 0; n--) writeWord(biased >> BigInt(n * 64), entries);
    },
    read: (cursor) => {
      let biased = 0n;
      for (let n = 0; n < words; n++) biased = (biased << 64n) | readWord(cursor);
      return biased - bias;
    },
  };
}

const SIGN = 1n << 63n;

/** The bits of a positive float sort as it does; those of a negative one sort backwards. */
const FLOAT_PART: Part = {
  write: (value, entries) => {
    word.setFloat64(0, value as number);
    const bits = word.getBigUint64(0);
    writeWord(bits >= SIGN ? ~bits : bits | SIGN, entries);
  },
  read: (cursor) => {
    const bits = readWord(cursor);
    word.setBigUint64(0, bits >= SIGN ? bits ^ SIGN : ~bits);
    return word.getFloat64(0);
  },
};

/** Ends in two zeros. A zero inside is followed by a one. */
const BYTES_PART: Part = {
  write: (value, entries) => {
    for (const byte of value as Uint8Array) {
      entries.writeByte(byte);
      if (byte === 0) entries.writeByte(1);
    }
    entries.writeByte(0);
    entries.writeByte(0);
  },
  read: (cursor) => {
    const bytes: number[] = [];
    for (;;) {
      const byte = cursor.bytes[cursor.at++];
      if (byte === 0 && cursor.bytes[cursor.at++] === 0) return Uint8Array.from(bytes);
      bytes.push(byte);
    }
  },
};

function writeWord(bits: bigint, entries: EntriesBuilder): void {
  word.setBigUint64(0, bits);
  for (let at = 0; at < 8; at++) entries.writeByte(wordBytes[at]);
}

function readWord(cursor: Cursor): bigint {
  for (let at = 0; at < 8; at++) wordBytes[at] = cursor.bytes[cursor.at++];
  return word.getBigUint64(0);
}
