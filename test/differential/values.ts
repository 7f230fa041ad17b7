import { type DataType, limitsOf, TICKS_PER_SECOND, type TypeOf, type Value } from '../../engine/types/data-type.ts';
import type { Dice } from '../support/dice.ts';

/** Gives the value of a row. Each segment of a column has its own, so that encodings differ within a table. */
type Draw = (row: number) => Value;

export const ZONES = ['UTC', 'America/New_York', 'Europe/London', 'America/Sao_Paulo', 'Asia/Kathmandu'];

/** Clock changes in those zones (São Paulo's skip or follow midnight), a leap day, an ISO week 53, and 1970. */
export const MOMENTS = [
  '2024-03-10T07:00:00Z',
  '2024-11-03T06:00:00Z',
  '2024-03-31T01:00:00Z',
  '2024-10-27T01:00:00Z',
  '2018-11-04T03:00:00Z',
  '2019-02-17T02:00:00Z',
  '2024-02-29T00:00:00Z',
  '2021-01-01T00:00:00Z',
  '1970-01-01T00:00:00Z',
].map((text) => BigInt(Date.parse(text) / 1000));

/** U+FF5E comes before the emoji by code point, and after it in UTF-16. */
const WORDS = [
  '',
  'a',
  'A',
  'ab',
  'aB',
  'abc',
  'b',
  ' a ',
  'a,b',
  'a%',
  'é',
  'Éa',
  '～',
  '😀',
  'a😀b',

  "it's",
];

const SPECIAL_FLOATS = [
  NaN,
  -0,
  0,
  Infinity,
  -Infinity,
  0.1,
  0.5,
  -2.5,
  1e300,
  -1e300,
  5e-324,
  2 ** 53,
  2 ** 63,
  -(2 ** 63),
];
const LANE_EDGES = [7n, 8n, 15n, 16n, 31n, 32n, 53n, 63n].map((bits) => 1n << bits);

/** `wild` allows values at the ends of the type, which make many formulas overflow. */
export function drawFor(type: DataType, dice: Dice, wild: boolean): Draw {
  const draw = presentDraw(type, dice, wild);
  const nullRate = dice.pick([0, 0, 0, 0, 0.01, 0.2, 0.2, 0.7]);
  const nullsBefore = dice.chance(0.06) ? dice.pick([1, 16, 16_384, Infinity]) : 0;
  return (row) => (row < nullsBefore || dice.chance(nullRate) ? null : draw(row));
}

function presentDraw(type: DataType, dice: Dice, wild: boolean): Draw {
  switch (type.kind) {
    case 'null':
      return () => null;
    case 'bool': {
      const rate = dice.pick([0, 0.1, 0.5, 0.5, 1]);
      return () => dice.chance(rate);
    }
    case 'int':
    case 'decimal':
      return wholeDraw(limitsOf(type), dice, wild);
    case 'float': {
      const draw = floatDraw(dice);
      return type.bits === 64 ? draw : (row) => Math.fround(draw(row));
    }
    case 'string':
      return textDraw(dice);
    case 'binary':
      return () => Uint8Array.from({ length: dice.int(0, 3) }, () => dice.pick([0, 1, 97, 255]));
    case 'date': {
      const seconds = secondsDraw(dice);
      return (row) => seconds(row) / 86_400n + BigInt(dice.int(-2, 2));
    }
    case 'timestamp':
      return withFraction(secondsDraw(dice), type, dice);
    case 'duration':
      return withFraction(() => BigInt(dice.int(-50, 50) * dice.pick([1, 1800])), type, dice);
    case 'time':
      return withFraction(() => dice.pick([0n, 1n, 3600n, 43_200n, 86_399n]), type, dice);
    case 'list': {
      const item = drawFor(type.item, dice, false);
      return (row) => Array.from({ length: dice.int(0, 3) }, () => item(row));
    }
    case 'struct': {
      const fields = type.fields.map((field) => drawFor(field.type, dice, false));
      return (row) => fields.map((field) => field(row));
    }
  }
}

function wholeDraw([least, greatest]: readonly [bigint, bigint], dice: Dice, wild: boolean): Draw {
  const edge = dice.pick(wild ? LANE_EDGES : LANE_EDGES.slice(0, 5)) * dice.pick([1n, 1n, -1n]);
  const short = dice.pick([0n, 1n, 2n]) * (edge < 0n ? -1n : 1n);
  const stride = dice.pick([1, 1, 7, 5000]);
  const tame: ((row: number) => bigint)[] = [
    () => dice.bigint(0n, 4n),
    () => dice.bigint(1n, 9n),
    () => dice.bigint(-5n, 5n),
    () => dice.bigint(-1000n, 1000n),
    () => dice.bigint(0n, 100_000n),
    () => dice.bigint(-20n, 20n) * 1_000_003n,
    () => dice.pick([edge - short, edge - short, edge / 2n, 0n, 1n]),
    () => edge - short,
    (row) => BigInt(Math.floor(row / stride)),
    (row) => BigInt(20_000 - row),
  ];
  const extreme = [
    () => dice.pick([least, least + 1n, greatest - 1n, greatest, 0n, 1n, -1n]),
    () => dice.bigint(least, greatest),
    () => greatest - dice.bigint(0n, 5n),
    () => edge + dice.bigint(-2n, 2n),
  ];
  const draw = dice.pick(wild && dice.chance(0.6) ? extreme : tame);
  return (row) => {
    const value = draw(row);
    return value < least ? least : value > greatest ? greatest : value;
  };
}

/** Most of these pack into integers; a single stray value keeps a segment from packing. */
function floatDraw(dice: Dice): (row: number) => number {
  const draw = dice.pick<(row: number) => number>([
    () => dice.int(0, 4),
    () => dice.int(-10, 10) / 2,
    () => dice.int(0, 30) / 100,
    () => dice.int(100, 100_000) / 100,
    () => dice.int(-2e9, 2e9) / 1000,
    () => (dice.fraction() - 0.5) * 200,
    () => dice.int(-9, 9) / 3,
    (row) => row / 10,
  ]);
  const strays = dice.pick([SPECIAL_FLOATS, [NaN], [-0], [Infinity, -Infinity]]);
  const strayRate = dice.pick([0, 0, 0, 0.0002, 0.1, 0.5]);
  return (row) => (dice.chance(strayRate) ? dice.pick(strays) : draw(row));
}

function textDraw(dice: Dice): Draw {
  const few = WORDS.filter(() => dice.chance(0.3)).concat('b');
  const distinct = dice.pick([126, 127, 128, 300, 40_000]);
  return dice.pick<Draw>([
    () => dice.pick(few),
    () => dice.pick(few),
    () => dice.pick(WORDS),
    () => dice.pick(WORDS) + dice.pick(few),
    () => String(dice.int(-20, 200)),
    (row) => `a long shared prefix ${row % distinct}`,
  ]);
}

function secondsDraw(dice: Dice): (row: number) => bigint {
  const moment = dice.pick(MOMENTS);
  return dice.pick<(row: number) => bigint>([
    () => moment + BigInt(dice.int(-6, 6) * 1800 - dice.int(0, 1)),
    () => moment + BigInt(dice.int(-100, 100) * 3600),
    () => dice.pick(MOMENTS) + BigInt(dice.int(-90_000, 90_000)),
    () => dice.bigint(-600_000_000n, 4_000_000_000n),
    (row) => moment + BigInt((row - 8) * 600),
  ]);
}

function withFraction(
  seconds: (row: number) => bigint,
  { unit }: TypeOf<'timestamp' | 'duration' | 'time'>,
  dice: Dice,
): Draw {
  const perSecond = TICKS_PER_SECOND[unit];
  const fractions = dice.chance(0.5) ? [0n] : [0n, 1n % perSecond, perSecond / 2n, perSecond - 1n];
  return (row) => seconds(row) * perSecond + dice.pick(fractions);
}
