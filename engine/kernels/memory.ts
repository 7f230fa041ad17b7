import { LANE_BYTES, type Lane } from '../columns/lane.ts';
import { currentBody } from './emitting.ts';
import { type Amount, computed, Scalar, scalar } from './scalar.ts';
import { computedVector, scalarTypeOf, type Vector } from './vector.ts';
import { elementAddress, lanesPerVector, load, store, type Wat } from './wat.ts';

/** A lane, or a narrow one without its sign. */
export type Element = Lane | 'u8' | 'u16';

/**
 * An array in the arena, as a routine sees it. It need not be aligned. Only the arena's end is checked, so an index that
 * comes from a user's file must be checked first. `ahead` adds a constant, from 0, to an index at no cost.
 */
export class ArenaArray {
  readonly lane: Lane;
  readonly address: Scalar;
  readonly #sign: 's' | 'u';

  constructor(element: Element, address: Scalar) {
    this.lane = element.replace('u', 'i') as Lane;
    this.address = scalar('i32', address);
    this.#sign = element.startsWith('u') ? 'u' : 's';
  }

  get(index: Amount = 0, ahead = 0): Scalar {
    const type = scalarTypeOf(this.lane);
    const width = type === this.lane ? '' : `${this.lane.slice(1)}_${this.#sign}`;
    const [address, offset] = this.#place(index, ahead);
    return computed(type, [`${type}.load${width}`, `offset=${offset}`, address]);
  }

  /** Keeps the low bits of an integer that is wider than the lane. */
  set(index: Amount, value: Amount, ahead = 0): void {
    const type = scalarTypeOf(this.lane);
    const narrowed = value instanceof Scalar && value.type === 'i64' && type === 'i32' ? value.to(type) : value;
    const width = type === this.lane ? '' : this.lane.slice(1);
    const [address, offset] = this.#place(index, ahead);
    currentBody().emit([`${type}.store${width}`, `offset=${offset}`, address, scalar(type, narrowed).wat]);
  }

  /** The sixteen bytes that start at an element. */
  getVector(index: Amount = 0, ahead = 0): Vector {
    return computedVector(this.lane, load('v128', ...this.#place(index, ahead)));
  }

  setVector(index: Amount, vector: Vector, ahead = 0): void {
    const [address, offset] = this.#place(index, ahead);
    currentBody().emit(store('v128', address, vector.wat, offset));
  }

  addressOf(index: Amount): Scalar {
    return computed('i32', elementAddress(this.address.wat, this.lane, scalar('i32', index).wat));
  }

  #place(index: Amount, ahead: number): [address: Wat, offset: number] {
    const bytes = LANE_BYTES[this.lane];
    if (typeof index === 'number' && index >= 0) return [this.address.wat, (index + ahead) * bytes];
    return [this.addressOf(index).wat, ahead * bytes];
  }
}

/** A vector of the values at some addresses, which are the int32 lanes of `addresses` from `first` on. */
export function valuesAt(lane: Lane, addresses: readonly Vector[], first = 0): Vector {
  const bits = LANE_BYTES[lane] * 8;
  const addressOf = (index: number): Wat => addresses[(first + index) >> 2].at((first + index) & 3).wat;
  let values = computedVector(lane, [`v128.load${bits}_splat`, addressOf(0)]);
  for (let index = 1; index < lanesPerVector(lane); index++) {
    values = computedVector(lane, [`v128.load${bits}_lane`, index, addressOf(index), values.wat]);
  }
  return values;
}

export function arrayAt(element: Element, address: Scalar): ArenaArray {
  return new ArenaArray(element, address);
}

/** Other threads see the reads and writes before it happen before those after it. */
export function fence(): void {
  currentBody().emit(['atomic.fence']);
}
