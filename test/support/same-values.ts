import { expect } from 'vitest';

/** As `toEqual` on two long lists of single values, but quick, and it shows only the first difference. */
export function expectSameValues(actual: readonly unknown[], expected: readonly unknown[]) {
  const row = expected.findIndex((value, n) => !Object.is(value, actual[n]));
  expect([actual.length, actual[row]], `row ${row}`).toEqual([expected.length, expected[row]]);
}
