import type { TableSource } from '../columns/table-source.ts';
import { BodkinError, type Place } from '../errors.ts';
import type { InlineTable, Source } from '../frontends/query.ts';
import { typeOfText } from '../functions/coercion.ts';
import { type ColumnRef, type Literal, literal } from '../plan/expression.ts';
import { finerUnit } from '../types/clock.ts';
import { type DataType, type Field, STRING, TICKS_PER_SECOND, TIMESTAMP, type TimeUnit } from '../types/data-type.ts';
import type { Binding } from './binding.ts';
import { bindCall } from './calls.ts';
import { castLiteral } from './casts.ts';
import { NodeBuilder } from './node-builder.ts';
import { DURATION } from './overloads.ts';
import { type Relation, relationOf } from './relation.ts';

export function bindScan(name: string, table: TableSource, binding: Binding): Relation {
  const columns = columnsFor(table.fields, binding);
  const output = [...columns.values()];
  return { node: { kind: 'scan', name, table, indexes: output.map((_, index) => index), output }, columns };
}

export function bindValues({ rows, fields, values }: InlineTable, place: Place, binding: Binding): Relation {
  binding.spend('generatedRows', rows, place);
  const columns = columnsFor(fields, binding);
  return { node: { kind: 'values', rows, values, output: [...columns.values()] }, columns };
}

/** Empty rows, and `start + i * period` for each. */
export function bindTimeTable(source: Source & { kind: 'timeTable' }, binding: Binding): Relation {
  const { place } = source;
  const texts = [
    [source.period, DURATION],
    [source.start, TIMESTAMP],
    [source.end ?? source.start, TIMESTAMP],
  ] as const;
  const unit = texts.map(([text, usual]) => (typeOfText(text, usual) as { unit: TimeUnit }).unit).reduce(finerUnit);
  const read = (key: 'period' | 'start' | 'end', type: DataType): Literal & { value: bigint } => {
    const at = { pointer: `${place.pointer ?? ''}/${key}` };
    const value = castLiteral(literal(STRING, source[key] ?? ''), type, 'exact', at).value as bigint;
    if (key === 'period' && value <= 0n)
      throw new BodkinError('invalid_value', 'The period must be greater than zero.', at);
    return { kind: 'literal', type, value, param: key };
  };
  const period = read('period', { kind: 'duration', unit });
  const start = read('start', { kind: 'timestamp', unit, zone: 'UTC' });
  const perSecond = TICKS_PER_SECOND[unit];
  const rowsBefore = (end: bigint): number =>
    Math.max(0, Number((end - start.value + period.value - 1n) / period.value));
  const rowsAt = (millis: number): number => rowsBefore((BigInt(Math.floor(millis)) * perSecond + 999n) / 1000n);
  const nextTick = (millis: number): number =>
    Number(((start.value + BigInt(rowsAt(millis)) * period.value) * 1000n) / perSecond) + 1;
  const rows = source.end === undefined ? rowsAt(binding.now(nextTick)) : rowsBefore(read('end', start.type).value);

  const builder = new NodeBuilder(binding, bindValues({ rows, fields: [], values: [] }, place, binding).node);
  const elapsed = bindCall('multiply', [period, builder.position()], { binding, place });
  const column = builder.define('Timestamp', bindCall('add', [start, elapsed], { binding, place }));
  return relationOf(builder.build(), new Map([['Timestamp', column]]));
}

function columnsFor(fields: readonly Field[], binding: Binding): Map<string, ColumnRef> {
  return new Map(fields.map(({ name, type }) => [name, binding.column(name, type)]));
}
