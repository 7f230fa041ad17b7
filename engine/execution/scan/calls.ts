import type { Address, Arena } from '../../columns/arena.ts';
import { zero } from '../../columns/copy.ts';
import type { Scope } from '../../columns/scope.ts';
import { BodkinError, located } from '../../errors.ts';
import type { Registry } from '../../functions/registry.ts';
import type { CallStep } from '../../lowering/program.ts';
import { BATCH_CALLS, Batch } from './batch.ts';
import { firstPending, keepPending, listByFlag, listUnseen } from './call-routines.ts';
import { orderByPlaces } from './entry-order.ts';
import { Heap } from './heap.ts';
import type { Memo } from './memo.ts';
import { numberLoop } from './number-loops.ts';
import type { Arrays, Pools } from './pools.ts';

/** What the calls of a program have on the thread that runs it. */
export interface CallContext {
  readonly arena: Arena;
  readonly registry: Registry;
  readonly scratch: Scope;
  readonly arrays: Arrays;
  readonly pools: Pools;
  readonly memo: Memo;
  /** For the results that go in the memo. */
  heap(): Heap;
}

export type BlockCall = (rows: number) => void;

/** Gives the function that runs a call step over a block's rows. A step with a domain needs its `claimed` counter. */
export function prepareCall(step: CallStep, position: number, context: CallContext, claimed?: Int32Array): BlockCall {
  const overRows = claimed
    ? eachValue(step, context, claimed)
    : (numberLoop(step, context) ?? eachRow(step, position, context));
  return (rows) => {
    try {
      overRows(rows);
    } catch (error) {
      const tooLong = error instanceof RangeError && /string length/.test(error.message);
      const fault = tooLong ? new BodkinError('limit_exceeded', 'A text value has grown too long.') : error;
      throw located(fault, typeof step.callee === 'function' ? undefined : step.callee.place);
    }
  };
}

/** A guess at the bytes of a text result. */
const RESULT_BYTES = 16;

function eachRow(step: CallStep, position: number, context: CallContext): BlockCall {
  const { arena, arrays, scratch, memo } = context;
  const flags = arrays(Int8Array, step.wanted);
  const batch = new Batch(step, flags.length, context);
  const [list, listSet] = [scratch.array(Int32Array, batch.capacity).byteOffset, listByFlag(arena, 'set')];
  const byPlaces = orderByPlaces(step, position, context);
  let results: Scope | undefined;
  return (rows) => {
    results?.release();
    results = step.pool && scratch.child();
    const heap = results ? new Heap(results, rows * RESULT_BYTES) : context.heap();
    for (let first = 0; first < rows; first += BATCH_CALLS) {
      const count = Math.min(BATCH_CALLS, rows - first);
      const wanted = listSet({ flags: flags.byteOffset, first, count, list });
      const left = byPlaces ? byPlaces(list, wanted, (wanted / count) * rows * memo.blocksLeft) : wanted;
      batch.compute({ list, count: left, ascends: true }, heap);
    }
  };
}

/** Entries that are read in order cost about this many times less than those that are picked out. */
const IN_ORDER_GAIN = 3;

/** Filling stops for this block after so many calls of TypeScript, which take long enough to hold up a cancel. */
const MOST_DEFERRED = 16 * BATCH_CALLS;

/**
 * Computes each value of the domain once, for kernels to look up. That is when a row first needs it; or, where rows
 * will need a good share of them, all in order, on every thread that comes by.
 */
function eachValue(step: CallStep, context: CallContext, claimed: Int32Array): BlockCall {
  const { arena, arrays, scratch, pools, memo } = context;
  const size = step.domain as number;
  const places = arrays(Int32Array, step.wanted);
  const outcomes = arrays(Int8Array, step.outcomes).byteOffset;
  const batch = new Batch(step, size, context);
  const list = scratch.array(Int32Array, Math.min(places.length, size + 1)).byteOffset;
  const inOrder = scratch.array(Int32Array, batch.capacity).byteOffset;
  const seen = zero(arena, scratch.array(Uint8Array, size + 1));
  seen[size] = 1;
  // A value that no row has must neither raise an error nor fill the memory.
  const mayFill = step.routine !== undefined && (step.neverFails || !step.pool || step.routine.growsLittle);
  let known = 0;

  const pendingOf = (count: number): number => keepPending(arena)({ list, count, outcomes });
  const argumentsAreKnown = (): boolean =>
    step.args.every((arg) => !('pool' in arg && arg.pool) || pools.isComplete(arg.pool));
  const fill = (): void => {
    for (let deferred = 0; deferred < MOST_DEFERRED && claimed[0] < size; ) {
      const first = Atomics.add(claimed, 0, BATCH_CALLS);
      const count = Math.max(0, Math.min(BATCH_CALLS, size - first));
      const pending = listByFlag(arena, 'zero')({ flags: outcomes, first, count, list: inOrder });
      deferred += batch.compute({ list: inOrder, count: pending, ascends: true }, context.heap(), step.neverFails);
    }
  };
  const computeListed = (address: Address, count: number): void => {
    for (let done = 0; done < count; done += BATCH_CALLS) {
      const some = address + done * Int32Array.BYTES_PER_ELEMENT;
      batch.compute({ list: some, count: Math.min(BATCH_CALLS, count - done), ascends: false }, context.heap());
    }
  };

  return (rows) => {
    if (known < size) known = firstPending(arena)({ outcomes, from: known, to: size });
    if (known === size) return;
    let count = pendingOf(listUnseen(arena)({ places: places.byteOffset, count: rows, seen: seen.byteOffset, list }));
    if (mayFill && claimed[0] < size && count * memo.blocksLeft * IN_ORDER_GAIN >= size && argumentsAreKnown()) {
      fill();
      count = pendingOf(count);
    }
    computeListed(list, count);
  };
}
