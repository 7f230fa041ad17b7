import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { loadModule, parse } from 'libpg-query';
import { expect, onTestFinished, test, vi } from 'vitest';
import { withSmallStack } from '../../infra/cloudflare/small-sql-parser.ts';
import { Client, SECRET } from '../service/support/client.ts';
import { startWorker } from '../service/support/servers.ts';

test('a Worker with BODKIN_SQL off refuses SQL, and takes plans', async () => {
  const { url, stop } = await startWorker({ BODKIN_SECRET: SECRET, BODKIN_SQL: 'off' });
  onTestFinished(stop);
  const client = new Client(url);
  const refusal = await client.call('POST', '/v1/sql', '{"sql":"SELECT 1"}', { 'content-type': 'application/json' });
  expect(refusal.json).toMatchObject({ code: 'unsupported', detail: expect.stringContaining('BODKIN_SQL') });
  expect(await client.rows({ empty: 1 }, { op: 'select', columns: ['one = 1'] })).toEqual([{ one: 1 }]);
}, 60_000);

test("the Worker's SQL parser has a small memory, whose stack outlasts the deepest SQL", async () => {
  const original = readFileSync(createRequire(import.meta.url).resolve('libpg-query/wasm/libpg-query.wasm'));
  const wasm = new WebAssembly.Module(withSmallStack(original));
  const tree = await parse('SELECT a FROM t');
  const memories: WebAssembly.Memory[] = [];
  vi.stubGlobal('WebAssembly', watchingMemories(memories));
  onTestFinished(() => void vi.unstubAllGlobals());
  await loadModule({ wasm });
  expect([await parse('SELECT a FROM t'), memories[0].buffer.byteLength]).toEqual([tree, 6 * 2 ** 20]);

  await expect(parse(`SELECT 1${'+1'.repeat(20_000)}`)).rejects.toThrow('stack depth');
  const stackEnd = new Uint8Array(memories[0].buffer, 2 ** 20, 2 ** 20);
  expect(stackEnd.some(Boolean)).toBe(false);
  expect(() => withSmallStack(original.subarray(0, 1000))).toThrow('another layout');
});

function watchingMemories(memories: WebAssembly.Memory[]) {
  class Instance extends WebAssembly.Instance {
    constructor(module: WebAssembly.Module, imports: WebAssembly.Imports) {
      super(module, imports);
      memories.push(...Object.values(this.exports).filter((part) => part instanceof WebAssembly.Memory));
    }
  }
  return Object.create(WebAssembly, { Instance: { value: Instance } });
}
