import { type Arena, ArenaFullError } from '../columns/arena.ts';
import { BodkinError } from '../errors.ts';
import { collectPlan } from '../execution/execute.ts';
import type { Query } from '../frontends/query.ts';
import { type Prepared, prepare } from '../prepare.ts';
import { Execution } from '../scheduling/execution.ts';
import type { Runtime } from '../scheduling/runtime.ts';
import type { Work } from '../scheduling/task.ts';
import { suggestion } from '../suggestions.ts';
import { type Contents, type NamedContents, withTables } from './contents.ts';
import { RecentPlans } from './recent-plans.ts';
import type { Rows } from './storage.ts';

/** A call that computes, written once for its plain form and its Async twin. */
export type Computation<Result> = {
  readonly query: Query;
  /** The tables that it needs, besides those that the query names. */
  readonly uses?: readonly Contents[];
  readonly tables?: NamedContents;
} & Ending<Result>;

/** Turns the query's result, which is alive only meanwhile, into the caller's. `encode` may use the threads. */
type Ending<Result> =
  { finish(rows: Rows, arena: Arena): Result } | { encode(rows: Rows, execution: Execution): Work<Result> };

const NO_TABLES: NamedContents = new Map();

/** What an engine shares with its tables: the runtime, until it is closed, and the calls that are under way. */
export class Session {
  #runtime: Runtime | undefined;
  #closing: Promise<void> | undefined;
  readonly #plans = new RecentPlans();
  readonly #running = new Set<Promise<unknown>>();

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
  }

  get runtime(): Runtime {
    if (!this.#runtime) throw new BodkinError('invalid_request', 'The engine was closed, and its tables with it.');
    return this.#runtime;
  }

  prepare(query: Query, tables: NamedContents = NO_TABLES): Prepared {
    const { runtime } = this;
    const whole = withTables(query, tables);
    return this.#plans.get(whole, () => prepareAnew(whole, runtime, tables));
  }

  /** Gives `action` memory that ends with it. */
  during<Result>(action: (execution: Execution) => Result): Result {
    let execution: Execution | undefined;
    try {
      execution = new Execution(this.runtime);
      return action(execution);
    } catch (error) {
      throw explained(error);
    } finally {
      execution?.close();
    }
  }

  computeSync<Result>(computation: Computation<Result>): Result {
    return this.during((execution) => execution.runSync(this.#work(computation, execution)));
  }

  async compute<Result>(computation: Computation<Result>): Promise<Result> {
    const execution = new Execution(this.runtime);
    const running = execution.run(this.#work(computation, execution));
    this.#running.add(running);
    try {
      return await running;
    } catch (error) {
      throw explained(error);
    } finally {
      this.#running.delete(running);
      execution.close();
    }
  }

  /** Refuses new calls at once, and lets those under way finish. */
  close(): Promise<void> {
    const runtime = this.#runtime;
    this.#runtime = undefined;
    this.#closing ??= Promise.allSettled(this.#running).then(() => runtime?.close());
    return this.#closing;
  }

  *#work<Result>(computation: Computation<Result>, execution: Execution): Work<Result> {
    const { query, uses = [], tables = NO_TABLES } = computation;
    // The caller may dispose of a table while the threads still read it.
    const held = [...uses, ...tables.values()];
    for (const { storage } of held) storage.retain();
    try {
      const { plan, fields } = this.prepare(query, tables);
      const rows = { fields, segments: yield* collectPlan(plan, execution) };
      if ('encode' in computation) return yield* computation.encode(rows, execution);
      return computation.finish(rows, execution.runtime.arena);
    } finally {
      for (const { storage } of held) storage.release();
    }
  }
}

function prepareAnew(query: Query, runtime: Runtime, tables: NamedContents): Prepared {
  const prepared = prepare(query, runtime, ({ name, place }) => {
    const advice = suggestion(name, [...tables.keys()]) || ' Pass tables by name, as in run(plan, { orders }).';
    throw new BodkinError('not_found', `There is no table "${name}".${advice}`, place);
  });
  if (!prepared) throw new BodkinError('invalid_request', 'The plan merges nothing but nulls, so it has no columns.');
  return prepared;
}

function explained(error: unknown): unknown {
  if (!(error instanceof ArenaFullError)) return error;
  const advice = "Call dispose() on tables that you no longer need, or raise the engine's `memory` option.";
  return new BodkinError('limit_exceeded', `The engine is out of memory. ${advice}`);
}
