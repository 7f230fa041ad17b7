import type { RE2JS } from 're2js';

// re2js compiles a regular expression to instructions, which are copied for Wasm to follow over ASCII.

/** What a step does before it goes on to `next`. */
export const Action = {
  /** Takes a byte that is in its set. */
  take: 0,
  /** Tries the step at `detail` if all else fails. */
  branch: 1,
  /** Puts the position in the mark numbered `detail`. A group has two, for its start and its end. */
  mark: 2,
  /** Goes on only where all the `Context` bits of `detail` hold. */
  check: 3,
  match: 4,
} as const;

/** The int32s of a step. Other steps are named by their offsets in bytes, and a set has a bit for each byte. */
export const STEP = { action: 0, next: 1, detail: 2, set: 4, words: 8 } as const;

/** As re2js numbers them. */
export const Context = { lineStart: 1, lineEnd: 2, start: 4, end: 8, wordEdge: 16, noWordEdge: 32 } as const;

/** Later groups are not marked. */
export const MARKED_GROUPS = 10;

const Opcode = { alt: 1, altMatch: 2, capture: 3, emptyWidth: 4, fail: 5, match: 6, nop: 7 } as const;

interface Instruction {
  readonly op: number;
  readonly out: number;
  readonly arg: number;
  matchRune(rune: number): boolean;
}

const ASCII = 128;
const LARGEST_PROGRAM = 500;

function actionOf({ op, arg }: Instruction): number | undefined {
  if (op === Opcode.alt || op === Opcode.altMatch) return Action.branch;
  if (op === Opcode.capture) return arg < 2 * MARKED_GROUPS ? Action.mark : undefined;
  if (op === Opcode.emptyWidth) return Action.check;
  if (op === Opcode.match) return Action.match;
  return op === Opcode.nop ? undefined : Action.take;
}

/**
 * The steps of an expression, unless they are too many. The first is not followed: its `next` is the start, and its set
 * has the bytes at which a match may start.
 */
export function stepsOf(regex: RE2JS): Uint8Array | undefined {
  const { inst: instructions, start }: { inst: Instruction[]; start: number } = regex.re2().prog;
  if (instructions.length > LARGEST_PROGRAM) return undefined;
  const words = new Int32Array((instructions.length + 1) * STEP.words);
  const stepAt = (number: number): Int32Array => words.subarray((number + 1) * STEP.words, (number + 2) * STEP.words);
  const offsetOf = (number: number): number =>
    actionOf(instructions[number]) === undefined ? offsetOf(instructions[number].out) : stepAt(number).byteOffset;

  for (const [number, instruction] of instructions.entries()) {
    const { op, out, arg } = instruction;
    const [step, action] = [stepAt(number), actionOf(instruction)];
    if (action === undefined || op === Opcode.fail) continue;
    step.set([action, offsetOf(out), action === Action.branch ? offsetOf(arg) : arg]);
    for (let byte = 0; action === Action.take && byte < ASCII; byte++) {
      step[STEP.set + (byte >> 5)] |= Number(instruction.matchRune(byte)) << byte;
    }
  }

  words[STEP.next] = offsetOf(start);
  const reached = new Set([words[STEP.next]]);
  for (const offset of reached) {
    const step = words.subarray(offset / words.BYTES_PER_ELEMENT);
    const action = step[STEP.action];
    for (let word = STEP.set; word < STEP.words; word++) words[word] |= action === Action.match ? -1 : step[word];
    if (action !== Action.take && action !== Action.match) reached.add(step[STEP.next]);
    if (action === Action.branch) reached.add(step[STEP.detail]);
  }
  return new Uint8Array(words.buffer);
}
