import { gatherValues } from '../kernels/arrays.ts';
import { block, forEach, forRange, loop, returnWith, when } from '../kernels/control.ts';
import { arrayAt } from '../kernels/memory.ts';
import { routine } from '../kernels/routine.ts';
import { type Scalar, variable } from '../kernels/scalar.ts';
import type { Address } from './arena.ts';
import { BLOCK_ROWS } from './column.ts';
import { inArena, typeOf, zero } from './copy.ts';
import { checkedSize, type Entries, type Ranges } from './entries.ts';
import type { Scope } from './scope.ts';

/** A slot is a hash and then a code plus one, or zeros. The hash's top bits pick the first slot to try. */
const SLOT_BYTES = 8;
/** While a table fits the cache, it is faster with fewer collisions. */
const SPARSE_ENTRIES = 16_384;
const UNKNOWN = -1;

/** Strings are hashed and compared this many bytes at a time. */
const PART_BYTES = 16;

// The words of an interner's state: four random keys, so that no file can be made to collide; a part of ones and a part
// of zeros, from which masks are cut; and its count.
const KEY_WORDS = 4;
const ZEROS = 8;
const COUNT = 12;

/** Numbers byte strings in order of first sight, so that equal ones get one code. It keeps a copy of each. */
export class Interner {
  readonly #scratch: Scope;
  readonly #state: Int32Array;
  #offsets: Int32Array;
  #bytes: Uint8Array;
  #slots: Int32Array;
  /** The list that was last picked from, with the code of each entry that was picked. */
  #picked: { readonly given: Ranges; readonly ranges: Ranges; readonly codes: Int32Array; scope: Scope } | undefined;

  constructor(scratch: Scope) {
    this.#scratch = scratch;
    this.#state = scratch
      .array(Int32Array, COUNT + 1)
      .fill(0)
      .fill(-1, KEY_WORDS, ZEROS);
    for (let word = 0; word < KEY_WORDS; word++) this.#state[word] = Math.random() * 2 ** 32;
    this.#offsets = scratch.array(Int32Array, 17).fill(0);
    this.#bytes = scratch.array(Uint8Array, 256);
    this.#slots = this.#emptySlots();
  }

  get count(): number {
    return this.#state[COUNT];
  }

  /** Writes each row's code, and 0 for a null. `codes` is in the arena. The ranges of the rows present are trusted. */
  add(rows: Ranges, validity: Uint8Array | undefined, codes: Int32Array): void {
    this.#scratch.briefly((brief) => {
      this.#run(reachable(brief, rows), validity && inArena(brief, validity), codes);
    });
  }

  /**
   * The same for rows that pick entries of a list, of which only those picked are kept. A list is read until another is
   * given. `picks` may be `codes`.
   */
  addPicks(list: Ranges, picks: Int32Array, validity: Uint8Array | undefined, codes: Int32Array): void {
    if (this.#picked?.given !== list) {
      this.#picked?.scope.release();
      const scope = this.#scratch.child();
      const known = scope.array(Int32Array, list.starts.length).fill(UNKNOWN);
      this.#picked = { given: list, ranges: reachable(scope, list), codes: known, scope };
    }
    const { ranges, codes: known } = this.#picked;
    this.#scratch.briefly((brief) => {
      this.#run(ranges, validity && inArena(brief, validity), codes, inArena(brief, picks), known.byteOffset);
    });
  }

  /** The distinct strings, by code, in the arena. Nothing can be added afterwards. */
  finish(): Entries {
    this.#scratch.free(this.#slots.byteOffset);
    this.#picked?.scope.release();
    const { count } = this;
    return { offsets: this.#offsets.subarray(0, count + 1), bytes: this.#bytes.subarray(0, this.#offsets[count]) };
  }

  #run(ranges: Ranges, validity: Uint8Array | undefined, codes: Int32Array, picks?: Int32Array, known = 0): void {
    const run = intern(this.#scratch.arena, picks !== undefined);
    for (let row = 0; row < codes.length; ) {
      const end = Math.min(codes.length, row + BLOCK_ROWS);
      row = run({
        from: row,
        to: end,
        base: ranges.bytes.byteOffset,
        starts: ranges.starts.byteOffset,
        ends: ranges.ends.byteOffset,
        validity: validity?.byteOffset ?? 0,
        picks: picks?.byteOffset ?? 0,
        known,
        codes: codes.byteOffset,
        state: this.#state.byteOffset,
        ...tableOf(this.#slots),
        offsets: this.#offsets.byteOffset,
        mostEntries: this.#offsets.length - 1,
        bytes: this.#bytes.byteOffset,
        mostBytes: this.#bytes.length,
      });
      const entry = picks ? picks[row] : row;
      if (row < end) this.#makeRoom((ranges.ends[entry] - ranges.starts[entry]) >>> 0);
    }
  }

  /** For one more string of this length. */
  #makeRoom(length: number): void {
    const needed = this.#offsets[this.count] + length;
    if (needed > this.#bytes.length) {
      this.#bytes = this.#grown(this.#bytes, Math.min(2 ** 31 - 1, Math.ceil(checkedSize(needed) * 1.5)));
    }
    if (this.count < this.#offsets.length - 1) return;
    this.#offsets = this.#grown(this.#offsets, 2 * this.count + 1);
    const old = this.#slots;
    this.#slots = this.#emptySlots();
    const run = rehash(this.#scratch.arena);
    for (let slot = 0, total = old.length / 2; slot < total; slot += BLOCK_ROWS) {
      const count = Math.min(BLOCK_ROWS, total - slot);
      run({ old: old.byteOffset + slot * SLOT_BYTES, count, ...tableOf(this.#slots) });
    }
    this.#scratch.free(old.byteOffset);
  }

  #grown<View extends Int32Array | Uint8Array>(array: View, length: number): View {
    const grown = this.#scratch.array(typeOf(array), length);
    grown.set(array);
    this.#scratch.free(array.byteOffset);
    return grown;
  }

  #emptySlots(): Int32Array {
    const entries = this.#offsets.length - 1;
    const slots = entries * (entries <= SPARSE_ENTRIES ? 4 : 2);
    return zero(this.#scratch.arena, this.#scratch.array(Int32Array, 2 * slots));
  }
}

function reachable(scope: Scope, { bytes, starts, ends }: Ranges): Ranges {
  return { bytes: inArena(scope, bytes), starts: inArena(scope, starts), ends: inArena(scope, ends) };
}

function tableOf(slots: Int32Array): { slots: Address; slotShift: number } {
  return { slots: slots.byteOffset, slotShift: Math.clz32(slots.length / 2) + 1 };
}

/** Replaces each code, in the arena, by the entry of `table` that it picks. An empty table leaves them. */
export function translate(scope: Scope, codes: Int32Array, table: Int32Array): void {
  if (table.length === 0) return;
  scope.briefly((scratch) => {
    const address = inArena(scratch, table).byteOffset;
    for (let row = 0; row < codes.length; row += BLOCK_ROWS) {
      const some = codes.subarray(row, row + BLOCK_ROWS);
      gatherValues(
        scope.arena,
        'i32',
      )({ from: address, rows: some.byteOffset, count: some.length, to: some.byteOffset });
    }
  });
}

const rehash = routine({
  name: 'rehashInterned',
  params: { old: 'i32', count: 'i32', slots: 'i32', slotShift: 'i32' },
  write({ old, count, slots, slotShift }) {
    const table = arrayAt('i64', slots);
    forEach(count, (index, { next }) => {
      const slot = arrayAt('i64', old).get(index);
      next(slot.isZero());
      const place = variable(slot.to('i32').shiftRight(slotShift));
      loop(({ leave }) => {
        leave(table.get(place).isZero());
        place.set(nextSlot(place, slotShift));
      });
      table.set(place, slot);
    });
  },
});

function nextSlot(place: Scalar, slotShift: Scalar): Scalar {
  return place.plus(1).shiftLeft(slotShift).shiftRight(slotShift);
}

const MULTIPLIER = 0x9e37_79b9_7f4a_7c15n;

/** Gives the row at which it stopped, which is short of `to` if there is no room for that row's string. */
const intern = routine({
  name: 'intern',
  params: {
    ...{ from: 'i32', to: 'i32', base: 'i32', starts: 'i32', ends: 'i32', validity: 'i32' },
    ...{ picks: 'i32', known: 'i32', codes: 'i32', state: 'i32', slots: 'i32', slotShift: 'i32' },
    ...{ offsets: 'i32', mostEntries: 'i32', bytes: 'i32', mostBytes: 'i32' },
  },
  result: 'i32',
  variants: [[false], [true]],
  write(params, isPicked: boolean) {
    const { from, to, base, validity, slotShift, bytes } = params;
    const [starts, ends, picks, known, codes, state, offsets] = (
      ['starts', 'ends', 'picks', 'known', 'codes', 'state', 'offsets'] as const
    ).map((name) => arrayAt('i32', params[name]));
    const slots = arrayAt('i64', params.slots);
    const keys = [0, 1].map((index) => arrayAt('i64', params.state).get(index));
    const zeros = state.addressOf(ZEROS);

    const wordsAt = (address: Scalar): Scalar[] => [0, 1].map((word) => arrayAt('i64', address).get(word));

    const codeOf = (row: Scalar, entry: Scalar): Scalar => {
      const start = starts.get(entry);
      const [text, length] = [base.plus(start), ends.get(entry).minus(start)];
      // Most strings have only a last part, which is cut to their length.
      const [mixed, lastPart] = [variable(length.to('i64', 'unsigned')), variable(0)];
      // The halves of each keyed word are multiplied, as in UMAC.
      const mix = (words: Scalar[]): void => {
        const keyed = words.map((word, index) => word.plus(keys[index]));
        const [a, b] = keyed.map((word) => word.and(0xffff_ffffn).times(word.shiftRight(32)));
        mixed.set(mixed.plus(a).plus(b).times(MULTIPLIER));
      };
      when(length.above(PART_BYTES), () => {
        lastPart.set(length.minus(1).and(-PART_BYTES));
        forRange(0, lastPart, PART_BYTES, (at) => {
          mix(wordsAt(text.plus(at)));
          mixed.set(mixed.xor(mixed.shiftRight(29)));
        });
      });
      const masks = wordsAt(zeros.minus(length.minus(lastPart)));
      const last = wordsAt(text.plus(lastPart));
      mix(last.map((word, index) => word.and(masks[index])));
      const hash = mixed.shiftRight(32).to('i32');

      const [code, place] = [variable(0), variable(hash.shiftRight(slotShift))];
      loop(({ leave: found }) => {
        const slot = slots.get(place);
        block((differs) => {
          differs(slot.to('i32').differs(hash));
          differs(slot.isZero());
          code.set(slot.shiftRight(32).to('i32').minus(1));
          const bounds = arrayAt('i64', offsets.addressOf(code)).get();
          differs(bounds.shiftRight(32).minus(bounds).to('i32').differs(length));
          const copy = bytes.plus(bounds.to('i32'));
          const [a, b] = wordsAt(copy.plus(lastPart)).map((word, index) => word.xor(last[index]).and(masks[index]));
          differs(a.or(b).differs(0));
          forRange(0, lastPart, PART_BYTES, (at) =>
            differs(arrayAt('u8', text).getVector(at).bitwise('xor', arrayAt('u8', copy).getVector(at)).anyTrue()),
          );
          found();
        });
        when(slot.isZero(), () => {
          code.set(state.get(COUNT));
          const used = offsets.get(code);
          const isFull = code.equals(params.mostEntries).or(length.above(params.mostBytes.minus(used), 'unsigned'));
          when(isFull, () => returnWith(row));
          const copy = arrayAt('u8', bytes.plus(used));
          forRange(0, length, PART_BYTES, (at) => copy.setVector(at, arrayAt('u8', text).getVector(at)));
          offsets.set(code, used.plus(length), 1);
          state.set(COUNT, code.plus(1));
          slots.set(place, code.plus(1).to('i64').shiftLeft(32).or(hash.to('i64', 'unsigned')));
          found();
        });
        place.set(nextSlot(place, slotShift));
      });
      return code;
    };

    forRange(from, to, 1, (row, { next }) => {
      when(validity, () =>
        when(arrayAt('u8', validity).get(row).isZero(), () => {
          codes.set(row, 0);
          next();
        }),
      );
      if (!isPicked) return codes.set(row, codeOf(row, row));
      const entry = picks.get(row);
      const code = variable(known.get(entry));
      when(code.equals(UNKNOWN), () => {
        code.set(codeOf(row, entry));
        known.set(entry, code);
      });
      codes.set(row, code);
    });
    return to;
  },
});
