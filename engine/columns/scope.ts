import type { Address, Arena, ArrayType } from './arena.ts';

/** A lifetime for arena memory. `release` gives up all that was allocated in it, on any thread, or held by it. */
export class Scope {
  readonly arena: Arena;
  /** Names the scope to other threads, which may allocate in it but never release it. */
  readonly address: Address;
  #held: Address[] = [];
  #children: Set<Scope> | undefined;
  #parent: Scope | undefined;
  #released = false;

  constructor(arena: Arena, address: Address = arena.createOwner()) {
    this.arena = arena;
    this.address = address;
  }

  /** Memory of any content. */
  allocate(bytes: number): Address {
    if (this.#released) throw new Error('The scope was released.');
    return this.arena.allocate(bytes, this.address);
  }

  /** An array of any content. Its address is its `byteOffset`. */
  array<View>(type: ArrayType<View>, length: number): View {
    return this.arena.view(type, this.allocate(length * type.BYTES_PER_ELEMENT), length);
  }

  /** Gives up one of this scope's own allocations early. */
  free(address: Address): void {
    this.arena.disown(address);
  }

  /** Keeps other scopes' allocations alive, such as a column's `owners`. Only on the thread that made the scope. */
  hold(addresses: readonly Address[]): void {
    if (this.#released) throw new Error('The scope was released.');
    this.arena.retain(addresses);
    for (const address of addresses) this.#held.push(address);
  }

  /** A shorter lifetime, which ends with this one at the latest. */
  child(): Scope {
    const child = new Scope(this.arena, this.arena.createOwnerWithin(this.address));
    child.#parent = this;
    this.#children ??= new Set();
    this.#children.add(child);
    return child;
  }

  /** Does synchronous work with a shorter lifetime for its working memory. */
  briefly<Result>(work: (scratch: Scope) => Result): Result {
    const scratch = this.child();
    try {
      return work(scratch);
    } finally {
      scratch.release();
    }
  }

  release(): void {
    if (this.#released) return;
    this.#released = true;
    for (const child of this.#children ?? []) child.release();
    if (this.#parent && !this.#parent.#released) this.#parent.#children?.delete(this);
    if (this.#held.length > 0) this.arena.release(this.#held);
    this.arena.releaseOwned(this.address);
    this.#held = [];
  }
}
