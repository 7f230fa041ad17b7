import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join, resolve } from 'node:path';
import { onTestFinished } from 'vitest';
import { addressOf, COMMAND, startHttp, temporaryFolder } from '../service/support/servers.ts';

const SERVER = /(https?:\/\/)?(localhost:8787|127\.0\.0\.1:8787|bodkin\.example\.com)/g;
const FILE_HOST = /https:\/\/data\.example\.com/g;
const ORDERS = 'docs/orders.csv';

export interface Outcome {
  failure?: string;
  printed: string;
}

/** Someone who follows a page, in a folder of their own. Variables that one block sets are there for the next. */
export class Reader {
  readonly #folder: string;
  #variables: NodeJS.ProcessEnv;
  #server?: { url: string; stop(): Promise<unknown> };
  #fileHost?: string;

  constructor() {
    const { path, remove } = temporaryFolder();
    this.#folder = path;
    onTestFinished(async () => {
      await this.#server?.stop();
      remove();
    });
    for (const folder of ['bin', 'docs', 'node_modules']) mkdirSync(join(path, folder));
    copyFileSync(ORDERS, join(path, ORDERS));
    symlinkSync(resolve('.'), join(path, 'node_modules/bodkin'));
    for (const name of ['hono', 'vega-datasets'])
      symlinkSync(resolve('node_modules', name), join(path, 'node_modules', name));
    writeFileSync(join(path, 'bin/bodkin'), `#!/bin/sh\nexec node '${resolve(COMMAND)}' "$@"\n`, { mode: 0o755 });
    this.write('.curlrc', 'silent\nshow-error\nfail-with-body\nwrite-out = "\\n"\n');
    const PATH = [join(path, 'bin'), dirname(process.execPath), process.env.PATH].join(delimiter);
    this.#variables = { PATH, CURL_HOME: path, PORT: '0' };
  }

  write(name: string, text: string): void {
    writeFileSync(join(this.#folder, name), text);
  }

  /** Puts this server in the place of the last. */
  async serve(code: string): Promise<void> {
    await this.#server?.stop();
    const script = (await this.localized(code)).replace(/^bodkin serve/m, 'exec $&');
    const child = spawn('bash', ['-euc', script], { ...this.#place(), stdio: ['ignore', 'pipe', 'inherit'] });
    const exited = once(child, 'exit');
    const stop = () => Promise.all([child.kill('SIGKILL'), exited]);
    this.#server = { url: await addressOf(child), stop };
    this.#variables.BODKIN_URL = this.#server.url;
  }

  async shell(code: string): Promise<Outcome> {
    const keepVariables = `trap 'env -0 >.variables' EXIT`;
    const outcome = await this.#run('bash', ['-aeuo', 'pipefail', '-c'], `${keepVariables}\n${code}`);
    const variables = readFileSync(join(this.#folder, '.variables'), 'utf8').matchAll(/(\w+)=(.*?)\0/gs);
    this.#variables = Object.fromEntries(Array.from(variables, ([, name, value]) => [name, value]));
    return outcome;
  }

  javaScript(code: string): Promise<Outcome> {
    return this.#run(process.execPath, ['--input-type=module', '--eval'], code);
  }

  python(code: string): Promise<Outcome> {
    return this.#run(process.env.PYTHON ?? 'python3', ['-c'], code);
  }

  /** The text with this reader's servers for the manual's. They start when they are first named. */
  async localized(text: string): Promise<string> {
    if (text.match(FILE_HOST) && !this.#fileHost) {
      const { url, stop } = await startHttp((_, response) => response.end(readFileSync(ORDERS)));
      onTestFinished(stop);
      this.#fileHost = url;
    }
    if ((text.match(SERVER) || text.includes('bodkin upload')) && !this.#server) await this.#serveOrders();
    const local = text.replace(FILE_HOST, `${this.#fileHost}`).replace(SERVER, `${this.#server?.url}`);
    const [foreign] = /https?:\/\/(?!127\.0\.0\.1:)\S+/.exec(local) ?? [];
    if (foreign) throw new Error(`An example that runs may not name ${foreign}.`);
    return local;
  }

  async #serveOrders(): Promise<void> {
    await this.serve('bodkin serve');
    const { BODKIN_URL, BODKIN_SECRET } = this.#variables;
    const headers = BODKIN_SECRET ? { authorization: `Bearer ${BODKIN_SECRET}` } : undefined;
    await fetch(`${BODKIN_URL}/v1/tables/orders`, { method: 'PUT', body: readFileSync(ORDERS), headers });
  }

  async #run(program: string, args: string[], code: string): Promise<Outcome> {
    const local = await this.localized(code);
    return new Promise((done) => {
      execFile(program, [...args, local], { ...this.#place(), timeout: 240_000 }, (error, printed, complaints) =>
        done({ failure: error ? `${complaints}${printed}` || error.message : undefined, printed }),
      );
    });
  }

  #place() {
    return { cwd: this.#folder, env: this.#variables };
  }
}
