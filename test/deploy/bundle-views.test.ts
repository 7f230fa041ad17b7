import { beforeAll, expect, test, vi } from 'vitest';
import { createRegistry, MemoryStore, Runtime } from '../../engine/index.ts';
import { operatorShapes } from '../../engine/kernels/unfused.ts';
import { kernelsForViews } from '../../infra/cloudflare/bundle-views.ts';
import { generated } from '../service/support/client.ts';
import { replica } from '../service/support/replica.ts';

const memoryBytes = 48 * 2 ** 20;
const store = new MemoryStore();
const node = replica(store);
const operations = new Set(operatorShapes().map(({ key }) => key));
let operatorKernels: WebAssembly.Module;

/** A view's rows where nothing can be compiled, and how many fused kernels it ran. */
async function onWorker(path: string) {
  const runtime = new Runtime({ memoryBytes, registry: createRegistry(), operatorKernels });
  const find = vi.spyOn(runtime.library, 'find');
  const { json } = await replica(store, { runtime }).get(path);
  expect(json.rows).toEqual((await node.get(path)).json.rows);
  expect(json.rows).not.toHaveLength(0);
  const fused = find.mock.calls.filter(([{ key }]) => !operations.has(key)).length;
  return { fused, chained: find.mock.calls.length - fused };
}

beforeAll(async () => {
  await node.put('t', await node.export(generated(20_000, 'k = i % 5', 'x = i % 1000'), 'csv'));
  const steps = [
    { op: 'filter', where: 'x > $least' },
    { op: 'agg', by: ['k'], columns: { total: 'sum(x * 3)' } },
  ];
  const view = { params: { least: { type: 'int32' } }, plan: { from: 't', steps } };
  await node.call('PUT', '/v1/views/totals', JSON.stringify(view));
  operatorKernels = new WebAssembly.Module(await kernelsForViews(['totals?least=10'], store, memoryBytes));
}, 60_000);

test('a bundled view is one fused kernel, whatever its param', async () => {
  expect(await onWorker('/v1/views/totals/rows?least=777')).toEqual({ fused: 1, chained: 0 });
});

test('a view that cannot run fails the build, and says why', async () => {
  await expect(kernelsForViews(['totals'], store, memoryBytes)).rejects.toThrow(/"totals".*"least".*is required/);
  await expect(kernelsForViews(['total'], store, memoryBytes)).rejects.toThrow(/Did you mean "totals"/);
});

test('data that is stored otherwise than at the build is chained, with the same answer', async () => {
  await node.put('t', await node.export(generated(20_000, 'k = i % 5', 'x = i * 1000'), 'csv'));
  expect(await onWorker('/v1/views/totals/rows?least=777')).toMatchObject({ fused: 0 });
});
