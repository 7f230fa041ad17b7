import { currentBody } from './emitting.ts';
import type { Wat } from './wat.ts';

export type ScalarType = 'i32' | 'i64' | 'f32' | 'f64';

/** A JavaScript number stands for a constant of the type that it meets. */
export type Amount = Scalar | number | bigint;

export type Signedness = 'signed' | 'unsigned';

const BITS_TYPE: Readonly<Record<ScalarType, ScalarType>> = { i32: 'f32', i64: 'f64', f32: 'i32', f64: 'i64' };

/**
 * A number in a routine that is being written. Each method emits its instruction at once, so the code runs in the order
 * of the calls. Comparisons give an i32 of 0 or 1. Integers wrap, and are signed unless a name says otherwise.
 */
export class Scalar {
  readonly type: ScalarType;
  readonly wat: Wat;

  constructor(type: ScalarType, wat: Wat) {
    this.type = type;
    this.wat = wat;
  }

  get isFloat(): boolean {
    return this.type.startsWith('f');
  }

  /** Any instruction of this type that gives this type, such as `clz`, `rotl`, `sqrt` or `nearest`. */
  apply(instruction: string, ...others: Amount[]): Scalar {
    return computed(this.type, this.#instruction(instruction, others));
  }

  plus(other: Amount): Scalar {
    return this.apply('add', other);
  }

  minus(other: Amount): Scalar {
    return this.apply('sub', other);
  }

  times(other: Amount): Scalar {
    return this.apply('mul', other);
  }

  /** Truncates integers, and traps if `other` is 0. */
  over(other: Amount, sign?: Signedness): Scalar {
    return this.apply(this.#signed('div', sign), other);
  }

  remainder(other: Amount, sign?: Signedness): Scalar {
    return this.apply(this.#signed('rem', sign), other);
  }

  and(other: Amount): Scalar {
    return this.apply('and', other);
  }

  or(other: Amount): Scalar {
    return this.apply('or', other);
  }

  xor(other: Amount): Scalar {
    return this.apply('xor', other);
  }

  shiftLeft(bits: Amount): Scalar {
    return this.apply('shl', bits instanceof Scalar ? bits.to(this.type, 'unsigned') : bits);
  }

  /** Zeros come in, unless it is `signed`. */
  shiftRight(bits: Amount, sign: Signedness = 'unsigned'): Scalar {
    return this.apply(this.#signed('shr', sign), bits instanceof Scalar ? bits.to(this.type, 'unsigned') : bits);
  }

  isZero(): Scalar {
    return this.#test('eqz');
  }

  equals(other: Amount): Scalar {
    return this.#test('eq', other);
  }

  differs(other: Amount): Scalar {
    return this.#test('ne', other);
  }

  /** Addresses pass 2 ** 31, so compare them `unsigned`. */
  below(other: Amount, sign?: Signedness): Scalar {
    return this.#test(this.#signed('lt', sign), other);
  }

  atMost(other: Amount, sign?: Signedness): Scalar {
    return this.#test(this.#signed('le', sign), other);
  }

  above(other: Amount, sign?: Signedness): Scalar {
    return this.#test(this.#signed('gt', sign), other);
  }

  atLeast(other: Amount, sign?: Signedness): Scalar {
    return this.#test(this.#signed('ge', sign), other);
  }

  min(other: Amount, sign?: Signedness): Scalar {
    return this.isFloat ? this.apply('min', other) : choose(this.below(other, sign), this, other);
  }

  max(other: Amount, sign?: Signedness): Scalar {
    return this.isFloat ? this.apply('max', other) : choose(this.above(other, sign), this, other);
  }

  /** The same number in another type. An i64 wraps into an i32, and a float truncates and saturates. */
  to(type: ScalarType, sign?: Signedness): Scalar {
    if (type === this.type) return this;
    const suffix = sign === 'unsigned' ? '_u' : '_s';
    const convert = (verb: string, ending = ''): Scalar =>
      computed(type, [`${type}.${verb}_${this.type}${ending}`, this.wat]);
    if (type.startsWith('f')) {
      return this.isFloat ? convert(type === 'f64' ? 'promote' : 'demote') : convert('convert', suffix);
    }
    if (this.isFloat) return convert('trunc_sat', suffix);
    return type === 'i64' ? convert('extend', suffix) : convert('wrap');
  }

  /** A float's bits as an integer, or an integer's as a float. */
  reinterpret(): Scalar {
    const type = BITS_TYPE[this.type];
    return computed(type, [`${type}.reinterpret_${this.type}`, this.wat]);
  }

  #signed(instruction: string, sign: Signedness = 'signed'): string {
    return this.isFloat ? instruction : `${instruction}_${sign[0]}`;
  }

  #test(instruction: string, ...others: Amount[]): Scalar {
    return computed('i32', this.#instruction(instruction, others));
  }

  #instruction(name: string, others: readonly Amount[]): Wat {
    return [`${this.type}.${name}`, this.wat, ...others.map((other) => scalar(this.type, other).wat)];
  }
}

/** A scalar that changes. Each use reads its value at that point; `computed` or `variable` takes a copy. */
export class Variable extends Scalar {
  set(value: Amount): void {
    currentBody().assign(this.wat, scalar(this.type, value).wat);
  }

  advance(step: Amount = 1): void {
    this.set(this.plus(step));
  }
}

/** A number is an i32, and a bigint an i64. */
export function variable(initial: Amount): Variable {
  const { type, wat } = scalar(typeOf(initial), initial);
  return new Variable(type, currentBody().define(type, wat));
}

/** Evaluates an instruction here and now. */
export function computed(type: ScalarType, instruction: Wat): Scalar {
  return new Scalar(type, currentBody().define(type, instruction));
}

/** A constant of this type, or a scalar that must have it already. */
export function scalar(type: ScalarType, amount: Amount): Scalar {
  if (!(amount instanceof Scalar)) return new Scalar(type, [`${type}.const`, literalOf(type, amount)]);
  if (amount.type !== type) throw new TypeError(`An ${amount.type} stands where an ${type} is needed.`);
  return amount;
}

/** Both sides were computed. V8 may pick by a branch, so `blend` is faster where the condition is hard to predict. */
export function choose(condition: Scalar, ifTrue: Amount, ifFalse: Amount): Scalar {
  const type = typeOf(ifFalse instanceof Scalar ? ifFalse : ifTrue);
  return computed(type, ['select', scalar(type, ifTrue).wat, scalar(type, ifFalse).wat, scalar('i32', condition).wat]);
}

/** Picks between integers by arithmetic. The condition is 0 or 1. */
export function blend(condition: Scalar, ifTrue: Amount, ifFalse: Scalar): Scalar {
  return ifFalse.xor(ifFalse.xor(ifTrue).and(scalar(ifFalse.type, 0).minus(condition.to(ifFalse.type))));
}

function typeOf(amount: Amount): ScalarType {
  if (amount instanceof Scalar) return amount.type;
  return typeof amount === 'bigint' ? 'i64' : 'i32';
}

function literalOf(type: ScalarType, value: number | bigint): string {
  if (type.startsWith('i')) return String(BigInt.asIntN(type === 'i32' ? 32 : 64, BigInt(value)));
  return Object.is(value, -0) ? '-0' : String(value).replace('Infinity', 'inf').replace('NaN', 'nan');
}
