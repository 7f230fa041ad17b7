import { LANE_ARRAY } from '../../columns/lane.ts';
import type { ValueReader } from '../../columns/read.ts';
import { BodkinError, located } from '../../errors.ts';
import type { ScalarOverload } from '../../functions/definition.ts';
import type { Registry } from '../../functions/registry.ts';
import { type Argument, type CallStep, Outcome } from '../../lowering/program.ts';
import type { Call } from '../../plan/expression.ts';
import { converter } from '../../types/convert.ts';
import { typeName, type Value } from '../../types/data-type.ts';
import { powerOfTen } from '../../types/exact.ts';
import { type Arrays, type Callee, numberLoop } from './number-loops.ts';
import type { Pools } from './pools.ts';

/** Gives the function that runs a call step over a block's rows. */
export function prepareCall(step: CallStep, registry: Registry, pools: Pools, arrays: Arrays): (rows: number) => void {
  const callee = calleeOf(step, registry);
  const overload = 'overload' in step.callee ? registry.overloadOf(step.callee) : undefined;
  const takesNulls = overload !== undefined && 'takesNulls' in overload;
  const overRows = numberLoop(step, callee, takesNulls, arrays) ?? valueLoop(step, callee, pools, arrays);
  return (rows) => {
    try {
      overRows(rows);
    } catch (error) {
      const tooLong = error instanceof RangeError && /string length/.test(error.message);
      const fault = tooLong ? new BodkinError('limit_exceeded', 'A text value has grown too long.') : error;
      throw located(fault, typeof step.callee === 'function' ? undefined : step.callee.place);
    }
  };
}

function valueLoop(step: CallStep, callee: Callee, pools: Pools, arrays: Arrays): (rows: number) => void {
  const readers = step.args.map((arg) => readerOf(arg, step, pools, arrays));
  const resultAt = applied(callee, readers);
  const write = writerOf(step, pools, arrays);
  const run = step.domain === undefined ? eachRow : eachValue;
  return run(step, arrays, (at) => write(at, resultAt(at)));
}

function eachRow(step: CallStep, arrays: Arrays, compute: (row: number) => void): (rows: number) => void {
  const wanted = arrays(Int8Array, step.wanted);
  return (rows) => {
    for (let row = 0; row < rows; row++) if (wanted[row] !== 0) compute(row);
  };
}

/** Computes each value of the domain when a row first needs it. Kernels then look the results up. */
function eachValue(
  { wanted, domain = 0 }: CallStep,
  arrays: Arrays,
  compute: (at: number) => void,
): (rows: number) => void {
  const places = arrays(Int32Array, wanted);
  const done = new Uint8Array(domain + 2);
  done[domain + 1] = 1;
  return (rows) => {
    for (let row = 0; row < rows; row++) {
      const place = places[row];
      if (done[place] === 1) continue;
      compute(place);
      done[place] = 1;
    }
  };
}

function calleeOf({ callee }: CallStep, registry: Registry): Callee {
  if (typeof callee === 'function') return callee as Callee;
  if (callee.kind === 'call') return functionOf(callee, registry.overloadOf(callee) as ScalarOverload);
  const convert = converter(callee.input.type, callee.type, callee.mode);
  if (convert) return convert;
  const message = `There is no cast from ${typeName(callee.input.type)} to ${typeName(callee.type)}.`;
  throw new BodkinError('invalid_formula', message, callee.place);
}

function functionOf(call: Call, overload: ScalarOverload): Callee {
  const compute = overload.prepare?.(call) as Callee;
  const { remembered } = call;
  if (!remembered) return compute;
  return (...values) => {
    const key = JSON.stringify(values, (_, value) => (/^(bigint|number)$/.test(typeof value) ? `${value}` : value));
    if (!remembered.has(key)) remembered.set(key, compute(...values));
    return remembered.get(key) as Value;
  };
}

/** Spreading arguments is slow, so the usual counts are written out. */
function applied(callee: Callee, readers: readonly ValueReader[]): ValueReader {
  const [a, b, c] = readers;
  if (readers.length === 1) return (at) => callee(a(at));
  if (readers.length === 2) return (at) => callee(a(at), b(at));
  if (readers.length === 3) return (at) => callee(a(at), b(at), c(at));
  return (at) => callee(...readers.map((read) => read(at)));
}

function readerOf(arg: Argument, step: CallStep, pools: Pools, arrays: Arrays): ValueReader {
  if (arg.kind === 'constant') {
    const value = Number.isNaN(arg.value) ? null : arg.value;
    return () => value;
  }
  const read = arg.kind === 'domain' ? domainReader(arg, pools) : arrayReader(arg, pools, arrays);
  if (arg.kind === 'domain') return (place) => (place === step.domain ? null : read(place));
  if (!arg.validity) return read;
  const validity = arrays(Int8Array, arg.validity);
  return (row) => (validity[row] === 0 ? null : read(row));
}

function domainReader({ low, scale, pool }: Extract<Argument, { kind: 'domain' }>, pools: Pools): ValueReader {
  const first = Number(low);
  if (pool) {
    const read = pools.readerOf(pool, true);
    return (place) => read(first + place);
  }
  if (scale === undefined) return (place) => low + BigInt(place);
  const power = Number(powerOfTen(scale));
  return (place) => (first + place) / power;
}

function arrayReader(
  { lane, data, pool }: Extract<Argument, { kind: 'array' }>,
  pools: Pools,
  arrays: Arrays,
): ValueReader {
  const numbers = arrays(LANE_ARRAY[lane], data);
  if (pool) {
    const read = pools.readerOf(pool);
    return (row) => read(numbers[row] as number);
  }
  if (lane === 'i8') return (row) => numbers[row] !== 0;
  return lane === 'f64' ? (row) => numbers[row] as number : (row) => numbers[row] as bigint;
}

function writerOf(step: CallStep, pools: Pools, arrays: Arrays): (at: number, value: Value) => void {
  const outcomes = arrays(Int8Array, step.outcomes);
  if (step.type.kind === 'bool' || step.type.kind === 'null') {
    return (at, value) => {
      outcomes[at] = value === null ? Outcome.null : value ? Outcome.true : Outcome.present;
    };
  }
  if (step.type.kind === 'float') {
    const floats = arrays(Float64Array, step.numbers);
    return (at, value) => {
      floats[at] = value === null ? NaN : (value as number);
      outcomes[at] = Number.isNaN(floats[at]) ? Outcome.null : Outcome.present;
    };
  }
  const write = step.pool ? pools.writerOf(step.pool) : wholeWriter(arrays(BigInt64Array, step.numbers));
  return (at, value) => {
    outcomes[at] = value === null ? Outcome.null : Outcome.present;
    if (value !== null) write(at, value);
  };
}

function wholeWriter(wholes: BigInt64Array): (at: number, value: Value) => void {
  return (at, value) => {
    wholes[at] = value as bigint;
  };
}
