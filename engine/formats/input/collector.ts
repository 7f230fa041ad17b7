import { bytesOf, copyInto, type NumberArray, typeOf } from '../../columns/copy.ts';
import { rangesOf } from '../../columns/entries.ts';
import { Interner } from '../../columns/interner.ts';
import type { Scope } from '../../columns/scope.ts';
import type { DataType, Value } from '../../types/data-type.ts';
import { lengthOf, sliceVector, type Vector, valuesOf } from './vector.ts';

/** Joins the parts of a column as they are decoded, so that each part's memory can be given up at once. */
export class Collector {
  readonly #type: DataType;
  readonly #rows: number;
  readonly #scratch: Scope;
  #filled = 0;
  #validity: Uint8Array | undefined;
  #numbers: NumberArray | undefined;
  #text: { readonly interner: Interner; readonly codes: Int32Array } | undefined;
  #values: Value[] | undefined;

  /** The parts must come to exactly `rows`. */
  constructor(type: DataType, rows: number, scratch: Scope) {
    this.#type = type;
    this.#rows = rows;
    this.#scratch = scratch;
  }

  add(part: Vector): void {
    const [from, to] = [this.#filled, this.#filled + lengthOf(part)];
    if (to > this.#rows) throw new Error('A column has more rows than it declares.');
    if (to === from) return;
    // Numbers are values from the first that passes 64 bits.
    if (part.form === 'values' || this.#values) {
      this.#values ??= valuesOf(this.#type, this.finish());
      for (const value of valuesOf(this.#type, part)) this.#values.push(value);
    } else if (part.form === 'numbers') {
      this.#numbers ??= this.#scratch.array(typeOf(part.numbers), this.#rows);
      copyInto(this.#scratch.arena, bytesOf(this.#numbers.subarray(from, to)), bytesOf(part.numbers));
    } else {
      this.#text ??= { interner: new Interner(this.#scratch), codes: this.#scratch.array(Int32Array, this.#rows) };
      const [{ interner }, codes] = [this.#text, this.#text.codes.subarray(from, to)];
      if (part.codes) interner.addPicks(part.ranges, part.codes, part.validity, codes);
      else interner.add(part.ranges, part.validity, codes);
    }
    if (part.validity) {
      this.#validity ??= this.#scratch.array(Uint8Array, this.#rows).fill(1);
      copyInto(this.#scratch.arena, this.#validity.subarray(from, to), part.validity);
    }
    this.#filled = to;
  }

  finish(): Vector {
    const validity = this.#validity;
    if (this.#values) return { form: 'values', values: this.#values };
    if (this.#numbers) return sliceVector({ form: 'numbers', numbers: this.#numbers, validity }, 0, this.#filled);
    if (!this.#text) return { form: 'values', values: [] };
    const distinct = this.#text.interner.finish();
    return { form: 'text', ranges: rangesOf(distinct), codes: this.#text.codes, validity, distinct };
  }
}
