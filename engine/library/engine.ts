import { BodkinError } from '../errors.ts';
import { readArrowSync } from '../formats/read.ts';
import { readPlan } from '../frontends/plan/index.ts';
import type { Plan } from '../frontends/plan/schema.ts';
import type { Query } from '../frontends/query.ts';
import { readSql, readSqlParams } from '../frontends/sql/index.ts';
import type { Execution } from '../scheduling/execution.ts';
import type { Runtime } from '../scheduling/runtime.ts';
import type { Contents } from './contents.ts';
import { rowsFromData, type TableData } from './input.ts';
import { keep } from './operations.ts';
import { type Computation, Session } from './session.ts';
import type { Rows } from './storage.ts';
import { Table, type TableArguments } from './table.ts';

export interface TableOptions {
  /** Type names by column, such as `{ price: 'decimal(9,2)' }`. The other columns' types are inferred. */
  readonly types?: Readonly<Record<string, string>>;
}

/** Makes tables, and owns their memory. A platform's `Engine` extends it with the runtime that it can offer. */
export class TableEngine {
  readonly #session: Session;

  constructor(runtime: Runtime) {
    this.#session = new Session(runtime);
  }

  /** The memory that tables and running calls hold. */
  get usedBytes(): number {
    return this.#session.runtime.arena.usedBytes;
  }

  /** Copies an object of arrays or typed arrays, or an array of row objects. NaN, null and undefined are missing. */
  table(data: TableData, { types = {} }: TableOptions = {}): Table {
    return this.#build(({ scope }) => rowsFromData(data, types, scope));
  }

  /** Copies an Arrow IPC file or stream. */
  fromArrow(bytes: Uint8Array | ArrayBuffer): Table {
    const given = bytes instanceof ArrayBuffer ? new Uint8Array(bytes) : bytes;
    if (!(given instanceof Uint8Array)) {
      throw new BodkinError('invalid_request', 'fromArrow takes the bytes of an Arrow file or stream.');
    }
    return this.#build(({ scope, runtime }) => readArrowSync(given, scope, runtime));
  }

  /** Runs a plan as `POST /v1/query` does. `tables` holds those that it names. */
  run(plan: Plan, tables: Readonly<Record<string, Table>> = {}): Table {
    return new Table(this.#session, this.#session.computeSync(this.#over(readPlan(plan), tables)));
  }

  async runAsync(plan: Plan, tables: Readonly<Record<string, Table>> = {}): Promise<Table> {
    return new Table(this.#session, await this.#session.compute(this.#over(readPlan(plan), tables)));
  }

  /** Runs a SELECT as `POST /v1/sql` does. `params` is a list for `$1` and on, or an object for `$name`. */
  async sql(
    text: string,
    tables: Readonly<Record<string, Table>> = {},
    params: readonly unknown[] | Readonly<Record<string, unknown>> = {},
  ): Promise<Table> {
    const query = await readSql(text, readSqlParams(params));
    return new Table(this.#session, await this.#session.compute(this.#over(query, tables)));
  }

  /** Stacks tables in order, skipping nulls. With nothing but nulls, it gives null. */
  merge(...tables: TableArguments): Table | null {
    const [first, ...rest] = this.#present(tables);
    return first?.merge(rest) ?? null;
  }

  async mergeAsync(...tables: TableArguments): Promise<Table | null> {
    const [first, ...rest] = this.#present(tables);
    return first?.mergeAsync(rest) ?? null;
  }

  /** As `merge`, followed by a stable sort on one column. */
  mergeSorted(by: string, ...tables: TableArguments): Table | null {
    const [first, ...rest] = this.#present(tables);
    return first?.mergeSorted(by, rest) ?? null;
  }

  async mergeSortedAsync(by: string, ...tables: TableArguments): Promise<Table | null> {
    const [first, ...rest] = this.#present(tables);
    return first?.mergeSortedAsync(by, rest) ?? null;
  }

  /** Lets calls that are under way finish, and stops the threads. Its tables cannot be read afterwards. */
  close(): Promise<void> {
    return this.#session.close();
  }

  #build(read: (execution: Execution) => Rows): Table {
    const contents = this.#session.during((execution) => keep(read(execution), execution.runtime.arena));
    return new Table(this.#session, contents);
  }

  #over(query: Query, tables: Readonly<Record<string, Table>>): Computation<Contents> {
    return { query, tables: Table.named(this.#session, Object.entries(tables)), finish: keep };
  }

  #present(tables: TableArguments): Table[] {
    const given = tables.flat();
    return [...Table.named(this.#session, given.entries()).keys()].map((index) => given[Number(index)] as Table);
  }
}
