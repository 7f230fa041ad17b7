import type { DataType, Value } from '../types/data-type.ts';
import type { Address } from './arena.ts';
import { codecOf, isAlwaysCoded, isWide } from './codec.ts';
import { type Column, columnOf, type Dictionary } from './column.ts';
import { buildDictionary } from './dictionary.ts';
import { type Entries, EntriesBuilder } from './entries.ts';
import { fitsInt64, INT64_MAX, INT64_MIN, LANE_ARRAY, laneFor } from './lane.ts';
import { int64sToFloats, packFloats, packingScale, writeInt64s } from './packing.ts';
import type { Scope } from './scope.ts';
import { surveyZones } from './zones.ts';

export type IntegerArray = Int8Array | Uint8Array | Int16Array | Uint16Array | Int32Array | Uint32Array;
export type NumberArray = IntegerArray | Float32Array | Float64Array | BigInt64Array | BigUint64Array;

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
  if (numbers instanceof BigInt64Array) return wholeColumn(scope, int64sToFloats(numbers), validity, 0, numbers);
  if (numbers instanceof BigUint64Array) {
    const signed = new BigInt64Array(numbers.buffer, numbers.byteOffset, numbers.length);
    const floats = int64sToFloats(signed);
    if (floats.every((float) => float >= 0)) return wholeColumn(scope, floats, validity, 0, signed);
    return columnFromValues(
      scope,
      type,
      Array.from(numbers, (value, row) => (validity?.[row] === 0 ? null : value)),
    );
  }
  const floats = numbers instanceof Float64Array ? numbers : new Float64Array(numbers);
  if (type.kind !== 'float') return wholeColumn(scope, floats, validity, 0);
  const scale = packingScale(floats, validity);
  if (scale !== undefined) return wholeColumn(scope, packFloats(floats, scale), validity, scale);
  return floatColumn(scope, floats, validity, type.bits === 64 ? 'f64' : 'f32');
}

/** Text or binary in Arrow's layout. */
export function columnFromBytes(
  scope: Scope,
  offsets: Int32Array | Uint32Array,
  bytes: Uint8Array,
  validity?: Uint8Array,
): Column {
  const { dictionary, codes } = buildDictionary(scope, { offsets, bytes }, validity);
  return codedColumn(scope, dictionary, new Float64Array(codes), validity);
}

/** Rows that point into `entries`, which may repeat and be in any order. */
export function columnFromCodes(scope: Scope, entries: Entries, codes: IntegerArray, validity?: Uint8Array): Column {
  const stored = new Float64Array(codes);
  const used = new Uint8Array(entries.offsets.length - 1);
  for (let row = 0; row < stored.length; row++) {
    if (validity !== undefined && validity[row] === 0) stored[row] = 0;
    else used[stored[row]] = 1;
  }
  const built = buildDictionary(scope, entries, used);
  if (used.length > 0) for (let row = 0; row < stored.length; row++) stored[row] = built.codes[stored[row]];
  return codedColumn(scope, built.dictionary, stored, validity);
}

/** Rows that are codes of a dictionary, which must stay alive. */
export function codedColumn(scope: Scope, dictionary: Dictionary, codes: Float64Array, validity?: Uint8Array): Column {
  const lane = laneFor(0n, BigInt(dictionary.size));
  const data = scope.array(LANE_ARRAY[lane], codes.length) as Int32Array;
  data.set(codes);
  const { zones, missing } = surveyZones(scope, codes, validity);
  const present = missing > 0 ? storeValidity(scope, validity) : 0;
  return columnOf({ encoding: { form: 'coded', lane }, data: data.byteOffset, validity: present, zones, dictionary });
}

/** `wholes` may be rounded where `exact` is given. */
function wholeColumn(
  scope: Scope,
  wholes: Float64Array,
  validity: Uint8Array | undefined,
  scale: number,
  exact?: BigInt64Array,
): Column {
  const survey = surveyZones(scope, wholes, validity);
  const [low, high] = survey.low > survey.high ? [0n, 0n] : [outward(survey.low, -1n), outward(survey.high, 1n)];
  const lane = laneFor(low, high);
  const data = scope.array(LANE_ARRAY[lane], wholes.length);
  if (!(data instanceof BigInt64Array)) data.set(wholes);
  else if (exact) data.set(exact);
  else writeInt64s(wholes, data);
  return columnOf({
    encoding: { form: 'whole', lane, low, high, scale },
    data: data.byteOffset,
    validity: survey.missing > 0 ? storeValidity(scope, validity) : 0,
    zones: survey.zones,
  });
}

/** A bound on an int64 that may have been rounded to a float. */
function outward(rounded: number, direction: bigint): bigint {
  if (Number.isSafeInteger(rounded)) return BigInt(rounded);
  const bound = BigInt(rounded) + direction * 1024n;
  return bound < INT64_MIN ? INT64_MIN : bound > INT64_MAX ? INT64_MAX : bound;
}

/** Floats as they are, for a result that is not worth packing. */
export function floatColumn(
  scope: Scope,
  floats: Float64Array,
  validity: Uint8Array | undefined,
  lane: 'f32' | 'f64',
): Column {
  const data = scope.array(LANE_ARRAY[lane], floats.length) as Float32Array | Float64Array;
  data.set(floats);
  const { zones, low, high, missing } = surveyZones(scope, lane === 'f64' ? floats : new Float64Array(data), validity);
  let nulls = 0;
  if (validity && missing > 0) for (let row = 0; row < floats.length; row++) nulls += 1 - validity[row];
  return columnOf({
    encoding: { form: 'float', lane, ...(low > high ? { low: 0, high: 0 } : { low, high }), hasNaN: missing > nulls },
    data: data.byteOffset,
    validity: nulls > 0 ? storeValidity(scope, validity) : 0,
    zones,
  });
}

function storeValidity(scope: Scope, validity: Uint8Array | undefined): Address {
  if (!validity) return 0;
  const stored = scope.array(Uint8Array, validity.length);
  stored.set(validity);
  return stored.byteOffset;
}
