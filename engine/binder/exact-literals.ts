import type { Expr, Literal } from '../plan/expression.ts';
import { FLOAT64 } from '../types/data-type.ts';
import { type Digits, powerOfTen, readDigits, writeDigits } from '../types/exact.ts';

interface Arithmetic {
  readonly float: (a: number, b: number) => number;
  readonly exact: (a: Digits, b: Digits) => Digits;
}

function adding(sign: 1 | -1): Arithmetic {
  return {
    float: (a, b) => a + sign * b,
    exact: (a, b) => {
      const scale = Math.max(a.scale, b.scale);
      const [left, right] = [a, b].map((digits) => digits.unscaled * powerOfTen(scale - digits.scale));
      return { unscaled: left + BigInt(sign) * right, scale };
    },
  };
}

const ARITHMETIC = new Map<string, Arithmetic>([
  ['add', adding(1)],
  ['subtract', adding(-1)],
  [
    'multiply',
    { float: (a, b) => a * b, exact: (a, b) => ({ unscaled: a.unscaled * b.unscaled, scale: a.scale + b.scale }) },
  ],
]);

const MINUS_ONE: Literal = { kind: 'literal', type: FLOAT64, value: -1, digits: '-1' };

/**
 * Works out `+ - *` between written numbers, and keeps the exact digits beside the float. So in `price * (1 - 0.2)` a
 * decimal price meets the literal 0.8, and stays exact. Gives undefined for any other call.
 */
export function exactLiteralOf(name: string, args: readonly Expr[]): Literal | undefined {
  if (name === 'negate' && args.length === 1 && args[0].type.kind === 'float') {
    return exactLiteralOf('multiply', [args[0], MINUS_ONE]);
  }
  const [a, b] = args;
  if (args.length !== 2 || a.kind !== 'literal' || b.kind !== 'literal' || !(a.digits ?? b.digits)) return undefined;
  const arithmetic = ARITHMETIC.get(name);
  const [left, right] = [a, b].map(({ type, value, digits }) =>
    readDigits(type.kind === 'int' ? String(value) : (digits ?? '')),
  );
  if (!arithmetic || !left || !right) return undefined;

  const { unscaled, scale } = arithmetic.exact(left, right);
  const value = arithmetic.float(Number(a.value), Number(b.value));
  return { kind: 'literal', type: FLOAT64, value, digits: writeDigits(unscaled, scale), param: a.param ?? b.param };
}
