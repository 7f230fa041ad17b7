import { setMaxListeners } from 'node:events';
import type { AddressInfo } from 'node:net';
import { setFlagsFromString } from 'node:v8';
import { isLoopback } from '../../../api/auth.ts';
import { BodkinError, warmUp } from '../../../engine/index.ts';
import { LIMIT_SETTINGS, parseCount, parseMillis, parseSize, readLimits } from '../../settings.ts';
import { trinoOptionsOf } from '../../trino/settings.ts';
import { createApp, type ServiceOptions } from '../app.ts';
import type { Command, Given } from '../flags.ts';
import { JsonLog } from '../log.ts';
import { drain, listen } from '../server.ts';
import { importFunctions, storeOptions } from './options.ts';

/** How long requests under way get to finish when the server is told to stop. */
const DRAIN_MILLIS = 25_000;

/** V8 otherwise optimizes a kernel only after a good part of its first scan, which so takes twice as long. */
const TIERING_BUDGET = 20_000;

export const serve: Command = {
  summary: 'Serves the HTTP API. With BODKIN_SECRET set, every route that touches data needs a token.',
  example: 'bodkin serve --data ./files',
  flags: [
    'port',
    'host',
    'store',
    'data',
    'allow-source',
    'trino-url',
    'trino-user',
    'functions',
    'threads',
    'memory',
    'retain',
    'max-upload',
    'allow-origin',
    ...LIMIT_SETTINGS,
    'drain',
    'log',
  ],
  async run(given) {
    const host = given.text('host') ?? '127.0.0.1';
    const port = parseCount(65_535)(given.text('port') ?? (process.env.PORT || '8787'), '--port');
    if (!isLoopback(host) && !process.env.BODKIN_SECRET) {
      throw new BodkinError('forbidden', `Serving on ${host} needs BODKIN_SECRET. Set it to a long random text.`);
    }
    const drainMillis = given.parsed('drain', parseMillis) ?? DRAIN_MILLIS;
    const log = new JsonLog(process.stdout);
    const draining = new AbortController();
    setMaxListeners(0, draining.signal);
    setFlagsFromString(`--wasm-tiering-budget=${TIERING_BUDGET}`);
    const app = createApp({
      ...(await serviceOptions(given, log)),
      draining: draining.signal,
    });
    await warmUp(app.catalog.runtime).catch(log.error);
    const server = await listen(app, host, port);
    const stop = (): void => {
      log.info({ event: 'draining' });
      draining.abort();
      void drain(server, drainMillis).then(() => process.exit());
    };
    process.once('SIGTERM', stop).once('SIGINT', stop);
    const address = `${host.includes(':') ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`;
    console.log(`Bodkin is listening on http://${address}`);
  },
};

/** What the flags of `serve`, or their variables, say of the app. */
export async function serviceOptions(given: Given, log: Pick<JsonLog, 'info' | 'error'>): Promise<ServiceOptions> {
  return {
    ...storeOptions(given),
    data: given.text('data'),
    allowedSources: given.list('allow-source'),
    trino: trinoOptionsOf(given.text('trino-url'), given.text('trino-user'), process.env),
    maxUploadBytes: given.parsed('max-upload', parseSize),
    functions: await given.parsed('functions', importFunctions),
    allowedOrigins: given.list('allow-origin'),
    limits: readLimits((flag, parse) => given.parsed(flag, parse)),
    onError: log.error,
    onRequest: given.parsed('log', logsRequests) === false ? undefined : log.info,
  };
}

function logsRequests(text: string, setting: string): boolean {
  if (text === 'requests' || text === 'errors') return text === 'requests';
  throw new BodkinError('invalid_request', `${setting} takes requests or errors, not "${text}".`);
}
