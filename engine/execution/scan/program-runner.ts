import type { Address, ArrayType } from '../../columns/arena.ts';
import { BLOCK_ROWS } from '../../columns/column.ts';
import { LANE_BYTES } from '../../columns/lane.ts';
import type { Scope } from '../../columns/scope.ts';
import { BodkinError } from '../../errors.ts';
import type { Kernel } from '../../kernels/compile.ts';
import { bytesOf, type Operand, SLOT_BYTES } from '../../kernels/operand.ts';
import { CELL_BYTES } from '../../kernels/sink.ts';
import { SPILL_BYTES, SPILLED_VALUES } from '../../kernels/sinks.ts';
import type { Check, KernelStep, Program, Table } from '../../lowering/program.ts';
import type { TaskContext } from '../../scheduling/task.ts';
import { textFormatter } from '../../types/format-value.ts';
import { prepareCall } from './calls.ts';
import { Heap } from './heap.ts';
import type { Memo } from './memo.ts';
import { type Arrays, Pools } from './pools.ts';

/** Where the inputs of a block lie. */
export interface BlockInput {
  /** The block's first row within its piece, and the position of the piece's first row. */
  readonly start: number;
  readonly position: number;
  readonly rows: number;
  readonly data: readonly Address[];
  readonly validity: readonly Address[];
  readonly widths: readonly number[];
}

type StepRunner = (block: BlockInput, pause?: () => void) => void;

/** Runs one program on one thread, a block at a time. */
export class ProgramRunner {
  readonly program: Program;
  readonly pools: Pools;
  readonly memo: Memo;
  /** The addresses behind the program's `port` operands, for the operator to set. */
  readonly ports: Address[] = [];
  readonly #context: TaskContext;
  readonly #scope: Scope;
  readonly #scratch = new Map<Operand, Address>();
  readonly #steps: readonly StepRunner[];
  #heap: Heap | undefined;

  constructor(program: Program, memo: Memo, context: TaskContext) {
    this.program = program;
    this.memo = memo;
    this.#context = context;
    this.#scope = context.scratch.child();
    const { arena, registry } = context;
    const arrays: Arrays = (type, operand) => this.array(type, operand);
    const heap = (): Heap => {
      this.#heap ??= new Heap(memo);
      return this.#heap;
    };
    this.pools = new Pools(arena, arrays, heap);
    const calls = { arena, registry, scratch: this.#scope, arrays, pools: this.pools, memo, heap };
    this.#steps = program.steps.map((step, position): StepRunner => {
      if (step.kind === 'kernel') return this.#prepareKernel(step);
      if (step.kind === 'pause') return (_, pause) => pause?.();
      const tables = step.domain === undefined ? undefined : memo.tablesOf(position, step);
      for (const [operand, address] of tables?.addresses ?? []) this.#scratch.set(operand, address);
      const call = prepareCall(step, position, calls, tables?.claimed);
      return (block) => call(block.rows);
    });
    for (const table of program.tables) this.#fill(table);
  }

  /** `pause` is called where the program pauses. */
  run(block: BlockInput, pause?: () => void): void {
    for (const step of this.#steps) step(block, pause);
  }

  /** The whole of a scratch operand. */
  array<View>(type: ArrayType<View>, operand: Operand): View {
    const bytes = bytesOf(operand);
    return this.#context.arena.view(
      type,
      this.#scratchAddress(operand, bytes),
      Math.floor(bytes / type.BYTES_PER_ELEMENT),
    );
  }

  close(): void {
    this.#scope.release();
  }

  #fill({ program, floats }: Table): void {
    const filler = new ProgramRunner(program, this.memo, this.#context);
    const table = this.array(Float64Array, floats);
    for (let start = 0; start < table.length; start += BLOCK_ROWS) {
      filler.ports[0] = table.subarray(start).byteOffset;
      const rows = Math.min(BLOCK_ROWS, table.length - start);
      filler.run({ start, position: 0, rows, data: [], validity: [], widths: [] });
    }
    filler.close();
  }

  #scratchAddress(operand: Operand, bytes: number): Address {
    if (!this.#scratch.has(operand)) this.#scratch.set(operand, this.#scope.allocate(bytes));
    return this.#scratch.get(operand) as Address;
  }

  /** Fills the kernel's frame with what stays the same, and gives a step that fills in the rest for each block. */
  #prepareKernel({ kernel: handle, operands, checks }: KernelStep): StepRunner {
    const kernel: Kernel = this.#context.kernels.get(handle);
    const words = this.#scope.array(Int32Array, (operands.length * SLOT_BYTES) / 4);
    const slots = new DataView(words.buffer, words.byteOffset, words.byteLength);
    const varying: number[] = [];
    for (const [slot, operand] of operands.entries()) {
      const at = slot * SLOT_BYTES;
      if (operand.kind === 'address') slots.setUint32(at, operand.address, true);
      else if (operand.kind === 'scratch') slots.setUint32(at, this.#scratchAddress(operand, operand.bytes), true);
      else if (operand.kind !== 'constant') varying.push(slot);
      else if (operand.lane === 'f64') slots.setFloat64(at, operand.value as number, true);
      else slots.setBigInt64(at, BigInt(operand.value), true);
    }
    return (block) => {
      for (const slot of varying) {
        const number = this.#valueOf(operands[slot], block);
        words[2 * slot] = number;
        words[2 * slot + 1] = number / 2 ** 32;
      }
      const failed = kernel(words.byteOffset, block.rows);
      if (failed) throw this.#errorOf(checks[failed - 1] as Check);
    };
  }

  #valueOf(operand: Operand, block: BlockInput): number {
    switch (operand.kind) {
      case 'data':
        return block.data[operand.input] + block.start * block.widths[operand.input];
      case 'validity':
        return block.validity[operand.input] + block.start;
      case 'position':
        return block.position + block.start + operand.offset;
      case 'port':
        return this.ports[operand.port] + operand.offset;
      default:
        throw new Error(`A ${operand.kind} operand does not vary.`);
    }
  }

  #errorOf({ code, message, place, spill, maskLane, shownType }: Check): BodkinError {
    if (!shownType) return new BodkinError(code, message, place);
    const bytes = this.array(Uint8Array, spill);
    const row = bytes.findIndex((byte) => byte !== 0) / LANE_BYTES[maskLane];
    const spilled = new DataView(bytes.buffer, bytes.byteOffset, SPILL_BYTES);
    const at = SPILLED_VALUES + row * CELL_BYTES;
    const value = shownType.kind === 'float' ? spilled.getFloat64(at, true) : spilled.getBigInt64(at, true);
    return new BodkinError(code, message.replace('{}', textFormatter(shownType)(value)), place);
  }
}
