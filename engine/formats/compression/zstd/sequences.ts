import type { Arena } from '../../../columns/arena.ts';
import type { Scope } from '../../../columns/scope.ts';
import { block, loop, returnWith, when } from '../../../kernels/control.ts';
import { arrayAt, type Element } from '../../../kernels/memory.ts';
import { routine } from '../../../kernels/routine.ts';
import { choose, type Scalar, scalar, type Variable, variable } from '../../../kernels/scalar.ts';
import { times } from '../../../kernels/wat.ts';
import { damaged } from '../../input/faults.ts';
import { copyLiterals, copyMatch } from '../copies.ts';
import { BackwardBits, bitLengthOf, type Fields, OVERRUN } from './bits.ts';
import { type Alphabet, fillStates, RARE, readCounts, STATE } from './states.ts';

const run = (length: number, value: number): number[] => times(length, () => value);
const WIDE_BITS = times(10, (n) => 7 + n);

/** A sequence's count of literals, its match's offset, and its match's length, with the counts that need no table. */
const PARTS: readonly (Alphabet & { readonly usualCounts: readonly number[] })[] = [
  {
    least: 0,
    extraBits: [...run(16, 0), 1, 1, 1, 1, 2, 2, 3, 3, 4, 6, ...WIDE_BITS],
    mostBits: 9,
    usualCounts: [4, 3, ...run(11, 2), 1, 1, 1, ...run(9, 2), 3, 2, ...run(5, 1), ...run(4, RARE)],
  },
  {
    least: 1,
    extraBits: times(32, Number),
    mostBits: 8,
    usualCounts: [...run(6, 1), 2, 2, 2, ...run(15, 1), ...run(5, RARE)],
  },
  {
    least: 3,
    extraBits: [...run(32, 0), 1, 1, 1, 1, 2, 2, 3, 3, 4, 4, 5, ...WIDE_BITS],
    mostBits: 9,
    usualCounts: [1, 4, 3, ...run(6, 2), ...run(37, 1), ...run(7, RARE)],
  },
];

/** Where a part's table comes from. The fourth way is to keep that of an earlier block. */
const [USUAL, ONE_CODE, DESCRIBED] = [0, 1, 2];
const TABLE_BYTES = 512 * STATE.BYTES;
const NO_TABLE = -1;
/** Offsets up to this name one of the latest distances. */
const RECENT = 3;

/** What turns one frame's literals into its content, by repeating earlier bytes between them. */
export class Sequences {
  readonly #arena: Arena;
  readonly #output: Uint8Array;
  readonly #tables: Int32Array;
  /** What blocks hand on: the latest distances, then the bits of a first state in each table. */
  readonly #carried: Int32Array;

  constructor(output: Uint8Array, scope: Scope) {
    this.#arena = scope.arena;
    this.#output = output;
    this.#tables = scope.array(Int32Array, (PARTS.length * TABLE_BYTES) / 4);
    this.#carried = scope.array(Int32Array, RECENT + PARTS.length);
    this.#carried.set([1, 4, 8, ...run(PARTS.length, NO_TABLE)]);
  }

  /** Writes a block at `start`, and gives the position after its last byte. */
  execute(fields: Fields, literals: Uint8Array, start: number): number {
    const first = fields.take(8);
    const count = first < 128 ? first : first < 255 ? (first - 128) * 256 + fields.take(8) : 0x7f00 + fields.take(16);
    if (count > 0) this.#readTables(fields);
    const stream = fields.takeBytes();
    const end = executeSequences(this.#arena)({
      count,
      source: stream.byteOffset,
      bitLength: count > 0 ? bitLengthOf(stream) : stream.length,
      tables: this.#tables.byteOffset,
      carried: this.#carried.byteOffset,
      literals: literals.byteOffset,
      literalCount: literals.length,
      target: this.#output.byteOffset,
      room: this.#output.length,
      start,
    });
    if (end < 0) throw damaged(OVERRUN);
    return end;
  }

  #readTables(fields: Fields): void {
    const modes = fields.take(8);
    for (const [n, part] of PARTS.entries()) {
      const counts = countsOf((modes >> (6 - 2 * n)) & 3, part, fields);
      if (counts) this.#carried[RECENT + n] = fillStates(this.#tables.subarray((n * TABLE_BYTES) / 4), counts, part);
      if (this.#carried[RECENT + n] === NO_TABLE) throw damaged('a ZSTD block lacks a table');
    }
  }
}

function countsOf(mode: number, part: (typeof PARTS)[number], fields: Fields): readonly number[] | undefined {
  if (mode === USUAL) return part.usualCounts;
  if (mode === DESCRIBED) return readCounts(fields, part);
  if (mode !== ONE_CODE) return undefined;
  const code = fields.take(8);
  if (code >= part.extraBits.length) throw damaged('a ZSTD block has an unknown code');
  return [...run(code, 0), 1];
}

/** One part's place in its table. */
function partOf(table: Scalar, first: Scalar, bits: BackwardBits): { value(): Scalar; advance(): void } {
  const addressOf = (state: Scalar): Scalar => table.plus(state.times(STATE.BYTES));
  const state = variable(addressOf(first));
  const read = (element: Element, at: number): Scalar => arrayAt(element, state.plus(at)).get();
  return {
    value: () => read('i32', STATE.VALUE).plus(bits.take(read('u8', STATE.EXTRA_BITS))),
    advance: () => state.set(addressOf(read('u16', STATE.NEXT).plus(bits.take(read('u8', STATE.NEXT_BITS))))),
  };
}

/** Puts the distance that an offset stands for at the front of the latest three. */
function noteDistance([latest, second, third]: readonly Variable[], offset: Scalar, literalCount: Scalar): void {
  const moveUp = (distance: Scalar): void => {
    second.set(latest);
    latest.set(distance);
  };
  const takeNew = (): void => {
    third.set(second);
    moveUp(offset.minus(RECENT));
  };
  when(offset.above(RECENT, 'unsigned'), takeNew, () => {
    // Right after a match, the latest distance would only have made that match longer.
    const choice = offset.plus(literalCount.isZero());
    when(choice.above(1), () => {
      const distance = choose(choice.equals(2), second, choose(choice.equals(3), third, latest.minus(1)));
      third.set(choose(choice.equals(2), third, second));
      moveUp(distance);
    });
  });
}

const executeSequences = routine({
  name: 'executeZstdSequences',
  params: {
    ...{ count: 'i32', source: 'i32', bitLength: 'i32', tables: 'i32', carried: 'i32' },
    ...{ literals: 'i32', literalCount: 'i32', target: 'i32', room: 'i32', start: 'i32' },
  },
  result: 'i32',
  write({ count, source, bitLength, tables, carried, literals, literalCount, target, room, start }) {
    const kept = arrayAt('i32', carried);
    const distances = times(RECENT, (n) => variable(kept.get(n)));
    const bits = new BackwardBits(source, bitLength);
    const written = variable(start);
    block((fail) => {
      const takeLiterals = (length: Scalar): void => {
        copyLiterals(target.plus(written), literals, length);
        written.advance(length);
        literals.advance(length);
      };
      when(count, () => {
        bits.refill();
        const [runs, offsets, lengths] = PARTS.map((_, n) =>
          partOf(tables.plus(n * TABLE_BYTES), bits.take(kept.get(RECENT + n)), bits),
        );
        loop(({ leave }) => {
          fail(bits.isOverrun);
          bits.refill();
          const [offset, length] = [offsets.value(), lengths.value()];
          bits.refill();
          const inserted = runs.value();
          noteDistance(distances, offset, inserted);
          literalCount.set(literalCount.minus(inserted));
          fail(literalCount.below(0));
          fail(inserted.plus(length).above(room.minus(written), 'unsigned'));
          takeLiterals(inserted);
          fail(distances[0].minus(1).atLeast(written, 'unsigned'));
          copyMatch(target.plus(written), distances[0], length);
          written.advance(length);
          count.advance(-1);
          leave(count.isZero());
          for (const part of [runs, lengths, offsets]) part.advance();
        });
      });
      fail(bits.left.or(literalCount.above(room.minus(written), 'unsigned')));
      takeLiterals(variable(literalCount));
      for (const [n, distance] of distances.entries()) kept.set(n, distance);
      returnWith(written);
    });
    return scalar('i32', -1);
  },
});
