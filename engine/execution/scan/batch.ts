import type { Address } from '../../columns/arena.ts';
import { codecOf } from '../../columns/codec.ts';
import { EntriesBuilder } from '../../columns/entries.ts';
import type { ValueReader } from '../../columns/read.ts';
import { checkTextBytes, checkTextLength, LONGEST_TEXT } from '../../functions/text/limit.ts';
import { gatherValues } from '../../kernels/arrays.ts';
import { CELL_BYTES } from '../../kernels/sink.ts';
import { batchRunner, Outcome, type ValueRoutine } from '../../kernels/value-routine.ts';
import type { Argument, CallStep } from '../../lowering/program.ts';
import type { Value } from '../../types/data-type.ts';
import { domainCells, firstPending, publish, publishRun } from './call-routines.ts';
import type { CallContext } from './calls.ts';
import type { Heap } from './heap.ts';
import { readSpans } from './pools.ts';
import { scriptOf } from './script-call.ts';

/** The cells of so many calls stay in the fastest cache. */
export const BATCH_CALLS = 1024;

/** Results of TypeScript move from its heap, where running out would end the process, once they take this much. */
const HELD_BYTES = 1 << 16;

/** The places of a batch, as int32s. None comes twice. */
interface Places {
  readonly list: Address;
  readonly count: number;
  readonly ascends: boolean;
}

/** Writes one argument's cell for each listed place. */
type ArgumentLoader = (list: Address, count: number) => void;

/** Makes a step's calls for a list of places at a time: by its routine, and by TypeScript where that has no answer. */
export class Batch {
  readonly capacity: number;
  readonly #step: CallStep;
  readonly #context: CallContext;
  readonly #results: Uint32Array;
  readonly #outcomes: Uint8Array;
  readonly #args: Address;
  readonly #loaders: readonly ArgumentLoader[];
  #script: ValueReader | undefined;

  constructor(step: CallStep, places: number, context: CallContext) {
    this.capacity = Math.min(BATCH_CALLS, places);
    this.#step = step;
    this.#context = context;
    this.#results = context.scratch.array(Uint32Array, 2 * this.capacity);
    this.#outcomes = context.scratch.array(Uint8Array, this.capacity);
    const args = step.routine ? step.args : [];
    this.#args = context.scratch.allocate(args.length * this.capacity * CELL_BYTES);
    this.#loaders = args.map((arg, n) => this.#loaderOf(arg, this.#args + n * this.capacity * CELL_BYTES));
  }

  /** Gives how many calls went to TypeScript. Unless it `runsScript`, those stay pending. */
  compute({ list, count, ascends }: Places, heap: Heap, runsScript = true): number {
    if (count === 0) return 0;
    const { routine, lane, numbers, outcomes } = this.#step;
    const { arena, arrays } = this.#context;
    const [places, known] = [arena.view(Int32Array, list, count), this.#outcomes.byteOffset];
    if (routine) this.#runRoutine(routine, list, count, heap);
    else this.#outcomes.fill(Outcome.pending, 0, count);
    const deferred = firstPending(arena)({ outcomes: known, from: 0, to: count });
    const scripted = runsScript && deferred < count ? this.#runScript(places, deferred, heap) : 0;
    const batch = {
      list,
      first: places[0],
      count,
      results: this.#results.byteOffset,
      known,
      numbers: arrays(Uint8Array, numbers).byteOffset,
      outcomes: arrays(Uint8Array, outcomes).byteOffset,
    };
    const isRun = ascends && deferred === count && places[count - 1] - places[0] < count;
    (isRun ? publishRun : publish)(arena, lane)(batch);
    return scripted;
  }

  #loaderOf(arg: Argument, cells: Address): ArgumentLoader {
    const { arena, arrays, pools } = this.#context;
    if (arg.kind === 'constant') {
      const { type, value } = arg;
      const cell = typeof value === 'bigint' ? value : new BigInt64Array(pools.spanOf(type, value).buffer)[0];
      arena.view(BigInt64Array, cells, this.capacity).fill(cell);
      return () => undefined;
    }
    const parts = arg.pool && pools.partsOf(arg.pool);
    const lane = parts ? 'i32' : 'i64';
    // Codes wait in the results' cells, which are free until the routine runs.
    const numbers = parts ? this.#results.byteOffset : cells;
    if (parts && arg.kind === 'domain' && arg.low === 0n && arg.size === this.#step.domain) {
      return (list, count) => readSpans(arena, parts, list, count, cells);
    }
    return (list, count) => {
      if (arg.kind === 'array') {
        gatherValues(arena, lane)({ from: arrays(Uint8Array, arg.data).byteOffset, rows: list, count, to: numbers });
      } else {
        domainCells(arena, lane)({ ...arg, list, count, cells: numbers });
      }
      if (parts) readSpans(arena, parts, numbers, count, cells);
    };
  }

  #runRoutine(routine: ValueRoutine, list: Address, count: number, heap: Heap): void {
    for (const load of this.#loaders) load(list, count);
    const runner = batchRunner(routine, this.#context.arena);
    const run = (from: number, to: number): number =>
      runner({
        from,
        to,
        args: this.#args,
        argumentBytes: this.capacity * CELL_BYTES,
        argumentCount: this.#loaders.length,
        results: this.#results.byteOffset,
        outcomes: this.#outcomes.byteOffset,
        room: heap.room.byteOffset,
      });
    for (let call = run(0, count); call < count; call = run(call, count)) {
      // The limit counts characters, so a result near it is made alone and then measured.
      const mayBeTooLong = heap.needed > LONGEST_TEXT && !this.#step.neverFails;
      if (mayBeTooLong) checkTextBytes(heap.needed);
      heap.grow(heap.needed);
      if (!mayBeTooLong) continue;
      run(call, call + 1);
      const [start, end] = this.#results.subarray(2 * call++);
      const bytes = this.#context.arena.view(Uint8Array, start, end - start);
      checkTextLength((codecOf(this.#step.type).decode(bytes) as string).length);
    }
  }

  #runScript(places: Int32Array, first: number, heap: Heap): number {
    const outcomes = this.#outcomes;
    this.#script ??= scriptOf(this.#step, this.#context);
    const writer = this.#step.pool ? this.#entryWriter(heap) : this.#numberWriter();
    let scripted = 0;
    for (let call = first; call < places.length; call++) {
      if (outcomes[call] !== Outcome.pending) continue;
      const value = this.#script(places[call]);
      outcomes[call] = value === null ? Outcome.null : value === true ? Outcome.true : Outcome.present;
      writer.write(call, value);
      scripted++;
    }
    writer.flush?.();
    return scripted;
  }

  #numberWriter(): ResultWriter {
    const { arena } = this.#context;
    if (this.#step.type.kind === 'float') {
      const floats = arena.view(Float64Array, this.#results.byteOffset, this.capacity);
      return {
        write: (call, value) => {
          floats[call] = (value as number | null) ?? Number.NaN;
        },
      };
    }
    const wholes = arena.view(BigInt64Array, this.#results.byteOffset, this.capacity);
    return {
      write: (call, value) => {
        if (typeof value === 'bigint') wholes[call] = value;
      },
    };
  }

  #entryWriter(heap: Heap): ResultWriter {
    const codec = codecOf(this.#step.type);
    let [entries, calls] = [new EntriesBuilder(), [] as number[]];
    const flush = (): void => {
      const { offsets, bytes } = entries.finish();
      const address = heap.store(bytes);
      for (let entry = 0; entry < calls.length; entry++) {
        this.#results[2 * calls[entry]] = address + offsets[entry];
        this.#results[2 * calls[entry] + 1] = address + offsets[entry + 1];
      }
      [entries, calls] = [new EntriesBuilder(), []];
    };
    const write: ResultWriter['write'] = (call, value) => {
      if (value !== null) codec.write(value, entries);
      calls[entries.endEntry()] = call;
      if (entries.byteLength > HELD_BYTES) flush();
    };
    return { write, flush };
  }
}

interface ResultWriter {
  write(call: number, value: Value): void;
  flush?(): void;
}
