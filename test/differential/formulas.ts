import type { DataType } from '../../engine/types/data-type.ts';
import type { Dice } from '../support/dice.ts';
import { adaptingLiteral, literalOf, nullOf, valueNear } from './literals.ts';
import { choiceRules } from './rules/choices.ts';
import { conditionRules } from './rules/conditions.ts';
import { inexactRules, numberRules } from './rules/numbers.ts';
import type { Picker, Rules } from './rules/picker.ts';
import { textRules } from './rules/text.ts';
import { timeRules } from './rules/times.ts';
import { type Kind, randomKind, randomType } from './tables.ts';
import type { Term } from './term.ts';

const FAMILIES: readonly Rules[] = [conditionRules, numberRules, textRules, timeRules];

/** Makes random formulas over some leaves: a step's columns, or its aggregates. */
export class Formulas {
  readonly #leaves: readonly Term[];
  readonly #params: Record<string, unknown>;

  /** Some literals become params, which are added to `params`. */
  constructor(leaves: readonly Term[], params: Record<string, unknown>) {
    this.#leaves = leaves;
    this.#params = params;
  }

  /** The kind of one of the leaves, or now and then any kind. */
  someKind(dice: Dice): Kind {
    const [leaf] = dice.shuffle(this.#leaves, (each) => each.formula);
    return leaf && dice.chance(0.88) ? leaf.type.kind : randomKind(dice);
  }

  /** A formula for a result column, which may be inexact. The shrinker may put any of its parts in its place. */
  result(dice: Dice): Term {
    const parts: Term[] = [];
    const depth = dice.pick([1, 1, 2, 2, 3]);
    const whole = dice.chance(0.06)
      ? dice.pick(inexactRules)(this.#picker(dice, depth, parts))
      : this.#apply(this.someKind(dice), dice, depth, parts);
    return parts.find((_, index) => dice.isCut(`part ${index}`)) ?? whole;
  }

  of(kind: Kind, dice: Dice, depth: number): Term {
    const leaf = this.#leaf(kind, dice.at('leaf'));
    if (depth === 0 || dice.isCut('leaf')) return leaf;
    const parts: Term[] = [];
    const whole = this.#apply(kind, dice, depth, parts);
    return parts.find((part, index) => part.type.kind === kind && dice.isCut(`part ${index}`)) ?? whole;
  }

  /** For rules that are not formulas themselves, such as aggregates. */
  picker(dice: Dice): Picker {
    return this.#picker(dice, 2, []);
  }

  #apply(kind: Kind, dice: Dice, depth: number, parts: Term[]): Term {
    const picker = this.#picker(dice, depth, parts);
    const rules = FAMILIES.flatMap((family) => family[kind] ?? []);
    return rules.length === 0 || dice.chance(0.18) ? dice.pick(choiceRules)(picker, kind) : dice.pick(rules)(picker);
  }

  #picker(dice: Dice, depth: number, parts: Term[]): Picker {
    let count = 0;
    const term = (...kinds: Kind[]): Term => {
      const own = dice.at(count++);
      const present = kinds.filter((kind) => this.#leaves.some((leaf) => leaf.type.kind === kind));
      const kind = own.pick(present.length > 0 ? present : kinds);
      parts.push(this.of(kind, own, kind === 'bool' || own.chance(0.5) ? depth - 1 : 0));
      return parts[parts.length - 1];
    };
    return {
      dice,
      term,
      any: () => term(this.someKind(dice.at(count++))),
      near: (like) => this.#constant(like, dice.at(count++), like.column !== undefined),
    };
  }

  #leaf(kind: Kind, dice: Dice): Term {
    const fitting = this.#leaves.filter((leaf) => leaf.type.kind === kind);
    const [leaf] = dice.shuffle(fitting, (each) => each.formula);
    if (leaf && dice.chance(0.9)) return leaf;
    const type: DataType = randomType(kind, dice);
    return dice.chance(0.05) ? nullOf(type) : this.#constant({ type }, dice, false);
  }

  #constant(like: Pick<Term, 'type' | 'column'>, dice: Dice, adapts: boolean): Term {
    const literal = (adapts ? adaptingLiteral : literalOf)(like.type, valueNear(like, dice));
    // A whole number in a param is an int64, however it was meant.
    if (literal.constant === undefined || Number.isInteger(literal.constant) || !dice.chance(0.25)) return literal;
    const name = `p${Object.keys(this.#params).length}`;
    this.#params[name] = literal.constant;
    return { ...literal, formula: `$${name}` };
  }
}
