import { expect, test } from 'vitest';
import { seeded } from '../support/dice.ts';
import { query } from '../support/query.ts';
import { series } from '../support/series.ts';

const random = seeded(34);
const oneOf = (choices: readonly string[]) => choices[Math.floor(random() * choices.length)];

const ATOMS = ['a', 'b', 'K', '.', '[ab]', '[^a]', '\\d', '\\w', '\\s', 'é', '[^\\s\\S]'];
const EDGES = ['^', '$', '\\b', '\\B', '(?m:^)', '(?m:$)', ''];
const REPEATS = ['', '', '', '*', '+', '?', '*?', '+?', '??', '{2}', '{1,3}'];

function patternOf(depth: number): string {
  const part = () => {
    const kind = random();
    if (kind < 0.15) return oneOf(EDGES);
    const group = () => `${oneOf(['(', '(', '(?:', '(?i:', '(?s:'])}${patternOf(depth - 1)})`;
    return (depth > 0 && kind < 0.5 ? group() : oneOf(ATOMS)) + oneOf(REPEATS);
  };
  const branch = () => series(1 + Math.floor(random() * 3), part).join('');
  return random() < 0.3 ? `${branch()}|${branch()}` : branch();
}

const textOf = (length: number, letters: string) => series(length, () => oneOf([...letters])).join('');
const texts = [
  ...series(60, (n) => textOf(n % 12, 'aaabbAk1_ \n.')),
  ...series(4, () => textOf(6, 'abé😀')),
  textOf(1500, 'aab'),
  null,
];

/** A pattern that comes from a column is matched by re2js, and a constant one by the routines. */
function expectSameEitherWay(pattern: string, formulas: readonly string[]) {
  const from = { values: { s: texts, p: texts.map(() => pattern) } };
  const [byColumn, byConstant] = ['p', '$pattern'].map((given) => {
    const columns = formulas.map((formula, n) => `c${n} = ${formula.replace('#', given)}`);
    return query({ from, steps: [{ op: 'view', columns }], params: { pattern } }).values;
  });
  expect(byConstant, pattern).toEqual(byColumn);
}

test('random patterns extract and replace as they do in re2js', () => {
  for (let round = 0; round < Number(process.env.FUZZ_ROUNDS ?? 200); round++) {
    expectSameEitherWay(`${patternOf(2)}()?()?`, [
      ...[0, 1, 2].map((group) => `regexExtract(s, #, ${group})`),
      "regexReplace(s, #, '<$2$$$1|$0>')",
      "regexReplace(s, #, '')",
    ]);
  }
});

test('what outgrows the routines has the same answer', () => {
  expectSameEitherWay('(a+)+(b+)+c|(a*)*$', ['regexExtract(s, #)', "regexReplace(s, #, '$3')"]);
  expectSameEitherWay('', [`regexReplace(s, #, '${'long'.repeat(20)}')`]);
  expectSameEitherWay('(.?)'.repeat(12), ['regexExtract(s, #, 9)', 'regexExtract(s, #, 11)']);
});

test('a bad pattern or group raises no error where no row needs it', () => {
  const calls = ["regexExtract(s, '(' + '')", "regexReplace(s, 'a', '$1')", "(String) matches(s, '(' + '')"];
  const columns = calls.map((call, n) => `c${n} = s == 'other' ? ${call} : s`);
  const { rows } = query({ from: { values: { s: series(600, String) } }, steps: [{ op: 'view', columns }] });
  expect(rows[7]).toEqual(['7', '7', '7']);
});
