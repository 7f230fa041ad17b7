import type { Operand } from '../../kernels/operand.ts';
import type { Argument, CallStep } from '../../lowering/program.ts';
import type { BlockCall, CallContext } from './calls.ts';
import type { Arrays } from './pools.ts';
import { type Callee, calleeOf } from './script-call.ts';

/** A loop over plain arrays for a call on numbers, where reading and writing values would cost more than the call. */
export function numberLoop(step: CallStep, { registry, arrays }: CallContext): BlockCall | undefined {
  const [first] = step.args;
  if (typeof step.callee === 'function') {
    if (first.kind !== 'array' || first.pool) return undefined;
    return cachedLoop(step, calleeOf(step, registry), first.data, arrays);
  }
  if (step.callee.kind === 'call' && 'takesNulls' in registry.overloadOf(step.callee)) return undefined;
  const takesFloats = step.args.length > 0 && step.args.length <= 2 && step.args.every(isFloat);
  return takesFloats && step.type.kind === 'float' ? floatLoop(step, calleeOf(step, registry), arrays) : undefined;
}

function isFloat(arg: Argument): boolean {
  if (arg.kind === 'constant') return typeof arg.value === 'number' && !Number.isNaN(arg.value);
  return arg.kind === 'array' && arg.lane === 'f64';
}

function floatLoop(step: CallStep, callee: Callee, arrays: Arrays): BlockCall {
  const wanted = arrays(Int8Array, step.wanted);
  const results = arrays(Float64Array, step.numbers);
  const [a, b] = step.args.map((arg) =>
    arg.kind === 'constant'
      ? new Float64Array(results.length).fill(arg.value as number)
      : arrays(Float64Array, (arg as Extract<Argument, { kind: 'array' }>).data),
  );
  return (rows) => {
    for (let row = 0; row < rows; row++) {
      if (wanted[row] === 0) continue;
      results[row] = ((b ? callee(a[row], b[row]) : callee(a[row])) as number | null) ?? Number.NaN;
    }
  };
}

const CACHE_SLOTS = 16_384;

/**
 * For an integer whose range is too wide for a table. It seldom has many values: one 9999-12-31 among recent dates is
 * the usual cause. Results are kept by the input's low bits, and copied as 32-bit words so that no bigint is made.
 */
function cachedLoop(step: CallStep, callee: Callee, data: Operand, arrays: Arrays): BlockCall {
  const wanted = arrays(Int8Array, step.wanted);
  const [inputs, inputWords] = [arrays(BigInt64Array, data), arrays(Int32Array, data)];
  const [results, resultWords] = [arrays(BigInt64Array, step.numbers), arrays(Int32Array, step.numbers)];
  const slots = Math.min(CACHE_SLOTS, 2 ** Math.ceil(Math.log2(results.length)));
  const filled = new Uint8Array(slots);
  // Each slot has the two words of an input, then those of its result.
  const cache = new Int32Array(slots * 4);
  return (rows) => {
    for (let row = 0; row < rows; row++) {
      if (wanted[row] === 0) continue;
      const low = inputWords[2 * row];
      const high = inputWords[2 * row + 1];
      const slot = low & (slots - 1);
      if (filled[slot] === 0 || cache[4 * slot] !== low || cache[4 * slot + 1] !== high) {
        results[row] = callee(inputs[row]) as bigint;
        filled[slot] = 1;
        cache[4 * slot] = low;
        cache[4 * slot + 1] = high;
        cache[4 * slot + 2] = resultWords[2 * row];
        cache[4 * slot + 3] = resultWords[2 * row + 1];
      }
      resultWords[2 * row] = cache[4 * slot + 2];
      resultWords[2 * row + 1] = cache[4 * slot + 3];
    }
  };
}
