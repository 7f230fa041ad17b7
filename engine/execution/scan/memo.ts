import type { Address, Arena } from '../../columns/arena.ts';
import { zero } from '../../columns/copy.ts';
import type { Scope } from '../../columns/scope.ts';
import { bytesOf, type Operand } from '../../kernels/operand.ts';
import { CELL_BYTES } from '../../kernels/sink.ts';
import type { CallStep, Program } from '../../lowering/program.ts';
import type { Allocator } from './heap.ts';

// A memo's own words. One more follows for each step: the address of its tables, if it is a call that has any.
const BLOCKS_LEFT = 0;
const LAST_ALLOCATION = 1;
const IS_KEPT = 2;
const FIRST_CALL = 3;

/** An allocation starts with the address of the one before it. A call's tables start with `claimed`. */
const HEADER_BYTES = 16;

/** A call's results for each place of its domain, which any thread may add to. */
export interface MemoTables {
  /** Counts the places that threads have taken on to fill. */
  readonly claimed: Int32Array;
  readonly addresses: ReadonlyMap<Operand, Address>;
}

/** For a scan, the words of a memo for each program, with the count of blocks that it runs on. */
export function createMemos(programs: readonly Program[], blocks: readonly number[], scope: Scope): Address[] {
  const lengths = programs.map(({ steps }) => FIRST_CALL + steps.length);
  const words = scope
    .array(
      Uint32Array,
      lengths.reduce((sum, length) => sum + length, 0),
    )
    .fill(0);
  let next = 0;
  return lengths.map((length, program) => {
    const first = next;
    next += length;
    words[first + BLOCKS_LEFT] = blocks[program];
    return words.byteOffset + first * Uint32Array.BYTES_PER_ELEMENT;
  });
}

/**
 * What a program's calls have computed, for all the threads and time slices of a scan. It takes memory only from the
 * program's first block to its last.
 */
export class Memo implements Allocator {
  readonly arena: Arena;
  readonly #scope: Scope;
  readonly #words: Uint32Array;

  constructor({ steps }: Program, address: Address, scope: Scope) {
    this.arena = scope.arena;
    this.#scope = scope;
    this.#words = scope.arena.view(Uint32Array, address, FIRST_CALL + steps.length);
  }

  get blocksLeft(): number {
    return this.#words[BLOCKS_LEFT];
  }

  allocate(bytes: number): Address {
    const address = this.#scope.allocate(HEADER_BYTES + bytes);
    this.#linkAt(address)[0] = Atomics.exchange(this.#words, LAST_ALLOCATION, address);
    return address + HEADER_BYTES;
  }

  /** The tables of the step at a position in the program. */
  tablesOf(position: number, { outcomes, numbers }: CallStep): MemoTables {
    const outcomeBytes = Math.ceil(bytesOf(outcomes) / CELL_BYTES) * CELL_BYTES;
    const { claimed, address } = this.sharedBy(position, outcomeBytes, bytesOf(numbers));
    return {
      claimed,
      addresses: new Map([
        [outcomes, address],
        [numbers, address + outcomeBytes],
      ]),
    };
  }

  /** Whether any thread has asked for a step's memory. */
  has(position: number): boolean {
    return Atomics.load(this.#words, FIRST_CALL + position) !== 0;
  }

  /** A step's memory: bytes that start as zeros, and then others. */
  sharedBy(position: number, zeros: number, others = 0): Pick<MemoTables, 'claimed'> & { address: Address } {
    if (!this.has(position)) {
      const own = this.allocate(HEADER_BYTES + zeros + others);
      zero(this.arena, this.arena.view(Uint8Array, own, HEADER_BYTES + zeros));
      Atomics.compareExchange(this.#words, FIRST_CALL + position, 0, own);
    }
    const address = Atomics.load(this.#words, FIRST_CALL + position);
    this.arena.catchUp();
    return { claimed: this.arena.view(Int32Array, address, 1), address: address + HEADER_BYTES };
  }

  /** Leaves the memory to the job's scope, for what reads results after the scan. */
  keep(): void {
    Atomics.store(this.#words, IS_KEPT, 1);
  }

  /** After the last block, on whichever thread, the memory goes. */
  finishBlock(): void {
    if (Atomics.sub(this.#words, BLOCKS_LEFT, 1) !== 1 || this.#words[IS_KEPT]) return;
    for (let address = this.#words[LAST_ALLOCATION]; address !== 0; ) {
      const before = this.#linkAt(address)[0];
      this.#scope.free(address);
      address = before;
    }
    this.#words.fill(0);
  }

  #linkAt(address: Address): Uint32Array {
    return this.arena.view(Uint32Array, address, 1);
  }
}
