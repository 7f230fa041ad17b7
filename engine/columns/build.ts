import type { DataType, Value } from '../types/data-type.ts';
import type { Address } from './arena.ts';
import { codecOf, isAlwaysCoded, isWide } from './codec.ts';
import { type Column, columnOf, type Dictionary, type Encoding } from './column.ts';
import { copyOf, type IntegerArray, type NumberArray } from './copy.ts';
import { type Entries, EntriesBuilder, rangesOf } from './entries.ts';
import { Interner, translate } from './interner.ts';
import { type FloatLane, fitsInt64, INT64_MAX, INT64_MIN, laneFor } from './lane.ts';
import { NumberBlocks } from './number-blocks.ts';
import { packFloats } from './packing.ts';
import type { Scope } from './scope.ts';
import { sortedDictionary } from './sort-entries.ts';
import { type Survey, surveyZones } from './zones.ts';

export type { IntegerArray, NumberArray };

// In this file `validity` has one byte a row, 1 where the value is present and 0 where it is null.

/** A column of any type. The builders below are faster. */
export function columnFromValues(scope: Scope, type: DataType, values: readonly Value[]): Column {
  const passes64Bits = (value: Value): boolean => value !== null && !fitsInt64(value as bigint, value as bigint);
  if (isAlwaysCoded(type) || (isWide(type) && values.some(passes64Bits)))
    return codedColumnFromValues(scope, type, values);
  const counted = type.kind !== 'float' && type.kind !== 'bool';
  const numbers = counted ? new BigInt64Array(values.length) : new Float64Array(values.length);
  for (let row = 0; row < values.length; row++) if (values[row] !== null) numbers[row] = values[row] as never;
  return columnFromNumbers(scope, type, numbers, validityOfValues(values));
}

export function codedColumnFromValues(scope: Scope, type: DataType, values: readonly Value[]): Column {
  const codec = codecOf(type);
  const entries = new EntriesBuilder();
  for (const value of values) {
    if (value !== null) codec.write(value, entries);
    entries.endEntry();
  }
  const { offsets, bytes } = entries.finish();
  return columnFromBytes(scope, offsets, bytes, validityOfValues(values));
}

function validityOfValues(values: readonly Value[]): Uint8Array {
  const validity = new Uint8Array(values.length);
  for (let row = 0; row < values.length; row++) validity[row] = values[row] === null ? 0 : 1;
  return validity;
}

/** Floats, bools as 0 and 1, or a counted type's ticks or digits, stored as narrowly as is exact. */
export function columnFromNumbers(scope: Scope, type: DataType, numbers: NumberArray, validity?: Uint8Array): Column {
  if (numbers instanceof BigUint64Array) {
    const signed = new BigInt64Array(numbers.buffer, numbers.byteOffset, numbers.length);
    const column = columnFromNumbers(scope, type, signed, validity);
    if (column.encoding.form === 'whole' && column.encoding.low >= 0n) return column;
    for (const owner of column.owners) scope.free(owner);
    const values = Array.from(numbers, (value, row) => (validity?.[row] === 0 ? null : value));
    return columnFromValues(scope, type, values);
  }
  return scope.briefly((scratch) => {
    const isFloat = type.kind === 'float';
    const floats = numbers instanceof Float32Array || numbers instanceof Float64Array;
    const blocks = blocksOf(
      scope,
      scratch,
      isFloat && !floats ? Float64Array.from(numbers, Number) : numbers,
      validity,
    );
    if (!isFloat) return wholeColumn(scope, blocks, 0);
    const packed = packFloats(scratch, blocks);
    if (packed) return wholeColumn(scope, new NumberBlocks(scratch, packed.wholes, blocks.validity), packed.scale);
    return unpackedColumn(scope, blocks, type.bits === 64 ? 'f64' : 'f32');
  });
}

/** Text or binary in Arrow's layout. */
function columnFromBytes(
  scope: Scope,
  offsets: Int32Array | Uint32Array,
  bytes: Uint8Array,
  validity?: Uint8Array,
): Column {
  return scope.briefly((scratch) => {
    const [interner, codes] = [new Interner(scratch), scratch.array(Int32Array, offsets.length - 1)];
    interner.add(rangesOf({ offsets, bytes }), validity, codes);
    return columnFromInterned(scope, interner.finish(), codes, validity);
  });
}

/** Rows that point into `entries`, which may repeat and be in any order. */
export function columnFromCodes(scope: Scope, entries: Entries, picks: IntegerArray, validity?: Uint8Array): Column {
  return scope.briefly((scratch) => {
    const [interner, codes] = [new Interner(scratch), scratch.array(Int32Array, picks.length)];
    codes.set(picks);
    interner.addPicks(rangesOf(entries), codes, validity, codes);
    return columnFromInterned(scope, interner.finish(), codes, validity);
  });
}

/** Rows with the entries and codes that an interner gave. The codes are overwritten. */
export function columnFromInterned(scope: Scope, distinct: Entries, codes: Int32Array, validity?: Uint8Array): Column {
  return scope.briefly((scratch) => {
    const { dictionary, ranks } = sortedDictionary(scope, scratch, distinct);
    translate(scratch, codes, ranks);
    return codedColumn(scope, dictionary, codes, validity);
  });
}

/** Rows that are codes of a dictionary, which must stay alive. */
export function codedColumn(scope: Scope, dictionary: Dictionary, codes: NumberArray, validity?: Uint8Array): Column {
  const encoding = { form: 'coded', lane: laneFor(0n, BigInt(dictionary.size)) } as const;
  return scope.briefly((scratch) =>
    encode(scope, blocksOf(scope, scratch, codes, validity), () => encoding, dictionary),
  );
}

function wholeColumn(scope: Scope, wholes: NumberBlocks, scale: number): Column {
  return encode(scope, wholes, (survey) => {
    const [low, high] = survey.low > survey.high ? [0n, 0n] : [outward(survey.low, -1n), outward(survey.high, 1n)];
    return { form: 'whole', lane: laneFor(low, high), low, high, scale };
  });
}

/** A bound on an int64 that may have been rounded to a float. */
function outward(rounded: number, direction: bigint): bigint {
  if (Number.isSafeInteger(rounded)) return BigInt(rounded);
  const bound = BigInt(rounded) + direction * 1024n;
  return bound < INT64_MIN ? INT64_MIN : bound > INT64_MAX ? INT64_MAX : bound;
}

function unpackedColumn(scope: Scope, floats: NumberBlocks, lane: FloatLane): Column {
  return encode(scope, floats, ({ low, high, hasNaN }) => ({
    form: 'float',
    lane,
    ...(low > high ? { low: 0, high: 0 } : { low, high }),
    hasNaN,
  }));
}

/** The validity is copied into `scope`, for the column to keep. */
function blocksOf(scope: Scope, scratch: Scope, numbers: NumberArray, validity: Uint8Array | undefined): NumberBlocks {
  return new NumberBlocks(scratch, numbers, validity ? copyOf(scope, validity).byteOffset : 0);
}

function encode(
  scope: Scope,
  blocks: NumberBlocks,
  encodingOf: (survey: Survey) => Encoding,
  dictionary?: Dictionary,
): Column {
  const survey = surveyZones(scope, blocks);
  const encoding = encodingOf(survey);
  const validity: Address = survey.nulls > 0 ? blocks.validity : 0;
  if (validity !== blocks.validity) scope.free(blocks.validity);
  const data = blocks.store(scope, encoding.lane);
  return columnOf({ encoding, data, validity, zones: survey.zones, ...(dictionary && { dictionary }) });
}
