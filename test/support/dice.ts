/** The places at which a scenario can be made simpler, and those at which the shrinker has done so. */
export interface Cuts {
  readonly made: ReadonlySet<string>;
  readonly offered: string[];
}

function hashOf(text: string): number {
  let hash = 0x811c9dc5;
  for (let index = 0; index < text.length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  return scramble(hash);
}

function scramble(state: number): number {
  let bits = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
  bits = Math.imul(bits ^ (bits >>> 15), 0x735a2d97);
  return (bits ^ (bits >>> 15)) >>> 0;
}

/**
 * Random choices for one part of a scenario. They depend only on the part's path, which starts with the seed, so
 * cutting one part leaves the others as they were.
 */
export class Dice {
  readonly path: string;
  readonly #cuts: Cuts;
  #state: number;

  constructor(path: string, cuts: Cuts = { made: new Set(), offered: [] }) {
    this.path = path;
    this.#cuts = cuts;
    this.#state = hashOf(path);
  }

  at(label: string | number): Dice {
    return new Dice(`${this.path}/${label}`, this.#cuts);
  }

  /** Whether the shrinker wants the simpler alternative here. */
  isCut(label: string | number): boolean {
    const place = `${this.path}#${label}`;
    this.#cuts.offered.push(place);
    return this.#cuts.made.has(place);
  }

  /** From 0 up to 1. */
  fraction(): number {
    this.#state = (this.#state + 0x9e3779b9) | 0;
    return scramble(this.#state) / 2 ** 32;
  }

  chance(probability: number): boolean {
    return this.fraction() < probability;
  }

  /** Both ends included. */
  int(low: number, high: number): number {
    return low + Math.floor(this.fraction() * (high - low + 1));
  }

  bigint(low: bigint, high: bigint): bigint {
    let bits = 0n;
    for (let span = high - low; span > 0n; span >>= 24n) bits = (bits << 32n) | BigInt(this.int(0, 2 ** 32 - 1));
    return low + (bits % (high - low + 1n));
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.int(0, items.length - 1)];
  }

  /** A shuffle in which the others keep their order when an item is cut. */
  shuffle<Item>(items: readonly Item[], nameOf: (item: Item) => string): Item[] {
    const salt = this.int(0, 2 ** 30);
    return items.toSorted((a, b) => hashOf(`${salt}${nameOf(a)}`) - hashOf(`${salt}${nameOf(b)}`));
  }

  /** From `fewest` to `most` parts, each with dice of its own. */
  several<Item>(label: string, fewest: number, most: number, make: (dice: Dice, index: number) => Item): Item[] {
    const indexes = Array.from({ length: this.at(label).int(fewest, most) }, (_, index) => index);
    let spare = indexes.length - fewest;
    const kept = indexes.filter((index) => !(spare > 0 && this.isCut(`${label}${index}`) && spare--));
    return kept.map((index) => make(this.at(`${label}${index}`), index));
  }
}

/** Numbers from 0 up to 1, the same for the same seed. */
export function seeded(seed: number) {
  const dice = new Dice(`${seed}`);
  return () => dice.fraction();
}
