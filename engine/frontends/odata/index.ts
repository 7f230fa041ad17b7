import { BodkinError } from '../../errors.ts';
import { suggestion } from '../../suggestions.ts';
import type { Ordering, Query, Step, TableRef } from '../query.ts';
import { readApply, readCompute, readFilter, readProperty } from './apply.ts';
import { entitiesOf } from './entities.ts';
import { type Aliases, readAlias, readExpression } from './expressions.ts';
import { Reader } from './reader.ts';

export { edmTypeOf, entitySetName, entityTypeOf, mayBeRenamed } from './model.ts';

/** The options that shape a query, in the order in which they apply. */
export const ODATA_OPTIONS = ['$apply', '$compute', '$filter', '$orderby', '$skip', '$top', '$select'] as const;

type Option = (typeof ODATA_OPTIONS)[number];

const OF_ONE_ENTITY: readonly string[] = ['$compute', '$select'] satisfies Option[];

/** One entity's key, with the name that the URL gave it. */
export interface EntityKey {
  readonly name?: string;
  readonly value: number;
}

export interface ODataQuery {
  readonly query: Query;
  /** One row with the number that `$count` means, whatever `$skip` and `$top` say. */
  readonly count: Query;
  /** The result's properties are not just those of the entity type. */
  readonly isProjected: boolean;
}

/** Reads the query options and parameter aliases of a request for a table's entities, or for the one with `key`. */
export function readOData(table: TableRef, options: ReadonlyMap<string, string>, key?: EntityKey): ODataQuery {
  checkOptions(options, key ? OF_ONE_ENTITY : ODATA_OPTIONS);
  const aliases: Aliases = new Map(
    [...options].flatMap(([name, text]) => (isAlias(name) ? [[name, new Reader(name, text).whole(readAlias)]] : [])),
  );
  const read = <Result>(option: Option, parse: (reader: Reader, aliases: Aliases) => Result | Result[]): Result[] => {
    const text = options.get(option);
    return text === undefined
      ? []
      : ([new Reader(option, text).whole((reader) => parse(reader, aliases))].flat() as Result[]);
  };

  const place = {};
  const from = entitiesOf(table, key?.name);
  const counted = [...read('$apply', readApply), ...read('$compute', readCompute), ...read('$filter', readFilter)];
  const [offset = 0] = key ? [key.value] : read('$skip', readAmount);
  const [n = Infinity] = key ? [1] : read('$top', readAmount);
  const range: Step[] = offset > 0 || n < Infinity ? [{ op: 'head', n, offset, place }] : [];
  const steps = [...counted, ...read('$orderby', readOrderBy), ...range, ...read('$select', readSelect)];
  const count = { name: 'count', formula: { kind: 'call', name: 'count', args: [], place }, place } as const;
  return {
    query: { from, steps },
    count: { from, steps: [...counted, { op: 'agg', by: [], columns: [count], place }] },
    isProjected: steps.some(({ op }) => op === 'select' || op === 'update' || op === 'agg'),
  };
}

function isAlias(name: string): boolean {
  return name.startsWith('@');
}

function checkOptions(options: ReadonlyMap<string, string>, allowed: readonly string[]): void {
  for (const name of options.keys()) {
    if (isAlias(name) || allowed.includes(name)) continue;
    const advice = allowed === OF_ONE_ENTITY ? ' for one entity.' : `.${suggestion(name, allowed)}`;
    throw new BodkinError('invalid_request', `The option "${name}" is not supported${advice}`, { pointer: name });
  }
}

/** No table has 2^50 rows, and sums of such amounts stay exact. */
function readAmount(reader: Reader): number {
  const digits = reader.match(/\d+/y);
  if (!digits) throw reader.expected('a whole number, from 0');
  return Math.min(Number(digits[0]), 2 ** 50);
}

/** Null is less than any value. */
function readOrderBy(reader: Reader, aliases: Aliases): Step {
  const { place } = reader;
  const by = reader.list((): Ordering => {
    const { formula } = readExpression(reader, aliases);
    const descending = reader.keyword('asc', 'desc') === 'desc';
    return { formula, descending, nullsFirst: !descending };
  });
  return { op: 'sort', by, place };
}

function readSelect(reader: Reader): Step[] {
  const { place } = reader;
  const items = reader.list(() => (reader.take('*') ? undefined : readProperty(reader)));
  const columns = items.filter((item) => item !== undefined);
  if (columns.length === 0) return [];
  // Beside a star, names change nothing, but they must exist.
  return [{ op: columns.length < items.length ? 'update' : 'select', columns, place }];
}
