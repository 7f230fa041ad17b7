// A server whose folder store fails on purpose. Arguments: the folder, and a seed.
import type { AddressInfo } from 'node:net';
import { createApp } from '../../../infra/node/app.ts';
import { FolderStore } from '../../../infra/node/folder-store.ts';
import { listen } from '../../../infra/node/server.ts';
import { flaky } from './replica.ts';

const [folder, seed] = process.argv.slice(2);
const store = flaky(new FolderStore(folder), 0.05, Number(seed));
const app = createApp({ store, threads: 0, memoryBytes: 2 ** 26, retainMillis: 500, onError: () => {} });
const server = await listen(app, '127.0.0.1', 0);
console.log(`http://127.0.0.1:${(server.address() as AddressInfo).port}`);
