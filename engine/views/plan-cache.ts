import { SizedCache } from '../columns/sized-cache.ts';
import type { TableSource } from '../columns/table-source.ts';
import type { Literal } from '../plan/expression.ts';
import { inputsOf } from '../plan/tree.ts';
import type { Prepared } from '../prepare.ts';
import type { Template } from '../templates/template.ts';
import { shortDigest } from '../types/cache-keys.ts';
import type { Value } from '../types/data-type.ts';
import { BYTES_PER_CHARACTER, QueryCache } from './query-cache.ts';

/** Each of the three caches lies outside the arena, and takes at most this share of its size; that of plans, more. */
const SHARE = 1 / 64;
const MAX_BYTES = 16 * 2 ** 20;

/** Roughly, on the heap. A plan's programs last as long as it does. */
const OBJECT_BYTES = 200;
const PROGRAM_BYTES = 32_768;
/** The plans that are kept for one query, whose params' values may each need their own. */
const MAX_VARIANTS = 8;

/** A plan keeps its tables' descriptions alive, so they count towards its size. */
export function planBytes({ size }: Prepared, tables: readonly TableSource[]): number {
  const objects = tables.reduce((sum, { fields, segments }) => sum + fields.length * segments.length, size);
  return PROGRAM_BYTES + objects * OBJECT_BYTES;
}

export type Remembered = Map<string, Map<string, Value>>;

/** The tables and views that a query reads, in the order in which they were opened. */
export interface PlanInputs {
  /** Names their versions. */
  readonly revision: string;
  readonly opened: readonly { readonly table: TableSource }[];
}

interface Variant {
  /** Its parts are the tables of its inputs. */
  readonly template: Template<Prepared | undefined>;
  /** Unless it does, it suits only the versions that it was made for. */
  readonly outlastsAppends: boolean;
  readonly bytes: number;
}

export interface Plans {
  readonly revision: string;
  /** For each input, what an append leaves as it is. */
  readonly lineages: readonly (string | undefined)[];
  readonly digest: string;
  readonly variants: readonly Variant[];
}

/**
 * What spares a repeated query its parsing and planning. It is plain data, so requests can share it. A key names the
 * query's form and its caller.
 */
export class PlanCache {
  readonly queries: QueryCache;
  readonly #plans: SizedCache<Plans>;
  readonly #remembered: SizedCache<Remembered>;

  constructor(arenaBytes: number) {
    const budget = Math.min(MAX_BYTES, arenaBytes * SHARE);
    this.queries = new QueryCache(budget);
    this.#plans = new SizedCache(Math.min(4 * MAX_BYTES, 2 * arenaBytes * SHARE));
    this.#remembered = new SizedCache(budget);
  }

  /** The plans for these versions of the inputs, with a digest of the key and the versions. */
  plansFor(key: string, { revision, opened }: PlanInputs): Plans {
    const known = this.#plans.get(key);
    if (known?.revision === revision) return known;
    const lineages = opened.map(({ table }) => table.lineage);
    const hasGrown =
      known?.lineages.length === lineages.length &&
      lineages.every((lineage, n) => lineage !== undefined && lineage === known.lineages[n]);
    const variants = hasGrown ? known.variants.filter(({ outlastsAppends }) => outlastsAppends) : [];
    const plans = { revision, lineages, digest: shortDigest(`${revision}\n${key}`), variants };
    if (variants.length > 0) this.#keep(key, plans);
    return plans;
  }

  /** One of the plans, for these params, and reading the tables as this request sees them. */
  fill({ variants }: Plans, values: readonly Literal[], tables: readonly TableSource[]): Prepared | undefined {
    return variants.find(({ template }) => template.fill(values, tables))?.template.latest;
  }

  add(key: string, plans: Plans, template: Template<Prepared | undefined>, tables: readonly TableSource[]): void {
    const prepared = template.latest as Prepared;
    const nodes = [prepared.plan.root];
    for (const node of nodes) for (const input of inputsOf(node)) nodes.push(input);
    // The order of joins may have been chosen by the tables' sizes, and two versions of a table may come apart.
    const outlastsAppends = !nodes.some(({ kind }) => kind === 'join') && new Set(tables).size === tables.length;
    const bytes = planBytes(prepared, tables) + key.length * BYTES_PER_CHARACTER;
    const variants = [{ template, outlastsAppends, bytes }, ...plans.variants.slice(0, MAX_VARIANTS - 1)];
    this.#keep(key, { ...plans, variants });
  }

  /** Drops the plans that read a table or view which was replaced or dropped. */
  forgetLineage(lineage: string): void {
    this.#plans.clear(({ lineages }) => lineages.includes(lineage));
  }

  #keep(key: string, plans: Plans): void {
    this.#plans.set(
      key,
      plans,
      plans.variants.reduce((sum, { bytes }) => sum + bytes, 0),
    );
  }

  /** The results of registered functions under a view's `lazyUpdate`. */
  remembered(key: string): Remembered {
    return this.#remembered.get(key) ?? new Map();
  }

  /** Call it once a query has added to them. */
  remember(key: string, results: Remembered): void {
    let bytes = 0;
    for (const calls of results.values()) {
      for (const [args, value] of calls) bytes += OBJECT_BYTES + 2 * (args.length + String(value).length);
    }
    if (bytes > 0) this.#remembered.set(key, results, bytes);
  }
}
