import type { Dice } from '../../support/dice.ts';
import type { Kind } from '../tables.ts';
import type { Term } from '../term.ts';

/** Gives a rule its arguments. */
export interface Picker {
  readonly dice: Dice;
  /** A formula of one of these kinds. */
  term(...kinds: Kind[]): Term;
  any(): Term;
  /** A literal or param to compare with a term. */
  near(like: Term): Term;
}

/** Applies one operator or function, and says in SQL what that means. */
export type Rule = (pick: Picker) => Term;

/** By the kind of their result. */
export type Rules = Partial<Record<Kind, readonly Rule[]>>;

export const NUMBERS: readonly Kind[] = ['int', 'float', 'decimal'];
