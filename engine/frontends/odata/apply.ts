import { literal } from '../../plan/expression.ts';
import { INT64, NULL } from '../../types/data-type.ts';
import type { NamedFormula, Rewrite, Step } from '../query.ts';
import { type Aliases, readExpression } from './expressions.ts';
import { applied, conditionOf, type Term } from './operators.ts';
import type { Reader } from './reader.ts';

const METHODS = { sum: 'sum', average: 'avg', min: 'min', max: 'max', countdistinct: 'countDistinct' };
const METHOD_NAMES = Object.keys(METHODS) as (keyof typeof METHODS)[];

/** The registry's sum of no rows is 0. A group always has a row. */
const sumOrNull: Rewrite = ([x], { call }) =>
  call('ifElse', call('equal', call('count'), literal(INT64, 0n)), literal(NULL, null), call('sum', x));

/** The transformations of `$apply`, from the data aggregation extension. */
export function readApply(reader: Reader, aliases: Aliases): Step[] {
  return reader.list(() => readTransformation(reader, aliases), '/').flat();
}

export function readFilter(reader: Reader, aliases: Aliases): Step {
  const { place } = reader;
  return { op: 'filter', where: conditionOf(readExpression(reader, aliases)), place };
}

export function readCompute(reader: Reader, aliases: Aliases): Step {
  const { place } = reader;
  return { op: 'update', columns: reader.list(() => named(readExpression(reader, aliases), reader)), place };
}

export function readProperty(reader: Reader): NamedFormula {
  const property = reader.name('a property');
  return { ...property, formula: { kind: 'column', ...property } };
}

function readTransformation(reader: Reader, aliases: Aliases): Step[] {
  const { place } = reader;
  switch (reader.keyword('filter', 'compute', 'aggregate', 'groupby', 'identity')) {
    case 'filter':
      return [reader.bracketed(() => readFilter(reader, aliases))];
    case 'compute':
      return [reader.bracketed(() => readCompute(reader, aliases))];
    case 'aggregate':
      return [{ op: 'agg', by: [], columns: readAggregates(reader, aliases, { isGrouped: false }), place }];
    case 'groupby':
      return [reader.bracketed(() => readGroupBy(reader, aliases))];
    case 'identity':
      return [];
    default:
      throw reader.expected('filter, compute, groupby or aggregate');
  }
}

function readGroupBy(reader: Reader, aliases: Aliases): Step {
  const { place } = reader;
  const by = reader.bracketed(() => reader.list(() => readProperty(reader)));
  if (!reader.take(',')) return { op: 'agg', by, columns: [], place };
  reader.expect('aggregate');
  return { op: 'agg', by, columns: readAggregates(reader, aliases, { isGrouped: true }), place };
}

function readAggregates(reader: Reader, aliases: Aliases, { isGrouped }: { isGrouped: boolean }): NamedFormula[] {
  const readOne = (): Term => {
    const { place } = reader;
    if (reader.keyword('$count')) return applied('count', '$count', [], place);
    const input = readExpression(reader, aliases);
    reader.expect('with');
    const method = reader.keyword(...METHOD_NAMES);
    if (!method) throw reader.expected(`one of ${METHOD_NAMES.join(', ')}`);
    return applied(method === 'sum' && !isGrouped ? sumOrNull : METHODS[method], method, [input], place);
  };
  return reader.bracketed(() => reader.list(() => named(readOne(), reader)));
}

function named({ formula }: Term, reader: Reader): NamedFormula {
  reader.expect('as');
  const { place } = reader;
  const name = reader.match(/[\p{L}\p{Nl}_][\p{L}\p{Nl}\p{Nd}\p{Mn}\p{Mc}\p{Pc}]{0,127}/uy)?.[0];
  if (!name) throw reader.expected('a name for the result');
  return { name, formula, place };
}
