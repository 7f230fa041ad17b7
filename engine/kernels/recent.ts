/** The values last asked for, up to a fixed number. */
export class Recent<Key, Value> {
  readonly #capacity: number;
  readonly #values = new Map<Key, Value>();

  constructor(capacity: number) {
    this.#capacity = capacity;
  }

  /** It does not count as asking. */
  find(key: Key): Value | undefined {
    return this.#values.get(key);
  }

  get(key: Key, create: () => Value): Value {
    const value = this.#values.get(key) ?? create();
    this.#values.delete(key);
    this.#values.set(key, value);
    if (this.#values.size > this.#capacity) this.#values.delete(this.#values.keys().next().value as Key);
    return value;
  }
}
