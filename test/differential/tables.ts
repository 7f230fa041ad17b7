import {
  type DataType,
  decimal,
  type Field,
  FLOAT64,
  INT64,
  STRING,
  type Value,
} from '../../engine/types/data-type.ts';
import type { Dice } from '../support/dice.ts';
import { drawFor, ZONES } from './values.ts';

export interface TestTable {
  readonly name: string;
  readonly fields: readonly Field[];
  /** Each segment's rows, and each row's values. */
  readonly segments: readonly (readonly (readonly Value[])[])[];
}

export type Kind = DataType['kind'];

const SMALL_SIZES = [0, 1, 2, 3, 7, 15, 15, 16, 16, 17, 17, 31, 33, 47, 64, 65, 130, 300, 300, 1025];
/** Enough for a top-k to sample, and for hash tables to grow. */
const MEDIUM_SIZES = [2049, 2500, 4200];
const LARGE_SIZES = [16_383, 16_384, 16_385, 16_400, 16_400, 32_768, 40_001, 70_000];
const KINDS: readonly Kind[] = [
  ...([
    'int',
    'int',
    'int',
    'float',
    'float',
    'string',
    'decimal',
    'decimal',
    'bool',
    'timestamp',
    'timestamp',
  ] as const),
  ...(['date', 'duration', 'time', 'binary', 'list', 'struct'] as const),
];

export function randomKind(dice: Dice): Kind {
  return dice.pick(KINDS);
}

export function randomType(kind: Kind, dice: Dice): DataType {
  const unit = dice.pick(['s', 'ms', 'us', 'us', 'ns'] as const);
  switch (kind) {
    case 'int':
      return { kind, bits: dice.pick([8, 16, 32, 64, 64, 64] as const), signed: dice.chance(0.8) };
    case 'float':
      return dice.chance(0.2) ? { kind, bits: 32 } : FLOAT64;
    case 'decimal':
      return dice.pick([decimal(4, 1), decimal(9, 2), decimal(12, 2), decimal(18, 4), decimal(20, 0), decimal(38, 6)]);
    case 'timestamp':
      return dice.chance(0.15) ? { kind, unit } : { kind, unit, zone: dice.pick(ZONES) };
    case 'duration':
    case 'time':
      return { kind, unit };
    case 'list':
      return { kind, item: INT64 };
    case 'struct':
      return {
        kind,
        fields: [
          { name: 'n', type: INT64 },
          { name: 's', type: STRING },
        ],
      };
    default:
      return { kind };
  }
}

/**
 * `largeRate` is the chance of a segment that reaches the end of a block. Plans are drawn from `uncutRows`, so that they
 * stay the same while the table shrinks.
 */
export function randomTable(name: string, dice: Dice, largeRate: number): { table: TestTable; uncutRows: Value[][] } {
  const wild = dice.chance(0.4);
  const sizes = dice.chance(largeRate) ? LARGE_SIZES : dice.at('medium').chance(0.2) ? MEDIUM_SIZES : SMALL_SIZES;
  const fields = dice.several('column', 1, 9, (column, index) => {
    const kind = (['int', 'float', 'string'] as const)[index] ?? randomKind(column);
    return { name: `${name}${index}`, type: randomType(kind, column) };
  });
  const segments = Array.from({ length: dice.pick([1, 1, 1, 2, 2, 3, 4]) }, (_, index) => {
    const segment = dice.at(`segment${index}`);
    const size = segment.pick(index === 0 || segment.chance(0.3) ? sizes : SMALL_SIZES);
    const draws = fields.map((field) => {
      const values = dice.at(field.name).chance(0.5) ? segment : dice;
      return drawFor(field.type, values.at(`values of ${field.name}`), wild);
    });
    return Array.from({ length: size }, (_, row) => draws.map((draw) => draw(row)));
  });
  const kept = segments.map((rows, index) => (dice.isCut(`segment${index}`) ? [] : uncut(rows, dice.at(index))));
  return { table: { name, fields, segments: kept.filter((rows) => rows.length > 0) }, uncutRows: segments.flat() };
}

/** Offers the shrinker ever smaller bites from both ends, and then each of the few rows that remain. */
function uncut<Row>(rows: readonly Row[], dice: Dice): Row[] {
  let [from, to] = [0, rows.length];
  for (let bite = 2 ** 15; bite >= 1; bite /= 2) {
    if (bite <= to - from && dice.isCut(`last ${bite}`)) to -= bite;
    if (bite <= to - from && dice.isCut(`first ${bite}`)) from += bite;
  }
  return rows.slice(from, to).filter((_, row) => to - from > 40 || !dice.isCut(`row ${from + row}`));
}
