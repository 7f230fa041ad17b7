import { SizedCache } from '../columns/sized-cache.ts';
import type { Param, Query } from '../frontends/query.ts';
import type { Literal } from '../plan/expression.ts';
import { LITERAL_VALUE, StandIn } from '../templates/trace.ts';
import { exactJson } from '../types/cache-keys.ts';
import { typeName } from '../types/data-type.ts';

/** Rough sizes on the heap. */
const ENTRY_BYTES = 2048;
export const BYTES_PER_CHARACTER = 32;

type Params = ReadonlyMap<string, Param>;

/** The params that a query leaves open: it holds their stand-ins, and each request brings their values. */
export interface OpenParams {
  readonly standIns: readonly Literal[];
  readonly values: readonly Literal[];
}

export interface OpenQuery extends OpenParams {
  readonly query: Query;
  /** The same for queries that differ only in `values`, and for no others. */
  readonly form: string;
}

/** Parsed queries. They hold no value of a param that is open, so callers can share them. */
export class QueryCache {
  readonly #queries: SizedCache<Pick<OpenQuery, 'query' | 'standIns'>>;
  #made = 0;

  constructor(budget: number) {
    this.#queries = new SizedCache(budget);
  }

  /** `key` names all that `read` depends on besides its params, and `length` is that of the text that it reads. */
  async get(
    key: string,
    params: Params,
    read: (params: Params) => Query | Promise<Query>,
    length = 0,
  ): Promise<OpenQuery> {
    const values: Literal[] = [];
    let form = '';
    for (const [name, param] of params) {
      if (isOpen(param)) values.push(param.value);
      form += `${name.length} ${name} ${isOpen(param) ? typeName(param.value.type) : spelled(param)};`;
    }
    form += `\n${key}`;
    let known = this.#queries.get(form);
    if (!known) {
      const opened = new Map(Array.from(params, ([name, param]) => [name, this.#opened(param)]));
      const standIns = Array.from(opened.values(), ({ value }) => value).filter((value) => value instanceof StandIn);
      known = { query: await read(opened), standIns };
      this.#queries.set(form, known, ENTRY_BYTES + (form.length + length) * BYTES_PER_CHARACTER);
    }
    return { query: known.query, standIns: known.standIns, values, form };
  }

  #opened(param: Param): Param {
    return isOpen(param) ? { value: StandIn.for(param.value, `${++this.#made}`, LITERAL_VALUE) } : param;
  }
}

function spelled({ value, items = [] }: Param): string {
  return exactJson([value, ...items].map(({ type, value, digits }) => [typeName(type), value, digits]));
}

/** A null, a list or a struct shapes a query more than its type tells. */
function isOpen({ value }: Param): boolean {
  return typeof value.value !== 'object';
}
