import {
  BodkinError,
  type EntityKey,
  exactJson,
  ODATA_OPTIONS,
  type Param,
  RESERVED_PARAMS,
  readOData,
} from '../../engine/index.ts';
import type { Question } from '../question.ts';
import type { Call } from '../router.ts';
import { paramsInUrl } from '../views/query-string.ts';
import { openFor } from '../visible-rows.ts';
import { tableOfSet } from './entity-sets.ts';

/** An entity set's name, then maybe a key: `orders(7)` or `orders(RowId=7)`. */
const WITH_KEY = /^(.+)\((?:([^=()]+)=)?(\d{1,15})\)$/;

export interface ODataQuestion {
  readonly table: string;
  readonly key: EntityKey | undefined;
  readonly rows: Question;
  readonly count: Question;
  readonly isProjected: boolean;
}

/** What a request asks of the entity set in its path. `options` holds only those that shape the query. */
export async function questionOf(call: Call, options: ReadonlyMap<string, string>): Promise<ODataQuestion> {
  const resource = call.context.req.param('resource') ?? '';
  const [, entitySet = resource, keyName, digits] = WITH_KEY.exec(resource) ?? [];
  const key = digits === undefined ? undefined : { name: keyName, value: Number(digits) };
  const table = await tableOfSet(call, entitySet);
  const params = await viewParamsOf(call, table);
  const { query, count, isProjected } = readOData({ name: table, params, place: {} }, options, key);
  const identity = exactJson([table, key, [...options], [...params]]);
  return {
    table,
    key,
    rows: { query, identity: `odata ${identity}` },
    count: { query: count, identity: `odata-count ${identity}` },
    isProjected,
  };
}

/** An option with no `$` is a view's param. For a table it is a slip, which must not silently give every row. */
async function viewParamsOf(call: Call, table: string): Promise<Map<string, Param>> {
  const { caller, catalog, request } = call;
  const params = new Map([...paramsInUrl(request.url)].filter(([name]) => !/^[$@]/.test(name)));
  const { searchParams } = new URL(request.url);
  const reserved = RESERVED_PARAMS.find((name) => name !== 'token' && searchParams.has(name));
  const [first = reserved] = params.keys();
  if (first === undefined) return params;
  caller.require('read', table);
  const { view } = await catalog.within(request.signal, (session) => openFor(call, table, undefined, session));
  if (view && !reserved) return params;
  const name = reserved ?? first;
  const meant = ODATA_OPTIONS.find((option) => option === `$${name.toLowerCase()}`);
  const advice = meant ? `Did you mean "${meant}"?` : "OData's own start with $.";
  throw new BodkinError('invalid_request', `There is no option "${name}". ${advice}`, { pointer: name });
}
