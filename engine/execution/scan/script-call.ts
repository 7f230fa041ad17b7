import { LANE_ARRAY } from '../../columns/lane.ts';
import type { ValueReader } from '../../columns/read.ts';
import { BodkinError } from '../../errors.ts';
import type { ScalarOverload } from '../../functions/definition.ts';
import type { Registry } from '../../functions/registry.ts';
import type { Argument, CallStep } from '../../lowering/program.ts';
import type { Call } from '../../plan/expression.ts';
import { exactJson } from '../../types/cache-keys.ts';
import { converter } from '../../types/convert.ts';
import { typeName, type Value } from '../../types/data-type.ts';
import { powerOfTen } from '../../types/exact.ts';
import type { CallContext } from './calls.ts';
import type { Arrays, Pools } from './pools.ts';

export type Callee = (...values: Value[]) => Value;

/** Computes a step's result for a place in TypeScript. */
export function scriptOf(step: CallStep, { registry, pools, arrays }: CallContext): ValueReader {
  const readers = step.args.map((arg) => readerOf(arg, step, pools, arrays));
  const callee = calleeOf(step, registry);
  // A routine may be run over a whole domain, and so over nulls in a pool, which no evaluated row has.
  return applied(step.routine ? (...values) => (values.includes(null) ? null : callee(...values)) : callee, readers);
}

export function calleeOf({ callee }: CallStep, registry: Registry): Callee {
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
    const key = exactJson(values);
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
  if (arg.kind === 'domain') {
    const { stride, size, nullAt } = arg;
    const read = domainReader(arg, pools, size === step.domain);
    return (place) => {
      const offset = Math.floor(place / stride) % size;
      return offset === nullAt ? null : read(offset);
    };
  }
  const read = arrayReader(arg, pools, arrays);
  if (!arg.validity) return read;
  const validity = arrays(Int8Array, arg.validity);
  return (row) => (validity[row] === 0 ? null : read(row));
}

function domainReader(
  { low, scale, pool }: Extract<Argument, { kind: 'domain' }>,
  pools: Pools,
  once: boolean,
): ValueReader {
  const first = Number(low);
  if (pool) {
    const read = pools.readerOf(pool, once);
    return (offset) => read(first + offset);
  }
  if (scale === undefined) return (offset) => low + BigInt(offset);
  const power = Number(powerOfTen(scale));
  return (offset) => (first + offset) / power;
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
