import type { Address, Arena } from '../../columns/arena.ts';
import { ROOM } from '../../kernels/value-routine.ts';

/** Memory whose pieces all end together. */
export interface Allocator {
  readonly arena: Arena;
  allocate(bytes: number): Address;
}

const FIRST_CHUNK_BYTES = 1024;
const LARGEST_CHUNK_BYTES = 1 << 18;

/** Room for the bytes of results, which grows by chunks, so that they never move. */
export class Heap {
  /** What a value routine writes through. */
  readonly room: Uint32Array;
  readonly #allocator: Allocator;
  #chunkBytes = FIRST_CHUNK_BYTES / 2;

  constructor(allocator: Allocator, expectedBytes = 0) {
    this.#allocator = allocator;
    const address = allocator.allocate(ROOM.words * Uint32Array.BYTES_PER_ELEMENT);
    this.room = allocator.arena.view(Uint32Array, address, ROOM.words).fill(0);
    this.grow(expectedBytes);
  }

  /** The bytes for lack of which a routine stopped. */
  get needed(): number {
    return this.room[ROOM.needed] + this.room[ROOM.needed + 1] * 2 ** 32;
  }

  /** Goes on in a chunk with room for at least so many bytes. */
  grow(bytes: number): void {
    this.#chunkBytes = Math.min(LARGEST_CHUNK_BYTES, 2 * this.#chunkBytes);
    const size = Math.max(bytes, this.#chunkBytes);
    this.room[ROOM.cursor] = this.#allocator.allocate(size);
    this.room[ROOM.end] = this.room[ROOM.cursor] + size;
  }

  store(bytes: Uint8Array): Address {
    if (bytes.length > this.room[ROOM.end] - this.room[ROOM.cursor]) this.grow(bytes.length);
    const address = this.room[ROOM.cursor];
    this.#allocator.arena.view(Uint8Array, address, bytes.length).set(bytes);
    this.room[ROOM.cursor] += bytes.length;
    return address;
  }
}
