import { type ChildProcessByStdio, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { SECRET } from './client.ts';

export const COMMAND = 'dist/infra/node/cli.js';

export interface Running {
  url: string;
  stop(): Promise<void>;
}

export function temporaryFolder() {
  const path = mkdtempSync(join(tmpdir(), 'bodkin-test-'));
  return { path, remove: () => rmSync(path, { recursive: true, force: true }) };
}

export async function addressOf(child: ChildProcessByStdio<null, Readable, null>): Promise<string> {
  const early = once(child, 'exit').then(([code]) => [`The server exited with ${code}.`]);
  const [line] = await Promise.race([once(child.stdout, 'data'), early]);
  const url = /http:\S+/.exec(String(line))?.[0];
  if (!url) throw new Error(String(line));
  return url;
}

/** Starts a program that prints its address, on loopback. */
export async function startProcess(args: string[], env: Record<string, string> = {}) {
  const child = spawn(process.execPath, args, {
    env: { ...process.env, BODKIN_SECRET: SECRET, ...env },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const exited = once(child, 'exit');
  const url = await addressOf(child);
  const stop = async (signal: NodeJS.Signals = 'SIGKILL') => {
    child.kill(signal);
    await exited;
  };
  return { url, stop, child };
}

export function startNode(flags: string[], env?: Record<string, string>) {
  return startProcess([COMMAND, 'serve', '--port', '0', ...flags], env);
}

export function quietWrangler() {
  Object.assign(process.env, {
    WRANGLER_SEND_METRICS: 'false',
    WRANGLER_SEND_ERROR_REPORTS: 'false',
    WRANGLER_HIDE_BANNER: 'true',
    CLOUDFLARE_CF_FETCH_ENABLED: 'false',
  });
}

/** The Worker as wrangler.toml builds it, on workerd with a local R2 bucket. */
export async function startWorker(variables: Record<string, string>): Promise<Running> {
  quietWrangler();
  const { unstable_startWorker } = await import('wrangler');
  const folder = temporaryFolder();
  const bindings = Object.entries(variables).map(([name, value]) => [name, { type: 'plain_text', value }]);
  const worker = await unstable_startWorker({
    config: 'wrangler.toml',
    bindings: Object.fromEntries(bindings),
    dev: {
      server: { hostname: '127.0.0.1', port: 0 },
      inspector: false,
      watch: false,
      persist: folder.path,
      logLevel: 'error',
    },
  });
  return { url: (await worker.url).origin, stop: () => worker.dispose().finally(folder.remove) };
}

export async function startHttp(listener: RequestListener): Promise<Running> {
  const server = createServer(listener).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const stop = async () => {
    server.close();
    server.closeAllConnections();
  };
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, stop };
}
