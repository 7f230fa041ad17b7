/** Values up to a total size, of which the least recently used leave first. */
export class SizedCache<Value> {
  readonly #entries = new Map<string, { readonly value: Value; readonly bytes: number }>();
  readonly #onLeave: ((value: Value) => void) | undefined;
  #budget: number;
  #bytes = 0;

  constructor(budget: number, onLeave?: (value: Value) => void) {
    this.#budget = budget;
    this.#onLeave = onLeave;
  }

  get budget(): number {
    return this.#budget;
  }

  get usedBytes(): number {
    return this.#bytes;
  }

  get(key: string): Value | undefined {
    const entry = this.#entries.get(key);
    if (!entry) return undefined;
    this.#entries.delete(key);
    this.#entries.set(key, entry);
    return entry.value;
  }

  /** The key's own size is added to `valueBytes`. A value that would not fit alone leaves at once. */
  set(key: string, value: Value, valueBytes: number): void {
    const bytes = valueBytes + 2 * key.length;
    this.delete(key);
    if (bytes > this.#budget) {
      this.#onLeave?.(value);
      return;
    }
    this.#entries.set(key, { value, bytes });
    this.#bytes += bytes;
    this.resize(this.#budget);
  }

  delete(key: string): void {
    const entry = this.#entries.get(key);
    if (!entry) return;
    this.#entries.delete(key);
    this.#bytes -= entry.bytes;
    this.#onLeave?.(entry.value);
  }

  /** Drops the entries that pass the test, or all. */
  clear(test: (value: Value, key: string) => boolean = () => true): void {
    for (const [key, { value }] of this.#entries) if (test(value, key)) this.delete(key);
  }

  resize(budget: number): void {
    this.#budget = budget;
    for (const oldest of this.#entries.keys()) {
      if (this.#bytes <= budget) break;
      this.delete(oldest);
    }
  }
}
