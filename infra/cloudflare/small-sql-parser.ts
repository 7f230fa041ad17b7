// libpg-query is linked with a stack of 32 MB, a quarter of an isolate. The engine's own stack of 1 MB ends a deep
// parse before the parser's has reached that size, so the Worker gets a copy in which the stack ends sooner. Only the
// address at which the stack starts and the heap begins, and the memory's first size, are changed.

const PAGE_BYTES = 65_536;

interface Layout {
  readonly stackTop: number;
  readonly pages: number;
}

const LINKED: Layout = { stackTop: 34_511_696, pages: 640 };
const SMALL: Layout = { stackTop: LINKED.stackTop - 29 * 2 ** 20, pages: (6 * 2 ** 20) / PAGE_BYTES };

/** Each place where the layout is written, with how often. */
function spellingsOf({ stackTop, pages }: Layout): [bytes: number[], count: number][] {
  const [CONSTANT, ONE_BOUNDED_MEMORY] = [0x41, [1, 1]];
  return [
    [[CONSTANT, ...leb128(stackTop, 4)], 2],
    [[...new Uint8Array(Uint32Array.of(stackTop).buffer)], 1],
    [[...ONE_BOUNDED_MEMORY, ...leb128(pages, 2), ...leb128(2 ** 30 / PAGE_BYTES, 3)], 1],
  ];
}

/** It throws if this is not the build that it knows. */
export function withSmallStack(wasm: Uint8Array): Uint8Array {
  const patched = Buffer.from(wasm);
  const wanted = spellingsOf(SMALL);
  for (const [n, [bytes, count]] of spellingsOf(LINKED).entries()) {
    const find = (from: number): number => patched.indexOf(Uint8Array.from(bytes), from);
    let found = 0;
    for (let at = find(0); at >= 0; at = find(at + 1), found++) patched.set(wanted[n][0], at);
    if (found !== count) throw new Error('This version of libpg-query has another layout of memory.');
  }
  return patched;
}

/** Padded to a fixed length, so that nothing after it moves. */
function leb128(number: number, length: number): number[] {
  return Array.from({ length }, (_, n) => ((number >> (7 * n)) & 0x7f) | (n < length - 1 ? 0x80 : 0));
}
