import { on } from 'node:events';
import { readdir, readFile } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Miniflare, type MiniflareOptions, fetch as upgrade, type WebSocket } from 'miniflare';
import type { Row } from '../benchmark.ts';
import type { Bundle } from './bundle.ts';

const SECRET = crypto.randomUUID();
const SAMPLE_MILLIS = 5;
const ANSWER_MILLIS = 20_000;
const BASE = { name: 'bodkin', host: '127.0.0.1', port: 0, cf: false, r2Buckets: ['STORE'] };
const EMPTY = { modules: true, script: 'export default { fetch: () => new Response() };' } as const;

export interface Probe {
  readonly wasmBytes: number;
  /** The most that was on its way from the Cache API or R2 at once. */
  readonly readingBytes: number;
  /** How many segments were read from R2, and how much of them. */
  readonly segments: number;
  readonly segmentBytes: number;
}

export interface Result {
  readonly rows: Row[];
  readonly stats: { readonly rowsScanned: number };
}

/** Makes a local R2 bucket in the folder `bucket`, with the objects of a folder store. */
export async function copyToBucket(store: string, bucket: string): Promise<void> {
  const runtime = new Miniflare({ ...BASE, ...EMPTY, r2Persist: bucket });
  try {
    const objects = await runtime.getR2Bucket('STORE');
    for (const entry of await readdir(join(store, 'tables'), { recursive: true, withFileTypes: true })) {
      const path = join(entry.parentPath, entry.name);
      if (entry.isFile()) await objects.put(relative(store, path), new Uint8Array(await readFile(path)));
    }
  } finally {
    await runtime.dispose();
  }
}

/** The time from starting workerd to its first answer; without a bundle, for an empty Worker. */
export async function timeToAnswer(bundle?: Bundle): Promise<number> {
  const start = performance.now();
  const runtime = new Miniflare({ ...BASE, ...(bundle ? await scriptOf(bundle) : EMPTY) });
  try {
    await (await runtime.dispatchFetch('http://127.0.0.1/healthz')).text();
    return performance.now() - start;
  } finally {
    await runtime.dispose();
  }
}

async function scriptOf({ folder, files }: Bundle) {
  const { rawConfig } = (await import('wrangler')).experimental_readRawConfig({ config: 'wrangler.toml' });
  return {
    modulesRoot: folder,
    modules: files.map((name) => ({
      type: name.endsWith('.wasm') ? ('CompiledWasm' as const) : ('ESModule' as const),
      path: join(folder, name),
    })),
    compatibilityDate: rawConfig.compatibility_date,
    compatibilityFlags: rawConfig.compatibility_flags,
    bindings: { BODKIN_SECRET: SECRET, BODKIN_LOG: 'errors' },
  } satisfies Partial<MiniflareOptions>;
}

/** A new workerd with one cold isolate and an empty Cache API, asked with no proxy between. */
export class Isolate {
  readonly #runtime: Miniflare;
  readonly #origin: string;
  #stopping: Promise<void> | undefined;
  #inspector: WebSocket | undefined;

  constructor(runtime: Miniflare, origin: string) {
    this.#runtime = runtime;
    this.#origin = origin;
  }

  static async start(bundle: Bundle, bucket: string): Promise<Isolate> {
    const runtime = new Miniflare({
      ...BASE,
      ...(await scriptOf(bundle)),
      r2Persist: bucket,
      inspectorPort: 0,
      unsafeDirectSockets: [{ host: '127.0.0.1', port: 0 }],
    });
    return new Isolate(runtime, (await runtime.unsafeGetDirectURL()).origin);
  }

  /** A GET, or with a body a POST. */
  async ask<Json = Result>(path: string, body?: object): Promise<Json> {
    const headers = { authorization: `Bearer ${SECRET}`, 'cache-control': 'no-cache' };
    const sent = body && { method: 'POST', body: JSON.stringify(body) };
    const response = await fetch(this.#origin + path, { headers, ...sent });
    if (!response.ok) throw new Error(`${response.status} ${await response.text()}`);
    return response.json();
  }

  probe(): Promise<Probe> {
    return this.ask('/probe');
  }

  /** The most that the heap and its buffers held during `work`, garbage included, as the inspector samples it. */
  async peakHeapBytes(work: () => Promise<unknown>): Promise<number> {
    let [peak, isWorking] = [0, true];
    const sample = async (): Promise<void> => {
      do {
        peak = Math.max(peak, await this.#heapBytes());
        await sleep(SAMPLE_MILLIS);
      } while (isWorking);
    };
    const working = work().finally(() => {
      isWorking = false;
    });
    await Promise.all([working, sample()]);
    return peak;
  }

  async #heapBytes(): Promise<number> {
    this.#inspector ??= await this.#inspect();
    const messages = on(this.#inspector, 'message', { signal: AbortSignal.timeout(ANSWER_MILLIS) });
    this.#inspector.send(JSON.stringify({ id: 1, method: 'Runtime.getHeapUsage' }));
    for await (const [{ data }] of messages) {
      const { result } = JSON.parse(data);
      if (result) return result.totalSize + result.embedderHeapUsedSize + result.backingStorageSize;
    }
    throw new Error("workerd's inspector closed.");
  }

  async #inspect(): Promise<WebSocket> {
    const { host } = await this.#runtime.getInspectorURL();
    const { webSocket } = await upgrade(`http://${host}/core:user:${BASE.name}`, { headers: { upgrade: 'websocket' } });
    if (!webSocket) throw new Error("workerd's inspector did not answer.");
    webSocket.accept();
    return webSocket;
  }

  stop(): Promise<void> {
    this.#stopping ??= this.#runtime.dispose();
    return this.#stopping;
  }
}
