import type { Dice } from '../../support/dice.ts';
import { type Column, hugeint, perSecond, termOf, zoneOf } from '../term.ts';
import { MOMENTS, ZONES } from '../values.ts';
import { extend, type Relation, readable, type StepMaker, someOf, type Workshop } from './relation.ts';

interface Buckets {
  readonly options: { every: string | number; start?: string | number; end?: string | number; zone?: string };
  /** A SELECT of the buckets, as `_bucket`. */
  readonly sql: string;
  readonly count: number;
}

function numberBuckets(dice: Dice): Buckets {
  const [start, every] = [dice.int(0, 3), dice.int(1, 3)];
  const end = start + dice.int(1, 12);
  return {
    options: { start, end, every },
    sql: `SELECT range::HUGEINT AS _bucket FROM range(${start}, ${end}, ${every})`,
    count: 12,
  };
}

/** With no `start` or `end`, buckets run from the least value through the greatest. A filter keeps them few. */
const boundedByData: StepMaker = (input, dice, workshop) => {
  const [column] = someOf(
    readable(input.columns).filter(({ type }) => type.kind === 'int'),
    dice.at('column'),
    1,
    1,
  );
  if (!column) return input;
  const [{ name }, every] = [column, dice.int(1, 4)];
  const near = extend(input, workshop, {
    step: { op: 'filter', where: `isNull(${name}) || ${name} > -20 && ${name} < 40` },
    sql: `${input.table} WHERE ${name} IS NULL OR ${name} > -20 AND ${name} < 40`,
  });
  const series = `generate_series(min(${name})::BIGINT, max(${name})::BIGINT, ${every})`;
  const sql = `SELECT unnest(${series})::HUGEINT AS _bucket FROM ${near.table}`;
  return withBuckets(near, column, { options: { every }, sql, count: 60 }, dice, workshop);
};

/** Days and months follow the zone's calendar, and hours follow the clock through its changes. */
function timeBuckets({ type, samples }: Column, dice: Dice): Buckets {
  const isDate = type.kind === 'date';
  const sample = samples.find((value) => value !== null) as bigint | undefined;
  const seconds = sample === undefined ? dice.pick(MOMENTS) : isDate ? sample * 86_400n : sample / perSecond(type);
  const [every, interval, days] = dice.pick([
    ['P1D', '1 DAY', 6],
    ['P1M', '1 MONTH', 100],
    ...(isDate ? [] : [['PT1H', '1 HOUR', 2] as const]),
  ] as const);
  const dayText = (shift: number): string =>
    new Date((Number(seconds) + shift * 86_400) * 1000).toISOString().slice(0, 10);
  const [start, end] = [every === 'P1M' ? `${dayText(0).slice(0, 8)}01` : dayText(-days / 2), dayText(days / 2)];
  const readings = `range(TIMESTAMP '${start}', TIMESTAMP '${end}', INTERVAL ${interval})`;
  if (isDate)
    return { options: { every, start, end }, sql: `SELECT days_at(range) AS _bucket FROM ${readings}`, count: 6 };

  const zone = dice.chance(0.3) ? dice.pick(ZONES) : undefined;
  const ticks = (reading: string): string => `ticks_at(${reading}, ${perSecond(type)}, '${zone ?? zoneOf(type)}')`;
  const hours = `range(${ticks(`'${start}'`)}::BIGINT, ${ticks(`'${end}'`)}::BIGINT, ${3600n * perSecond(type)})`;
  const sql =
    every === 'PT1H'
      ? `SELECT range::HUGEINT AS _bucket FROM ${hours}`
      : `SELECT ${ticks('range')} AS _bucket FROM ${readings}`;
  return { options: { every, start, end, zone }, sql, count: 49 };
}

export const fillGaps: StepMaker = (input, dice, workshop) => {
  if (dice.at('bounds').chance(0.3)) return boundedByData(input, dice, workshop);
  const fitting = readable(input.columns).filter(({ type }) => ['int', 'date', 'timestamp'].includes(type.kind));
  const [column] = someOf(fitting, dice.at('column'), 1, 1);
  if (!column) return input;
  const buckets = column.type.kind === 'int' ? numberBuckets(dice) : timeBuckets(column, dice);
  return withBuckets(input, column, buckets, dice, workshop);
};

function withBuckets(input: Relation, column: Column, buckets: Buckets, dice: Dice, workshop: Workshop): Relation {
  const others = readable(input.columns).filter((each) => each !== column);
  const by = input.mostRows > 2000 ? [] : someOf(others, dice.at('by'), 0, 2);
  const filled = others.filter(
    (each) => each.type.kind === 'int' && !by.includes(each) && dice.at(each.name).chance(0.5),
  );

  const keyNames = by.map((_, index) => `_key${index}`);
  const rows = `(SELECT ${['*', ...by.map((key, index) => `${termOf(key).sql} AS _key${index}`)]} FROM ${input.table})`;
  const groups = by.length > 0 ? `, (SELECT DISTINCT ${keyNames} FROM ${rows})` : '';
  const added = [
    `_bucket AS ${column.name}`,
    ...by.map((key, index) => `_key${index}, _key${index} AS ${key.name}`),
    ...filled.map((each) => `${hugeint(7)} AS ${each.name}`),
  ];
  const same = [`g._bucket = r.${column.name}`, ...keyNames.map((name) => `g.${name} IS NOT DISTINCT FROM r.${name}`)];
  const missing = `SELECT ${added} FROM (FROM (${buckets.sql}) ${groups}) g ANTI JOIN ${rows} r ON ${same.join(' AND ')}`;
  return extend(input, workshop, {
    step: {
      op: 'fillGaps',
      column: column.name,
      by: by.map((key) => key.name),
      fill: Object.fromEntries(filled.map((each) => [each.name, 7])),
      ...buckets.options,
    },
    sql: `(FROM ${rows} UNION ALL BY NAME ${missing})`,
    order: `${[...keyNames, column.name].map((name) => `${name} NULLS LAST`)}, _row`,
    columns: input.columns.map((each) => (by.includes(each) ? { ...each, fidelity: 'computed' } : each)),
    mostRows: input.mostRows + buckets.count * (by.length > 0 ? input.mostRows : 1),
  });
}
