import type { TableRef } from './query.ts';

/** The name that a ref stands for: its own, unless it is `anyCase` and just one known name differs from it in case. */
export function nameAmong({ name, anyCase }: TableRef, known: Iterable<string>): string {
  const alike = anyCase ? [...known].filter((each) => each.toLowerCase() === name.toLowerCase()) : [];
  return alike.length === 1 ? alike[0] : name;
}
