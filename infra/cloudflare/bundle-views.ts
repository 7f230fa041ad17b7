import { createApp } from '../../api/app.ts';
import {
  BodkinError,
  Catalog,
  compileOperatorKernels,
  createRegistry,
  Runtime,
  type Store,
} from '../../engine/index.ts';

/**
 * The Worker's kernels, with the fused ones that each call runs. A call is a view's name and maybe a query string. The
 * size of the arena decides how a table is cut up, and so should be the Worker's.
 */
export async function kernelsForViews(
  calls: readonly string[],
  store: Store,
  memoryBytes: number,
): Promise<Uint8Array<ArrayBuffer>> {
  const runtime = new Runtime({ memoryBytes, registry: createRegistry(), tuning: { fuseFromRows: 0 } });
  const shapes = runtime.library.record();
  const app = createApp({ catalog: new Catalog({ runtime, store }), local: true });
  for (const call of calls) {
    const [, name, params] = /^([^?]*)(.*)$/s.exec(call) as string[];
    const response = await app.request(`/v1/views/${name}/rows${params}`);
    if (!response.ok) {
      const { detail } = await response.json();
      throw new BodkinError('invalid_request', `The view "${call}" cannot be bundled. ${detail}`);
    }
    await response.body?.pipeTo(new WritableStream());
  }
  return compileOperatorKernels(shapes);
}
