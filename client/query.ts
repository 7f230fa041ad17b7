import { type ExtractionOptions, type Table, tableFromIPC } from '@uwdata/flechette';
import type { Abortable, Call, Connection } from './connection.ts';
import type { Explanation, Format, Result, Row } from './contract.ts';
import { parseResult } from './json.ts';
import { liveResults } from './live.ts';

export interface ReadOptions extends Abortable {
  /** The most rows in a page. Without it, the result is whole. */
  readonly limit?: number;
  /** The `next` of the page before. */
  readonly cursor?: string;
  /** Bypasses the server's result cache. */
  readonly fresh?: boolean;
}

/** By default the Arrow reader would round these to doubles. */
const EXACT_ARROW: ExtractionOptions = { useBigInt: true, useDecimalInt: true, useBigIntTimestamp: true };

/** Rows that the server can give. Nothing is sent until they are read, and each read asks again. */
export class Query<Shape = Row> {
  protected readonly connection: Connection;
  protected readonly call: Call;

  constructor(connection: Connection, call: Call) {
    this.connection = connection;
    this.call = call;
  }

  async rows(options?: ReadOptions): Promise<Shape[]> {
    return (await this.json(options)).rows;
  }

  /** The rows, with their columns, `stats` and `next`. An integer past 2^53 is a bigint, and a decimal is text. */
  async json(options: ReadOptions = {}): Promise<Result<Shape>> {
    const response = await this.#send({ format: 'json', numbers: 'string' }, options);
    if (response.status !== 204) return parseResult(await response.text());
    return { columns: [], rows: [], rowCount: 0, stats: { rowsScanned: 0, blocksSkipped: 0, bytesLoaded: 0 } };
  }

  /** Follows cursors to the end. Every page reads the same versions of the tables. */
  async *pages(options: ReadOptions & { readonly limit: number }): AsyncGenerator<Result<Shape>> {
    let { cursor } = options;
    do {
      const page = await this.json({ ...options, cursor });
      cursor = page.next;
      yield page;
    } while (cursor);
  }

  /** A flechette table. 64-bit integers, unscaled decimals and timestamps are bigints, unless `options` say not. */
  async arrow(options: ReadOptions & ExtractionOptions = {}): Promise<Table> {
    const response = await this.response('arrow', options);
    return tableFromIPC(await response.arrayBuffer(), { ...EXACT_ARROW, ...options });
  }

  /** The response as it streams, to save or to hand to another reader. */
  response(format: Format, options: ReadOptions = {}): Promise<Response> {
    return this.#send({ format }, options);
  }

  #send(query: Call['query'], { limit, cursor, fresh, signal }: ReadOptions): Promise<Response> {
    return this.connection.send({
      ...this.call,
      query: { ...this.call.query, ...query, limit, cursor },
      headers: { ...this.call.headers, 'cache-control': fresh ? 'no-cache' : undefined },
      signal,
    });
  }
}

/** A plan or a SELECT. */
export class Statement<Shape = Row> extends Query<Shape> {
  readonly #explainPath: string;

  constructor(connection: Connection, call: Call, explainPath: string) {
    super(connection, call);
    this.#explainPath = explainPath;
  }

  /** The result's columns and the optimized plan, without running it. */
  async explain({ signal }: Abortable = {}): Promise<Explanation> {
    const response = await this.connection.send({ ...this.call, path: this.#explainPath, signal });
    return response.status === 204 ? { columns: [], plan: '' } : (response.json() as Promise<Explanation>);
  }
}

/** A saved view, with values for its params. */
export class View<Shape = Row> extends Query<Shape> {
  /**
   * The whole result, now and after every change. It connects again if the connection is lost, throws if the server
   * refuses, and ends when the loop is left or `signal` is aborted.
   */
  subscribe({ limit, signal }: Pick<ReadOptions, 'limit' | 'signal'> = {}): AsyncGenerator<Result<Shape>> {
    return liveResults(this.connection, { ...this.call, query: { ...this.call.query, limit }, signal });
  }
}
