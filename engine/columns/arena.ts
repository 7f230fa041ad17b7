import { BodkinError } from '../errors.ts';

/** A byte offset into an arena. 0 is no address. */
export type Address = number;

export interface ArrayType<View> {
  new (buffer: ArrayBufferLike, byteOffset: number, length: number): View;
  readonly BYTES_PER_ELEMENT: number;
}

const PAGE_BYTES = 65_536;
export const MAX_PAGES = 65_535;
const GROWTH_PAGES = 64;

/** Kernels take 16 rows at a time, so they may touch this much past the last row of an allocation. */
const OVERRUN_BYTES = 128;

// Memory is counted in units of 32 bytes. An allocation is named by the unit of its header, whose words are these.
const UNIT_BYTES = 32;
const UNIT_WORDS = 8;
const SIZE = 0;
const SIZE_BEFORE = 1;
const REFERENCES = 2;
const NEXT = 3;
const PREVIOUS = 4;
/** The owner whose budget it counts in, if any. That owner lasts as long, and has the units left in its `ROOM`. */
const ACCOUNT = 5;
const ROOM = 6;
/** Of an owner that was made within another. */
const PARENT = 7;

// Unit 0 holds the allocator's own words. The units after it head the free lists, one for each power of two.
const LOCK = 0;
const TOP = 1;
const LAST_SIZE = 2;
const USED = 3;
const CAPACITY = 4;
const FREE_LISTS = 28;
const FIRST_UNIT = 1 + FREE_LISTS;

/** Raised when an arena has no room, so that a caller can empty its caches and try again. */
export class ArenaFullError extends BodkinError {
  constructor() {
    super(
      'limit_exceeded',
      'The query needs more memory than the server allows. Filter or aggregate earlier, or raise --memory.',
    );
  }
}

/**
 * Shared Wasm memory with an allocator that every thread may call. Allocations are counted references, freed
 * explicitly, since garbage collection does not give shared memory back. Code allocates through a `Scope`.
 */
export class Arena {
  readonly memory: WebAssembly.Memory;
  /** Frees a little more at each step, when this thread finds no room. */
  reclaim: () => Iterator<void> = () => [].values();
  /** Copies other memory into a view of the arena. A platform may have a faster way. */
  copyIn = (target: Uint8Array, source: Uint8Array): void => target.set(source);
  #buffer: ArrayBufferLike;
  /** That of the buffer, which is slow to ask. */
  #byteLength: number;
  #words: Int32Array;
  /** Memory has a new buffer each time that it grows. */
  readonly #buffers = new WeakSet<ArrayBufferLike>();

  /** Joins an arena that another thread created. */
  constructor(memory: WebAssembly.Memory) {
    this.memory = memory;
    this.#buffer = memory.buffer;
    this.#byteLength = this.#buffer.byteLength;
    this.#words = new Int32Array(this.#buffer);
  }

  static create(capacityBytes: number): Arena {
    const maximum = Math.max(1, Math.min(MAX_PAGES, Math.floor(capacityBytes / PAGE_BYTES)));
    const arena = new Arena(new WebAssembly.Memory({ initial: 1, maximum, shared: true }));
    arena.#words[TOP] = FIRST_UNIT;
    arena.#words[CAPACITY] = (maximum * PAGE_BYTES) / UNIT_BYTES;
    return arena;
  }

  get capacityBytes(): number {
    return this.#words[CAPACITY] * UNIT_BYTES;
  }

  get usedBytes(): number {
    return this.#words[USED] * UNIT_BYTES;
  }

  /** A view of arena memory. It is shared, so copy it before giving it to `Response` or `crypto`. */
  view<View>(type: ArrayType<View>, address: Address, length: number): View {
    if (address + length * type.BYTES_PER_ELEMENT > this.#byteLength) this.catchUp();
    return new type(this.#buffer, address, length);
  }

  /** Whether a view is of this arena, so that its `byteOffset` is an address. */
  holds({ buffer }: ArrayBufferView): boolean {
    return buffer === this.#buffer || this.#buffers.has(buffer);
  }

  /** Makes growth by other threads visible to this thread's views and kernels. */
  catchUp(): void {
    if (this.#words[TOP] * UNIT_BYTES <= this.#byteLength) return;
    this.#grow(0);
  }

  /** Memory of any content, with one reference. `owner` lists it, for `releaseOwned`. */
  allocate(bytes: number, owner: Address): Address {
    for (let reclaiming: Iterator<void> | undefined; ; ) {
      try {
        return this.#locked(() => {
          const unit = this.#take(bytes, this.#get(unitOf(owner), ACCOUNT));
          this.#link(unitOf(owner), unit);
          return addressOf(unit);
        });
      } catch (error) {
        reclaiming ??= this.reclaim();
        if (!(error instanceof ArenaFullError) || reclaiming.next().done) throw error;
      }
    }
  }

  /** With a budget, no more than that is alive at once of what was allocated for this owner and those within it. */
  createOwner(budgetBytes?: number): Address {
    return this.#locked(() => {
      const unit = this.#take(0, 0);
      if (budgetBytes === undefined) return addressOf(unit);
      this.#set(unit, ACCOUNT, unit);
      this.#set(unit, ROOM, Math.min(this.#words[CAPACITY], budgetBytes / UNIT_BYTES));
      return addressOf(unit);
    });
  }

  /** An owner that shares another's budget, and is released before it. */
  createOwnerWithin(parent: Address): Address {
    return this.#locked(() => {
      const unit = this.#take(0, this.#get(unitOf(parent), ACCOUNT));
      this.#set(unit, PARENT, unitOf(parent));
      return addressOf(unit);
    });
  }

  /** Takes allocations out of their budget, as when a cache keeps them for everyone. */
  exempt(addresses: readonly Address[]): void {
    this.#locked(() => {
      for (const address of addresses) this.#refund(unitOf(address));
    });
  }

  /** The bytes that an allocation takes. */
  sizeOf(address: Address): number {
    this.catchUp();
    return this.#get(unitOf(address), SIZE) * UNIT_BYTES;
  }

  retain(addresses: readonly Address[]): void {
    this.#locked(() => {
      for (const address of addresses) this.#words[unitOf(address) * UNIT_WORDS + REFERENCES]++;
    });
  }

  /** Gives up references that `retain` took. */
  release(addresses: readonly Address[]): void {
    this.#locked(() => {
      for (const address of addresses) this.#dereference(unitOf(address));
    });
  }

  /** Gives up an owner's reference to one allocation. */
  disown(address: Address): void {
    this.#locked(() => {
      this.#unlink(unitOf(address));
      this.#dereference(unitOf(address));
    });
  }

  /** Gives up an owner's reference to everything that it lists, and the owner itself. */
  releaseOwned(owner: Address): void {
    this.#locked(() => {
      const head = unitOf(owner);
      for (let unit = this.#get(head, NEXT); unit; unit = this.#get(head, NEXT)) {
        this.#unlink(unit);
        this.#dereference(unit);
      }
      this.#dereference(head);
    });
  }

  /** Releases an owner whose thread died. Only that thread knew the owners within it, so the arena is searched. */
  releaseAbandoned(owner: Address): void {
    const children: Address[] = [];
    this.#locked(() => {
      for (let unit = FIRST_UNIT; unit < this.#words[TOP]; unit += this.#get(unit, SIZE)) {
        if (this.#get(unit, REFERENCES) > 0 && this.#get(unit, PARENT) === unitOf(owner))
          children.push(addressOf(unit));
      }
    });
    for (const child of children) this.releaseAbandoned(child);
    this.releaseOwned(owner);
  }

  /** Spins, because the lock is held for nanoseconds and the main thread must not sleep. */
  #locked<Result>(action: () => Result): Result {
    while (Atomics.compareExchange(this.#words, LOCK, 0, 1) !== 0);
    try {
      this.catchUp();
      return action();
    } finally {
      Atomics.store(this.#words, LOCK, 0);
    }
  }

  #grow(pages: number): void {
    this.memory.grow(pages);
    this.#buffers.add(this.#buffer);
    this.#buffer = this.memory.buffer;
    this.#byteLength = this.#buffer.byteLength;
    this.#words = new Int32Array(this.#buffer);
  }

  #take(bytes: number, account: number): number {
    const size = 1 + Math.ceil((bytes + OVERRUN_BYTES) / UNIT_BYTES);
    if (account && size > this.#get(account, ROOM)) throw overBudget();
    if (size > this.#words[CAPACITY]) throw new ArenaFullError();
    const unit = this.#takeFree(size) || this.#takeTop(size);
    this.#set(unit, REFERENCES, 1);
    this.#set(unit, NEXT, 0);
    this.#set(unit, PREVIOUS, 0);
    this.#set(unit, ACCOUNT, account);
    this.#set(unit, PARENT, 0);
    this.#words[USED] += size;
    if (account) {
      this.#words[account * UNIT_WORDS + ROOM] -= size;
      this.#words[account * UNIT_WORDS + REFERENCES]++;
    }
    return unit;
  }

  #refund(unit: number): void {
    const account = this.#get(unit, ACCOUNT);
    if (account === 0 || account === unit) return;
    this.#set(unit, ACCOUNT, 0);
    this.#words[account * UNIT_WORDS + ROOM] += this.#get(unit, SIZE);
    this.#dereference(account);
  }

  #takeFree(size: number): number {
    for (let list = freeListOf(size); list <= FREE_LISTS; list++) {
      for (let unit = this.#get(list, NEXT); unit; unit = this.#get(unit, NEXT)) {
        const spare = this.#get(unit, SIZE) - size;
        if (spare < 0) continue;
        this.#unlink(unit);
        if (spare > 0) {
          this.#resize(unit, size);
          this.#addFree(unit + size, spare);
        }
        return unit;
      }
    }
    return 0;
  }

  #takeTop(size: number): number {
    const unit = this.#words[TOP];
    if (unit + size > this.#words[CAPACITY]) throw new ArenaFullError();
    const end = (unit + size) * UNIT_BYTES;
    if (end > this.#byteLength) this.#grow(0);
    if (end > this.#byteLength) {
      const pages = Math.ceil((end - this.#byteLength) / PAGE_BYTES) + GROWTH_PAGES;
      this.#grow(Math.min(pages, (this.capacityBytes - this.#byteLength) / PAGE_BYTES));
    }
    this.#set(unit, SIZE, size);
    this.#set(unit, SIZE_BEFORE, this.#words[LAST_SIZE]);
    this.#words[TOP] = unit + size;
    this.#words[LAST_SIZE] = size;
    return unit;
  }

  /** Drops a reference. The last one frees the allocation and joins it to its free neighbours. */
  #dereference(unit: number): void {
    if (this.#get(unit, REFERENCES) === 1) this.#refund(unit);
    if (--this.#words[unit * UNIT_WORDS + REFERENCES] > 0) return;
    let start = unit;
    let end = unit + this.#get(unit, SIZE);
    this.#words[USED] -= end - start;
    const before = unit - this.#get(unit, SIZE_BEFORE);
    if (before < unit && this.#get(before, REFERENCES) === 0) {
      this.#unlink(before);
      start = before;
    }
    if (end === this.#words[TOP]) {
      this.#words[TOP] = start;
      this.#words[LAST_SIZE] = this.#get(start, SIZE_BEFORE);
      return;
    }
    if (this.#get(end, REFERENCES) === 0) {
      this.#unlink(end);
      end += this.#get(end, SIZE);
    }
    this.#addFree(start, end - start);
  }

  #addFree(unit: number, size: number): void {
    this.#resize(unit, size);
    this.#set(unit, REFERENCES, 0);
    this.#link(freeListOf(size), unit);
  }

  /** Only for an allocation that is not the last one, as no free one is. */
  #resize(unit: number, size: number): void {
    this.#set(unit, SIZE, size);
    this.#set(unit + size, SIZE_BEFORE, size);
  }

  #link(head: number, unit: number): void {
    const next = this.#get(head, NEXT);
    this.#set(unit, NEXT, next);
    this.#set(unit, PREVIOUS, head);
    this.#set(head, NEXT, unit);
    if (next) this.#set(next, PREVIOUS, unit);
  }

  #unlink(unit: number): void {
    const next = this.#get(unit, NEXT);
    const previous = this.#get(unit, PREVIOUS);
    this.#set(previous, NEXT, next);
    if (next) this.#set(next, PREVIOUS, previous);
  }

  #get(unit: number, word: number): number {
    return this.#words[unit * UNIT_WORDS + word];
  }

  #set(unit: number, word: number, value: number): void {
    this.#words[unit * UNIT_WORDS + word] = value;
  }
}

function unitOf(address: Address): number {
  return address / UNIT_BYTES - 1;
}

function addressOf(unit: number): Address {
  return (unit + 1) * UNIT_BYTES;
}

function overBudget(): BodkinError {
  return new BodkinError(
    'limit_exceeded',
    'The query needs more memory than one may have. Filter or aggregate earlier, or raise --memory or --query-memory.',
  );
}

function freeListOf(size: number): number {
  return 32 - Math.clz32(size);
}
