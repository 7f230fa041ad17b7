import { type RE2JS, RE2Set } from 're2js';
import { forRange } from '../../kernels/control.ts';
import { variable } from '../../kernels/scalar.ts';
import { byteAt } from '../../kernels/spans.ts';
import { valueRoutine } from '../../kernels/value-routine.ts';

// re2js matches by an automaton, whose steps over ASCII are copied to a table for Wasm to follow. The table has a row
// for each state, with the next state for each byte.

const ROW_BYTES = 256;
const ASCII = 128;
/** No UTF-8 has this byte, so its place says whether text that ends in the state matches. */
const ACCEPTS = 255;

/** The state after a step that the table lacks, and the one from which nothing matches. */
const [UNKNOWN, DEAD, START] = [0, 1, 2];
const MOST_STATES = 256;
/** The states of a larger program take too long to work out in advance. */
const LARGEST_PROGRAM = 500;

// What re2js calls the end of the text, and the start of it.
const END_OF_TEXT = -1;
const AT_START = { context: (): number => 4 };

interface State {
  readonly isMatch: boolean;
  readonly nfaStates: readonly number[];
}

/** The table for matching a whole text; undefined if the expression has none. */
export function automatonOf(regex: RE2JS): Uint8Array | undefined {
  const { dfa } = regex.re2();
  if (dfa.failed || regex.programSize() > LARGEST_PROGRAM) return undefined;
  const table = new Uint8Array(MOST_STATES * ROW_BYTES);
  const numbers = new Map<State, number>([[dfa.start(AT_START, 0), START]]);
  const numberOf = (state: State | null): number => {
    if (state?.nfaStates.length === 0) return DEAD;
    if (state && !numbers.has(state) && START + numbers.size < MOST_STATES) numbers.set(state, START + numbers.size);
    return (state && numbers.get(state)) ?? UNKNOWN;
  };
  for (const [state, number] of numbers) {
    const after = (kind: number, rune: number): State | null => dfa.step(state, kind, rune, RE2Set.ANCHOR_BOTH);
    const end = after(dfa.numClasses, END_OF_TEXT);
    if (!end) return undefined;
    table[number * ROW_BYTES + ACCEPTS] = Number(end.isMatch);
    for (let byte = 0; byte < ASCII; byte++)
      table[number * ROW_BYTES + byte] = numberOf(after(dfa.runeClass(byte), byte));
  }
  return table.slice(0, (START + numbers.size) * ROW_BYTES);
}

/** Takes text, its pattern and the pattern's table. It defers text that leaves the table. */
export const FOLLOW_AUTOMATON = valueRoutine({ name: 'followAutomaton' }, (call) => {
  const [text, table, state] = [call.bytes(0), call.bytes(2).start, variable(START)];
  forRange(text.start, text.end, 1, (at, { leave }) => {
    state.set(byteAt(table.plus(byteAt(at)).plus(state.times(ROW_BYTES))));
    leave(state.below(START));
  });
  call.deferIf(state.equals(UNKNOWN));
  call.giveTruth(byteAt(table.plus(state.times(ROW_BYTES)), ACCEPTS));
});
