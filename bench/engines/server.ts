import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { Agent, request } from 'node:http';
import { connect } from 'node:net';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import type { Plan } from 'bodkin';
import type { Entrant, Row } from '../benchmark.ts';

const COMMAND = fileURLToPath(new URL('../../dist/infra/node/cli.js', import.meta.url));
const PEER = fileURLToPath(new URL('./duckdb-server.ts', import.meta.url));
const SINK = Buffer.alloc(2 ** 18);

/** A server in a child process, asked over one keep-alive connection. */
export class Server {
  readonly #args: readonly string[];
  readonly #agent = new Agent({ keepAlive: true });
  #child: ChildProcess | undefined;
  #origin = '';

  constructor(args: readonly string[]) {
    this.#args = args;
  }

  /** `bodkin serve`, with a folder store. */
  static bodkin(threads: number, store: string, ...flags: string[]): Server {
    return new Server([COMMAND, 'serve', '--port', '0', '--threads', String(threads), '--store', store, ...flags]);
  }

  /** DuckDB behind Hono, with the tables that `setUp` makes. */
  static duckdb(threads: number, setUp: string): Server {
    return new Server(['--import', 'tsx', PEER, String(threads), setUp]);
  }

  get origin(): string {
    return this.#origin;
  }

  async start(): Promise<void> {
    const child = spawn(process.execPath, this.#args, {
      env: {},
      stdio: ['pipe', 'pipe', 'inherit'],
    });
    this.#child = child;
    for await (const line of createInterface({ input: child.stdout })) {
      this.#origin = /http:\/\/[\d.:]+/.exec(line)?.[0] ?? '';
      if (this.#origin) break;
    }
    if (!this.#origin) throw new Error('The server ended before it listened.');
    child.stdout.resume();
  }

  /** Gives the response's body in the pieces in which it came. */
  send(method: string, path: string, body?: Uint8Array | string, contentType?: string): Promise<Buffer[]> {
    const headers = { 'cache-control': 'no-cache', ...(contentType && { 'content-type': contentType }) };
    return new Promise((resolve, reject) => {
      const sent = request(this.#origin + path, { method, headers, agent: this.#agent }, (response) => {
        const chunks: Buffer[] = [];
        response.on('data', (chunk) => chunks.push(chunk)).on('error', reject);
        response.on('end', () => {
          if (Number(response.statusCode) < 300) resolve(chunks);
          else reject(new Error(`${response.statusCode} ${Buffer.concat(chunks)}`));
        });
      });
      sent.on('error', reject).end(body);
    });
  }

  /** Counts a response's bytes, and drops them. Node's client spends more on a long response than a server does. */
  async drain(path: string): Promise<number> {
    const { hostname: host, port } = new URL(this.#origin);
    const socket = connect({ host, port: Number(port), onread: { buffer: SINK, callback: () => true } });
    socket.write(`GET ${path} HTTP/1.1\r\nhost: ${host}\r\ncache-control: no-cache\r\nconnection: close\r\n\r\n`);
    await once(socket, 'close');
    return socket.bytesRead;
  }

  /** Times a plan from the request's first byte to the parsed rows. */
  query(plan: Plan): Entrant {
    const run: Entrant['run'] = async () => {
      const body = await this.send('POST', '/v1/query', JSON.stringify(plan), 'application/json');
      const { rows } = JSON.parse(Buffer.concat(body).toString());
      return { answer: async () => rows };
    };
    return { engine: 'Bodkin', run };
  }

  /** The same for a statement. */
  sql(sql: string): Entrant {
    const run: Entrant['run'] = async () => {
      const body = await this.send('POST', '/v1/sql', JSON.stringify({ sql }), 'application/json');
      const { columns, rows } = JSON.parse(Buffer.concat(body).toString());
      return { answer: async () => rows.map((row: Row) => withValues(row, columns)) };
    };
    return { engine: 'Bodkin', run };
  }

  async stop(): Promise<void> {
    this.#agent.destroy();
    if (this.#child?.kill()) await once(this.#child, 'exit');
  }
}

/** JSON gives dates as text, and also numbers that a double would round. */
function withValues(row: Row, columns: readonly { name: string; type: string }[]): Row {
  const cells = columns.map(({ name, type }) => {
    const cell = row[name];
    if (typeof cell !== 'string' || type === 'string') return [name, cell];
    return [name, type === 'date' ? new Date(cell) : Number(cell)];
  });
  return Object.fromEntries(cells);
}
