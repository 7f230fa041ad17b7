import { createApp } from '../../../api/app.ts';
import { Catalog, type CatalogOptions, createRegistry, Runtime, type Store } from '../../../engine/index.ts';
import { seeded } from '../../support/dice.ts';
import { Client, SECRET } from './client.ts';

const registry = createRegistry();

/** A server in this process, with no threads. */
export function replica(store: Store, options: Partial<CatalogOptions> & { memoryBytes?: number } = {}) {
  const runtime = new Runtime({ memoryBytes: options.memoryBytes ?? 64 * 2 ** 20, registry });
  const catalog = new Catalog({ runtime, store, ...options });
  const faults: unknown[] = [];
  const app = createApp({ catalog, secret: SECRET, onError: (error) => faults.push(error) });
  return Object.assign(new Client(app), { catalog, faults, arena: runtime.arena });
}

export type Interceptor = (method: keyof Store, key: string, proceed: () => Promise<unknown>) => Promise<unknown>;

/** A store whose every call goes through `intercept`, which may count it, delay it or fail it. */
export function intercepted(store: Store, intercept: Interceptor): Store {
  const through =
    (method: keyof Store) =>
    (key: string, argument?: never): never =>
      intercept(method, key, () => store[method](key, argument as never)) as never;
  const { direct } = store;
  return {
    get: through('get'),
    create: through('create'),
    list: through('list'),
    delete: through('delete'),
    direct: direct && {
      getInto: (key, offset, parts) => intercept('get', key, () => direct.getInto(key, offset, parts)),
      createFrom: (key, sections) => intercept('create', key, () => direct.createFrom(key, sections)),
    },
  } as Store;
}

/** Fails a share of calls: half before they take effect, and half after. */
export function flaky(store: Store, share: number, seed: number): Store {
  const random = seeded(seed);
  return intercepted(store, async (_method, _key, proceed) => {
    const draw = random();
    if (draw < share / 2) throw new Error('An injected failure, before the call.');
    const result = await proceed();
    if (draw < share) throw new Error('An injected failure, after the call.');
    return result;
  });
}

export async function keysOf(store: Store, prefix = 'tables/') {
  return (await store.list(prefix)).map(({ key }) => key);
}
