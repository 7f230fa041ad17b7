import type { AddressInfo } from 'node:net';
import { pathToFileURL } from 'node:url';
import { isLoopback } from '../../../api/auth.ts';
import { BodkinError } from '../../../engine/index.ts';
import { parseSize } from '../../settings.ts';
import { createApp, type ServiceOptions } from '../app.ts';
import { type Command, parseCount } from '../flags.ts';
import { listen } from '../server.ts';
import { storeOptions } from './options.ts';

/** How long requests under way get to finish when the server is told to stop. */
const DRAIN_MILLIS = 10_000;

export const serve: Command = {
  summary: 'Serves the HTTP API. With BODKIN_SECRET set, every route that touches data needs it as a token.',
  flags: ['port', 'host', 'store', 'data', 'allow-source', 'functions', 'threads', 'memory', 'retain', 'max-upload'],
  async run(given) {
    const host = given.text('host') ?? '127.0.0.1';
    const port = parseCount(65_535)(given.text('port') ?? (process.env.PORT || '8787'), '--port');
    if (!isLoopback(host) && !process.env.BODKIN_SECRET) {
      throw new BodkinError('forbidden', `Serving on ${host} needs BODKIN_SECRET. Set it to a long random text.`);
    }
    const app = createApp({
      ...storeOptions(given),
      data: given.text('data'),
      allowedSources: given.list('allow-source'),
      maxUploadBytes: given.parsed('max-upload', parseSize),
      functions: await given.parsed('functions', importFunctions),
    });
    const server = await listen(app, host, port);
    const stop = (): void => {
      server.close(() => process.exit());
      setInterval(() => server.closeIdleConnections(), 50);
      setTimeout(() => process.exit(), DRAIN_MILLIS);
    };
    process.once('SIGTERM', stop).once('SIGINT', stop);
    const address = `${host.includes(':') ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`;
    console.log(`Bodkin is listening on http://${address}`);
  },
};

/** A module's named exports, and the members of its default export. */
async function importFunctions(path: string): Promise<ServiceOptions['functions']> {
  const { default: grouped, ...named } = await import(pathToFileURL(path).href);
  return { ...grouped, ...named };
}
