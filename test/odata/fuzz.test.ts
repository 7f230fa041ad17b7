import { expect, test } from 'vitest';
import { Dice } from '../support/dice.ts';
import { keysFor, read, withOrders } from './support.ts';

const ROUNDS = Number(process.env.FUZZ_ROUNDS ?? 600);
const TIMEOUT = 30_000 + ROUNDS * 20;

type Cell = number | boolean | null;
type Row = Record<string, Cell>;
/** An expression, and its value by the standard's rules. */
type Drawn = [text: string, value: (row: Row) => Cell];

const COMPARE: Record<string, (a: Cell, b: Cell) => boolean> = {
  eq: (a, b) => a === b,
  ne: (a, b) => a !== b,
  gt: (a, b) => a !== null && b !== null && a > b,
  lt: (a, b) => COMPARE.gt(b, a),
  ge: (a, b) => COMPARE.gt(a, b) || a === b,
  le: (a, b) => COMPARE.ge(b, a),
};

test("random conditions keep the rows that OData's null rules keep", { timeout: TIMEOUT }, async () => {
  const dice = new Dice('conditions');
  const numbers = [null, -3, 0, 2];
  const rows = numbers.flatMap((a) => numbers.flatMap((b) => [null, true, false].map((flag) => ({ a, b, flag }))));
  const api = await withOrders();
  await api.put('cells', JSON.stringify(rows), { 'content-type': 'application/json' });

  const constant = (value: Cell): Drawn => [String(value), () => value];
  const column = (name: string): Drawn => [name, (row) => row[name]];
  const joined = ([a, x]: Drawn, word: string, [b, y]: Drawn, apply: (x: Cell, y: Cell) => Cell): Drawn => [
    `(${a} ${word} ${b})`,
    (row) => apply(x(row), y(row)),
  ];
  const number = (): Drawn => {
    if (dice.chance(0.8)) return dice.chance(0.6) ? column(dice.pick(['a', 'b'])) : constant(dice.pick(numbers));
    return dice.chance(0.5)
      ? joined(column('a'), 'add', number(), (x, y) => (x === null || y === null ? null : +x + +y))
      : joined(column('b'), 'div', constant(2), (x) => (x === null ? null : Math.trunc(+x / 2)));
  };
  const condition = (depth: number): Drawn => {
    const kind = dice.pick(depth === 0 ? ['compare', 'compare', 'in', 'flag'] : ['and', 'or', 'not', 'same']);
    const inner = () => condition(dice.int(0, depth - 1));
    const word = dice.pick(Object.keys(COMPARE));
    if (kind === 'flag') return column('flag');
    if (kind === 'compare') return joined(number(), word, number(), COMPARE[word]);
    if (kind === 'same') return joined(inner(), word, inner(), COMPARE[word]);
    if (kind === 'in') {
      const [[text, value], items] = [number(), [dice.pick(numbers), dice.pick(numbers)] as Cell[]];
      return [`(${text} in (${items.map(String)}))`, (row) => items.includes(value(row))];
    }
    if (kind === 'not') {
      const [text, value] = inner();
      return [`(not ${text})`, (row) => (value(row) === null ? null : !value(row))];
    }
    const decides = kind === 'or';
    return joined(inner(), kind, inner(), (x, y) =>
      x === decides || y === decides ? decides : x === null || y === null ? null : !decides,
    );
  };

  for (let round = 0; round < ROUNDS / 3; round++) {
    const [$filter, value] = condition(round % 4);
    const expected = rows.flatMap((row, key) => (value(row) === true ? [key] : []));
    expect(await keysFor(api, 'cells', { $filter }), $filter).toEqual(expected);
  }
});

const LEAVES = `region price qty note day placed RowId Net_Sales_EUR null true 0 -1 2.5 1e999 INF NaN '' 'EU' '😀' @p
  9223372036854775807 -9223372036854775808 ${'9'.repeat(50)} 2024-02-29 0000-01-01 9999-12-31T23:59:59.999999999Z
  12:00 25:61 duration'P1D' duration'P99999999999D' binary'AA' binary'?'`.split(/\s+/);
const INFIXES = 'eq ne gt ge lt le and or add sub mul div divby mod'.split(' ');
const UNARY = 'length tolower trim year day hour second date time totalseconds round ceiling not -'.split(' ');
const BINARY = 'contains startswith indexof substring concat'.split(' ');
const TYPES = 'Boolean Byte Int64 Single Decimal String Date TimeOfDay Duration DateTimeOffset'.split(' ');
const NOISE = [...`()',/*@$ .:-+%\\"\0é`, ' as ', ' with ', ' in ', '__proto__', '$it'];

test('random and mangled options give only answers and clean errors', { timeout: TIMEOUT }, async () => {
  const dice = new Dice('options');
  const api = await withOrders();
  const term = (depth = 2): string => {
    if (depth === 0 || dice.chance(0.3)) return dice.pick(LEAVES);
    const inner = () => term(depth - 1);
    return dice.pick([
      () => `(${inner()} ${dice.pick(INFIXES)} ${inner()})`,
      () => `${dice.pick(UNARY)}(${inner()})`,
      () => `${dice.pick(BINARY)}(${inner()},${inner()})`,
      () => `substring(note,${inner()},${inner()})`,
      () => `cast(${inner()},Edm.${dice.pick(TYPES)})`,
      () => `(${inner()} in (${inner()},${inner()}))`,
    ])();
  };
  const property = () => dice.pick(LEAVES.slice(0, 8));
  const aggregate = () =>
    `aggregate(${term(1)} with ${dice.pick(['sum', 'average', 'min', 'countdistinct'])} as ${dice.pick(['x', property()])})`;
  const draws: Record<string, () => string> = {
    $filter: () => `${term()} ${dice.pick(['eq', 'ne', 'lt'])} ${dice.pick(['null', term(1)])}`,
    $compute: () => `${term()} as x`,
    $orderby: () => `${term()} ${dice.pick(['asc', 'desc'])}`,
    $apply: () => dice.pick([aggregate(), `groupby((${property()},${property()}),${aggregate()})`]),
    $select: () => `${property()},${property()}`,
    $top: () => dice.pick(LEAVES),
    $skip: () => dice.pick(LEAVES),
    $count: () => 'true',
    '@p': () => dice.pick(LEAVES),
  };
  const mangled = (text: string) => {
    const at = dice.int(0, text.length - 1);
    return dice.chance(0.85) ? text : text.slice(0, at) + dice.pick(NOISE) + text.slice(at + dice.pick([0, 1, 5]));
  };

  let answers = 0;
  for (let round = 0; round < ROUNDS; round++) {
    const names = [
      dice.pick(Object.keys(draws).slice(0, 4)),
      ...(dice.chance(0.3) ? [dice.pick(Object.keys(draws))] : []),
    ];
    const options = Object.fromEntries(names.map((name) => [name, mangled(draws[name]())]));
    const resource = dice.pick([
      'orders',
      'orders',
      'orders',
      'orders/$count',
      encodeURIComponent(mangled('orders(1)')),
    ]);
    const { status, json, text } = await read(api, resource, options);
    const context = `${resource} ${JSON.stringify(options)} ${text} ${api.faults.map((fault) => (fault as Error).stack)}`;
    expect([200, 400, 404, 422], context).toContain(status);
    if (status === 200) answers++;
    else expect(json.error.message, context).toMatch(/\w/);
  }
  expect(answers).toBeGreaterThan(ROUNDS / 10);
});
