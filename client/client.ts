import { type Abortable, type Call, type ClientOptions, Connection, pathOf } from './connection.ts';
import type {
  FunctionInfo,
  ListedTable,
  Params,
  Plan,
  Row,
  SqlParams,
  TableInfo,
  TableSource,
  TextOptions,
  Token,
  TokenRequest,
  Version,
  ViewDefinition,
  ViewInfo,
} from './contract.ts';
import { exactJson, jsonBody, parseExact } from './json.ts';
import type { PlanBuilder } from './plan-builder.ts';
import { Query, Statement, View } from './query.ts';

/** A file in any format that the server reads, as its contents or its text; or row objects. */
export type TableData = Blob | ArrayBuffer | Uint8Array | ReadableStream<Uint8Array> | string | readonly object[];

export interface WriteOptions extends Abortable {
  /** Writes only if the table or view is at this version; with 0, only if there is none. */
  readonly ifVersion?: number;
}

export interface UploadOptions extends WriteOptions, TextOptions {
  /** Where the file's first bytes do not tell its format. */
  readonly contentType?: string;
}

export interface AppendOptions extends UploadOptions {
  /** A repeat with this key adds nothing, so the append is safe to try again. */
  readonly idempotencyKey?: string;
}

/**
 * A Bodkin server. What it refuses is thrown as an `ApiError`.
 *
 * @example
 * const bodkin = new Client('http://localhost:8787', { token });
 * await bodkin.sql('SELECT count(*) AS n FROM orders WHERE price > $1', [100]).rows();
 */
export class Client {
  readonly #connection: Connection;

  /** `url` may have a path, and in a page it may be relative. */
  constructor(url: string | URL, options: ClientOptions = {}) {
    this.#connection = new Connection(url, options);
  }

  /** Text is sent as it is, as the plan's JSON. */
  query<Shape = Row>(plan: Plan | PlanBuilder | string): Statement<Shape> {
    return new Statement(this.#connection, { method: 'POST', path: 'v1/query', ...jsonBody(plan) }, 'v1/explain');
  }

  sql<Shape = Row>(sql: string, params?: SqlParams): Statement<Shape> {
    const call = { method: 'POST', path: 'v1/sql', ...jsonBody({ sql, params }) };
    return new Statement(this.#connection, call, 'v1/sql/explain');
  }

  table<Shape = Row>(name: string, { version }: { readonly version?: number } = {}): Query<Shape> {
    return new Query(this.#connection, { path: `${pathOf('tables', name)}/rows`, query: { version } });
  }

  view<Shape = Row>(name: string, params: Params = {}): View<Shape> {
    const query = Object.fromEntries(Object.entries(params).map(([key, value]) => [key, paramText(key, value)]));
    return new View(this.#connection, { path: `${pathOf('views', name)}/rows`, query });
  }

  /** Creates or replaces a table. */
  upload(name: string, data: TableData, options: UploadOptions = {}): Promise<TableInfo> {
    return this.#connection.json({ method: 'PUT', path: pathOf('tables', name), ...fileCall(data, options) });
  }

  append(name: string, data: TableData, options: AppendOptions = {}): Promise<TableInfo> {
    return this.#connection.json({
      method: 'POST',
      path: `${pathOf('tables', name)}/rows`,
      ...fileCall(data, options),
    });
  }

  /** Makes a table of data that stays where it is. */
  register(name: string, source: TableSource, options: WriteOptions & TextOptions = {}): Promise<TableInfo> {
    const call = fileCall(exactJson(source), { ...options, contentType: 'application/json' });
    return this.#connection.json({ method: 'PUT', path: `${pathOf('tables', name)}/source`, ...call });
  }

  /** A file of the server's `--data` folder that cannot be read has only `name` and `error`. */
  async tables(): Promise<ListedTable[]> {
    return (await this.#connection.json<{ tables: ListedTable[] }>({ path: 'v1/tables' })).tables;
  }

  describeTable(name: string, { version }: { readonly version?: number } = {}): Promise<TableInfo> {
    return this.#connection.json({ path: pathOf('tables', name), query: { version } });
  }

  /** Newest first. */
  async versions(name: string, query: { readonly limit?: number; readonly before?: number } = {}): Promise<Version[]> {
    const path = `${pathOf('tables', name)}/versions`;
    return (await this.#connection.json<{ versions: Version[] }>({ path, query })).versions;
  }

  async dropTable(name: string, options: WriteOptions = {}): Promise<void> {
    await this.#connection.send({ method: 'DELETE', path: pathOf('tables', name), ...guarded(options) });
  }

  /** Text is sent as it is, as the definition's JSON. */
  saveView(
    name: string,
    definition: (Omit<ViewDefinition, 'plan'> & { readonly plan?: Plan | PlanBuilder }) | string,
    options: WriteOptions = {},
  ): Promise<ViewInfo> {
    return this.#exactly({ method: 'PUT', path: pathOf('views', name), ...guarded(options, jsonBody(definition)) });
  }

  async views(): Promise<ViewInfo[]> {
    return (await this.#exactly<{ views: ViewInfo[] }>({ path: 'v1/views' })).views;
  }

  /** An admin also gets its `plan` or `sql`. */
  describeView(name: string): Promise<ViewInfo> {
    return this.#exactly({ path: pathOf('views', name) });
  }

  async dropView(name: string, options: WriteOptions = {}): Promise<void> {
    await this.#connection.send({ method: 'DELETE', path: pathOf('views', name), ...guarded(options) });
  }

  mintToken(request: TokenRequest): Promise<Token> {
    return this.#connection.json({ method: 'POST', path: 'v1/tokens', ...jsonBody(request) });
  }

  async functions(): Promise<FunctionInfo[]> {
    return (await this.#connection.json<{ functions: FunctionInfo[] }>({ path: 'v1/functions' })).functions;
  }

  async #exactly<Body>(call: Call): Promise<Body> {
    return parseExact(await (await this.#connection.send(call)).text());
  }
}

type CallParts = Omit<Call, 'path'>;

function guarded({ ifVersion, signal }: WriteOptions, call: CallParts = {}): CallParts {
  const guard =
    ifVersion === 0 ? { 'if-none-match': '*' } : ifVersion === undefined ? {} : { 'if-match': `"${ifVersion}"` };
  return { ...call, headers: { ...call.headers, ...guard }, signal };
}

function fileCall(data: TableData, options: AppendOptions): CallParts {
  const { ifVersion, signal, contentType, idempotencyKey, types, ...text } = options;
  const { body, headers } = Array.isArray(data) ? jsonBody(data) : { body: data as Call['body'] };
  return guarded(
    { ifVersion, signal },
    {
      query: { ...text, types: typeof types === 'object' ? JSON.stringify(types) : types },
      headers: { 'content-type': contentType, 'idempotency-key': idempotencyKey, ...headers },
      body,
    },
  );
}

/** A list goes as JSON, so that its items may hold commas. */
function paramText(name: string, value: unknown): unknown {
  if (value === null) throw new TypeError(`A URL cannot hold the null in "${name}". Read the view in a plan instead.`);
  return Array.isArray(value) ? exactJson(value) : value instanceof Date ? value.toISOString() : value;
}
