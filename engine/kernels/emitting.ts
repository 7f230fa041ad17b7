import type { Body } from './wat.ts';

let current: Body | undefined;

/** Runs `write`, whose scalars, vectors and control flow become statements of `body`, in the order of the calls. */
export function emitInto<Result>(body: Body, write: () => Result): Result {
  const outer = current;
  current = body;
  try {
    return write();
  } finally {
    current = outer;
  }
}

export function currentBody(): Body {
  if (!current) throw new Error('No Wasm function is being written.');
  return current;
}
