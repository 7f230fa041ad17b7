import { expect, test } from 'vitest';
import { BodkinError } from '../../engine/errors.ts';
import { Dice } from '../support/dice.ts';
import { explain, query, testRuntime } from '../support/query.ts';

/** Set FUZZ_ROUNDS for a longer run. */
const ROUNDS = Number(process.env.FUZZ_ROUNDS ?? 200);

const [optimized, plain] = [true, false].map((optimize) => testRuntime({ tuning: { optimize } }));

const from = {
  values: {
    n: [1, -2, null, 40],
    long: [5, 0, 7, 7],
    f: [0.5, 'NaN', -3, null],
    d: ['1.50', null, '-0.25', '0'],
    s: ['a', '12', null, ''],
    b: [true, null, false, true],
    t: ['2030-03-31T01:30Z', null, '1969-12-31T23:00Z', '2030-01-01'],
    day: ['2030-01-31', '2000-02-29', null, '2030-01-31'],
    l: [[1, 2], [], null, [null]],
    o: [{ x: 1 }, null, { x: null }, { x: 4 }],
    z: [null, null, null, null],
  },
  types: { f: 'float64', d: 'decimal(5,2)', t: 'timestamp(ms,Europe/Berlin)', day: 'date' },
};
const params = { p: 2, text: 'a', list: [1, 40], none: null };
const functions = { twice: { args: ['x'], body: 'x + x' } };

const ATOMS = [
  ...Object.keys(from.values),
  ...Object.keys(params),
  ...[
    '0',
    '1',
    '2',
    '-1',
    '0.5',
    '1e300',
    '9223372036854775807',
    'true',
    'null',
    'i',
    'HOUR',
    'n_',
    '[s]',
    '$p',
    'o.x',
  ],
  ...["''", "'a'", "'('", "'%'", "'PT1H'", "'2030-01-01'", "'UTC'", "'int8'", "'date'", "'list<string>'", '"s"'],
];
const OPERATORS = ['+', '-', '*', '/', '%', '^', '==', '!=', '<', '>=', '&&', '||', 'in', 'not in', 'icase in'];
const PREFIXES = ['-', '!', 'not ', '(int)', '(long)', '(String)', '(float)'];
const DEBRIS = [...'()[],.?:\'"`$=&|\\#é😀\ud800 _', 'in', 'not', '1.', '1e', '__proto__', 'constructor'];
const FUNCTIONS = [...optimized.registry.names, 'twice'];

function formula(dice: Dice, depth: number): string {
  const inner = () => formula(dice, depth - dice.int(1, 2));
  const list = (fewest: number) => Array.from({ length: dice.int(fewest, 3) }, inner).join(', ');
  if (depth <= 0) return dice.pick(ATOMS);
  return dice.pick([
    () => `(${inner()} ${dice.pick(OPERATORS)} ${inner()})`,
    () => `${inner()} ${dice.pick(OPERATORS)} ${inner()}`,
    () => `${dice.pick(PREFIXES)}${inner()}`,
    () => `${dice.pick(FUNCTIONS)}(${list(0)})`,
    () => `${dice.pick(FUNCTIONS)}(${inner()})`,
    () => `(${inner()}).${dice.pick(FUNCTIONS)}(${inner()})`,
    () => `(b ? ${inner()} : ${inner()})`,
    () => `${inner()} in (${list(1)})`,
    () => `${dice.pick(['l', 'n_', 'list'])}[${inner()}]`,
  ])();
}

function damaged(dice: Dice, text: string): string {
  const at = dice.int(0, text.length);
  return text.slice(0, at) + dice.pick(DEBRIS) + text.slice(at + dice.int(0, 3));
}

function stepWith(dice: Dice, text: string) {
  return dice.pick([
    { op: 'update', columns: [`r = ${text}`] },
    { op: 'view', columns: { r: text } },
    { op: 'filter', where: text },
    { op: 'sort', by: [text] },
    { op: 'agg', by: ['b'], columns: { r: text } },
    { op: 'agg', by: { k: text }, columns: [] },
    { op: 'window', orderBy: ['t'], columns: { r: text } },
    { op: 'join', with: from, how: 'semi', on: [`(${text}) = n`] },
  ]);
}

/** The rows, or the error if it is one that a caller can act on. */
function outcome(plan: unknown, runtime = optimized) {
  try {
    explain(plan, { runtime, now: 0 });
    return query(plan, { runtime, now: 0, exact: true });
  } catch (error) {
    if (error instanceof BodkinError && error.code !== 'internal') return error;
    throw new Error(JSON.stringify({ ...(plan as object), from: undefined }), { cause: error });
  }
}

test('any formula gives an answer, or an error that points at it', () => {
  const dice = new Dice('formulas');
  let answers = 0;
  for (let round = 0; round < 10 * ROUNDS; round++) {
    const whole = formula(dice, dice.pick([1, 1, 2, 3]));
    const steps = [stepWith(dice, dice.chance(0.25) ? damaged(dice, whole) : whole)];
    const result = outcome({ from, steps, params, functions });
    if (result instanceof BodkinError)
      expect(result.place.pointer, JSON.stringify(steps)).toMatch(/^\/(steps|functions)\//);
    else answers++;
  }
  expect(answers).toBeGreaterThan(ROUNDS / 2);
});

const STEPS = [
  ...[
    'n > 0',
    'isNull(n) || k == 1',
    "s != 'x' && parseInt(s) > 1",
    'k > 0 && n < 9',
    'i % 2 == 0',
    'n * k > 1',
    '1 < 2',
  ].map((where) => ({ op: 'filter', where })),
  ...['n = n + k', 'k = i % 3', 'k = n', "s = '' + n * k", 'n = n * k + n * k', 'k = 1', 'n = n_[i - 1]'].map(
    (column) => ({ op: 'update', columns: [column] }),
  ),
  ...['inner', 'left', 'right', 'full', 'semi', 'anti', 'asof'].map((how) => [
    { op: 'join', how, on: ['k'], suffix: '2', with: { values: { k: [1, 1, 2, null, 7], n: [3, 4, null, 6, 1] } } },
    { op: 'view', columns: how === 'semi' || how === 'anti' ? ['k', 'n', 's'] : ['s', 'n = n2', 'k'] },
  ]),
  { op: 'view', columns: ['s', 'k', 'n'] },
  { op: 'rename', columns: { n: 'k', k: 'n' } },
  { op: 'sort', by: ['-k', 's'] },
  { op: 'head', n: 4 },
  { op: 'head', n: 3, offset: 2 },
  { op: 'tail', n: 4 },
  { op: 'distinct' },
  { op: 'merge', with: [{ values: { s: ['3', null], n: [9, 0], k: [2, 1] }, types: { k: 'int8' } }] },
  { op: 'agg', by: ['k', 's'], columns: ['n = sum(n * k) + count(n * k)'] },
  { op: 'window', by: ['k'], columns: ['n = cumSum(n)'] },
];

test('the optimizer changes no answer, and adds no error', () => {
  const dice = new Dice('plans');
  const from = { values: { k: [1, 2, null, 1, 0, 2], n: [5, null, 2, -1, 8, 3], s: ['1', 'x', '7', null, 'y', '2'] } };
  let compared = 0;
  for (let round = 0; round < ROUNDS; round++) {
    const steps = Array.from({ length: dice.int(2, 6) }, () => dice.pick<unknown>(STEPS)).flat();
    if (dice.chance(0.5)) steps.push({ op: 'view', columns: [dice.pick(['k', 'n', 's'])] });
    const expected = outcome({ from, steps }, plain);
    if (expected instanceof BodkinError) continue;
    expect(outcome({ from, steps }), JSON.stringify(steps)).toEqual(expected);
    compared++;
  }
  expect(compared).toBeGreaterThan(ROUNDS / 2);
});
