import type { Arena } from '../columns/arena.ts';
import { forRange, returnWith, when } from './control.ts';
import { arrayAt } from './memory.ts';
import { routine } from './routine.ts';
import { type Amount, type Scalar, scalar, type Variable, variable } from './scalar.ts';
import { type Span, spanAt, storeSpan } from './spans.ts';

/** What is known of a call's result. */
export const Outcome = { pending: 0, null: 1, present: 2, true: 3 } as const;

/** One call in a value routine. No argument is null. Each way to answer ends the call. */
export interface ValueCall {
  readonly argumentCount: Scalar;
  /** An argument that is a dictionary entry, such as text or a list. */
  bytes(argument: Amount): Span;
  /** A counted argument, as an int64. */
  integer(argument: Amount): Scalar;
  /** The same as an int32, held between 0 and the greatest. */
  count(argument: Amount): Scalar;
  /** Where to write a result of at most so many bytes. It comes before any other effect, since the call may start again. */
  reserve(bytes: Scalar): Variable;
  /** Answers with what was written up to the cursor that `reserve` gave. */
  giveWritten(): void;
  /** Answers with a part of an argument. */
  giveBytes(span: Span): void;
  giveNumber(number: Scalar): void;
  giveTruth(holds: Amount): void;
  giveNullIf(condition: Scalar): void;
  /** Leaves the call to the function's TypeScript, which has the rare cases and the errors. */
  deferIf(condition: Scalar): void;
}

/** A function of bytes and integers, in Wasm. This is plain data; `batchRunner` finds the code by its name. */
export interface ValueRoutine {
  readonly name: string;
  readonly mayGiveNull?: true;
  /** Its results lie between -1 and the length of a text. */
  readonly givesPosition?: true;
  /** It defers a call rather than give a result of more than a few times its text's length. */
  readonly growsLittle?: true;
  /** It tests the order of two texts, by `holdsInOrder` and its third argument. */
  readonly testsOrder?: true;
}

/** `orders` has a bit for each sign of `order` that makes it true: less, equal and greater, from the lowest. */
export function holdsInOrder(order: Scalar, orders: Scalar): Scalar {
  return orders.shiftRight(order.atLeast(0).plus(order.above(0))).and(1);
}

/** The words of `room`: the free bytes that results may take, and after a stop the int64 count of those needed. */
export const ROOM = { cursor: 0, end: 1, needed: 2, words: 4 } as const;

const PARAMS = {
  from: 'i32',
  to: 'i32',
  /** A cell for each call, of one argument after another. */
  args: 'i32',
  argumentBytes: 'i32',
  argumentCount: 'i32',
  /** A cell and an `Outcome` byte for each call. */
  results: 'i32',
  outcomes: 'i32',
  room: 'i32',
} as const;

/** Makes the calls of a batch. It answers `to`, or the call for whose result there was no room. */
export type BatchRunner = (batch: { readonly [Name in keyof typeof PARAMS]: number }) => number;

const RUNNERS = new Map<string, (arena: Arena) => BatchRunner>();

export function batchRunner({ name }: ValueRoutine, arena: Arena): BatchRunner {
  return (RUNNERS.get(name) as (arena: Arena) => BatchRunner)(arena);
}

const GREATEST_COUNT = 2 ** 31 - 1;

/** Defines a value routine, at a module's top level, by what it does for one call. */
export function valueRoutine(traits: ValueRoutine, write: (call: ValueCall) => void): ValueRoutine {
  const runner = routine({
    name: `call ${traits.name}`,
    params: PARAMS,
    result: 'i32',
    write({ from, to, args, argumentBytes, argumentCount, results, outcomes, room }) {
      const words = arrayAt('i32', room);
      const [free, end] = [variable(words.get(ROOM.cursor)), words.get(ROOM.end)];
      const cursor = variable(0);
      forRange(from, to, 1, (index, { next }) => {
        const cellsOf = (argument: Amount): Scalar => args.plus(argumentBytes.times(argument));
        const answer = (outcome: Amount): void => {
          arrayAt('u8', outcomes).set(index, outcome);
          next();
        };
        const call: ValueCall = {
          argumentCount,
          bytes: (argument) => spanAt(cellsOf(argument), index),
          integer: (argument) => arrayAt('i64', cellsOf(argument)).get(index),
          count: (argument) => call.integer(argument).max(0).min(GREATEST_COUNT).to('i32'),
          reserve: (bytes) => {
            const needed = bytes.to('i64');
            when(needed.above(end.minus(free).to('i64')), () => {
              arrayAt('i64', words.addressOf(ROOM.needed)).set(0, needed);
              returnWith(index);
            });
            cursor.set(free);
            return cursor;
          },
          giveWritten: () => {
            storeSpan(results, index, { start: free, end: cursor });
            free.set(cursor);
            answer(Outcome.present);
          },
          giveBytes: (span) => {
            storeSpan(results, index, span);
            answer(Outcome.present);
          },
          giveNumber: (number) => {
            arrayAt('i64', results).set(index, number.isFloat ? number.reinterpret() : number.to('i64'));
            answer(Outcome.present);
          },
          giveTruth: (holds) => answer(scalar('i32', holds).plus(Outcome.present)),
          giveNullIf: (condition) =>
            when(condition, () => {
              arrayAt('i64', results).set(index, 0);
              answer(Outcome.null);
            }),
          deferIf: (condition) => when(condition, () => answer(Outcome.pending)),
        };
        write(call);
      });
      words.set(ROOM.cursor, free);
      return to;
    },
  });
  RUNNERS.set(traits.name, runner);
  return traits;
}
