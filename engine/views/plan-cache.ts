import { SizedCache } from '../columns/sized-cache.ts';
import type { TableSource } from '../columns/table-source.ts';
import type { Query } from '../frontends/query.ts';
import { mapInputs } from '../optimizer/tree.ts';
import type { PlanNode } from '../plan/node.ts';
import type { Prepared } from '../prepare.ts';
import type { Value } from '../types/data-type.ts';

/** Each of the three caches lies outside the arena, and takes at most this share of its size. */
const SHARE = 1 / 64;
const MAX_BYTES = 16 * 2 ** 20;

/** Rough sizes on the heap. */
const ENTRY_BYTES = 2048;
const OBJECT_BYTES = 200;
const BYTES_PER_CHARACTER = 32;

export type Remembered = Map<string, Map<string, Value>>;

export interface PlanInput {
  readonly table: TableSource;
  readonly view?: unknown;
  readonly commit?: string;
}

export interface CachedPlan {
  /** Names the versions that it reads. */
  readonly revision: string;
  /** Of its key and revision. */
  readonly digest: string;
  readonly prepared: Prepared;
  /** Its tables and views, in the order in which they were opened. */
  readonly inputs: readonly PlanInput[];
}

/** What spares a repeated query its parsing and planning. It is plain data, so requests can share it. */
export class PlanCache {
  readonly #queries: SizedCache<Query>;
  readonly #plans: SizedCache<CachedPlan>;
  readonly #remembered: SizedCache<Remembered>;

  constructor(arenaBytes: number) {
    const budget = Math.min(MAX_BYTES, arenaBytes * SHARE);
    this.#queries = new SizedCache(budget);
    this.#plans = new SizedCache(budget);
    this.#remembered = new SizedCache(budget);
  }

  query(key: string): Query | undefined {
    return this.#queries.get(key);
  }

  /** `length` is that of the text that the query was read from. */
  addQuery(key: string, query: Query, length = key.length): Query {
    this.#queries.set(key, query, ENTRY_BYTES + length * BYTES_PER_CHARACTER);
    return query;
  }

  plan(key: string, revision: string): CachedPlan | undefined {
    const plan = this.#plans.get(key);
    return plan?.revision === revision ? plan : undefined;
  }

  /** The key's plan over these inputs, if they differ from its own by appended rows alone. */
  planAfterAppends(key: string, inputs: readonly PlanInput[]): Prepared | undefined {
    const plan = this.#plans.get(key);
    if (plan?.inputs.length !== inputs.length) return undefined;
    const grown = new Map<TableSource, TableSource>();
    for (const [at, { table, view, commit }] of plan.inputs.entries()) {
      const now = inputs[at];
      const isSame = view ? now.commit === commit : table.lineage && now.table.lineage === table.lineage;
      if (!isSame || grown.has(table)) return undefined;
      grown.set(table, now.table);
    }
    let hasJoin = false;
    const moved = (node: PlanNode): PlanNode => {
      hasJoin ||= node.kind === 'join';
      return node.kind === 'scan' ? { ...node, table: grown.get(node.table) ?? node.table } : mapInputs(node, moved);
    };
    const root = moved(plan.prepared.plan.root);
    // The order of joins may have been chosen by the tables' sizes.
    return hasJoin ? undefined : { ...plan.prepared, plan: { ...plan.prepared.plan, root } };
  }

  /** A plan keeps its tables' descriptions alive, so they count towards its size. */
  addPlan(key: string, plan: CachedPlan): void {
    const objects = plan.inputs.reduce((sum, { table }) => sum + table.fields.length * table.segments.length, 0);
    const inlineBytes = key.length * BYTES_PER_CHARACTER;
    this.#plans.set(key, plan, ENTRY_BYTES + inlineBytes + (plan.prepared.size + objects) * OBJECT_BYTES);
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
