import { SizedCache } from '../columns/sized-cache.ts';
import type { TableSource } from '../columns/table-source.ts';
import type { Query, Source } from '../frontends/query.ts';
import { isRepeatable, type Prepared } from '../prepare.ts';
import { exactValue } from '../types/cache-keys.ts';
import { planBytes } from '../views/plan-cache.ts';

const MAX_BYTES = 8 * 2 ** 20;
/** A query with more parts than this, such as one with a long list, is planned each time. */
const MAX_PARTS = 2000;

/** The plans of an engine's latest calls. Tables never change, so a call that is repeated can reuse its plan and programs. */
export class RecentPlans {
  readonly #plans = new SizedCache<Prepared>(MAX_BYTES);
  readonly #numbers = new WeakMap<TableSource, number>();
  #count = 0;

  /** For a query whose tables are all `given`. */
  get(query: Query, prepare: () => Prepared): Prepared {
    const tables: TableSource[] = [];
    const key = this.#keyOf(query, tables);
    const known = key && this.#plans.get(key);
    if (known) return known;
    const prepared = prepare();
    if (key && isRepeatable(prepared)) this.#plans.set(key, prepared, planBytes(prepared, tables));
    return prepared;
  }

  /** Lists the query's tables too. There is no key for one that holds a function, as SQL's do. */
  #keyOf(query: Query, tables: TableSource[]): string | undefined {
    // Params are there to vary, and making a key adds a fifth to a small call.
    if ([query, ...query.steps].some(({ environment }) => environment?.params.size)) return undefined;
    let room = MAX_PARTS;
    const key = JSON.stringify(query, (_, part) => {
      room -= typeof part === 'function' ? Infinity : typeof part === 'object' ? (part?.length ?? part?.size ?? 1) : 0;
      if (room < 0) return undefined;
      if (part instanceof Map) return [...part];
      if (part?.kind !== 'given') return exactValue(part);
      const { table, name } = part as Source & { kind: 'given' };
      if (!this.#numbers.has(table)) this.#numbers.set(table, this.#count++);
      tables.push(table);
      return [name, this.#numbers.get(table)];
    });
    return room < 0 ? undefined : key;
  }
}
