import { open } from 'node:fs/promises';
import { basename } from 'node:path';
import { ReadableStream } from 'node:stream/web';
import bytes from 'bytes';
import { SingleBar } from 'cli-progress';
import { Client, type ClientOptions, type TableData } from '../../../client/index.ts';
import { BodkinError, contentTypeOf, splitFileName } from '../../../engine/index.ts';
import type { Command } from '../flags.ts';
import { textOptionsOf } from './options.ts';
import { printable, report, tableText } from './terminal.ts';

const DEFAULT_URL = 'http://127.0.0.1:8787';
const READ_BYTES = 2 ** 20;

export const upload: Command = {
  summary:
    'Sends a file to a server, where it creates or replaces a table. TABLE is by default the name of the file, and\n' +
    'FILE may be - for standard input. If the server needs a token, set BODKIN_TOKEN.',
  operands: 'FILE [TABLE]',
  example: 'bodkin upload orders.csv --url https://data.example.com',
  flags: ['url', 'append', 'idempotency-key', 'option'],
  async run(given) {
    const [path, named, ...others] = given.operands;
    if (!path || others.length > 0 || (path === '-' && !named))
      throw new BodkinError('invalid_request', 'Give one FILE, and a TABLE if the file does not name it.');
    const idempotencyKey = given.text('idempotency-key');
    const appends = given.has('append');
    if (idempotencyKey && !appends) throw new BodkinError('invalid_request', '--idempotency-key is for --append.');
    const url = given.parsed('url', parseUrl) ?? DEFAULT_URL;
    const options = { ...textOptionsOf(given).texts, contentType: contentTypeOf(path), idempotencyKey };
    const name = named ?? splitFileName(basename(path)).stem;

    const client = new Client(url, { token: process.env.BODKIN_TOKEN, fetch: sendOnce });
    const table = await withProgress(path, (body) => client[appends ? 'append' : 'upload'](name, body, options));
    const { version, rowCount, columns } = table;
    report(table, () => {
      const summary = `${printable(name)}: version ${version}, ${rowCount?.toLocaleString('en')} rows`;
      return `${tableText([{ name: 'name' }, { name: 'type' }], columns)}\n${summary}`;
    });
  },
};

function parseUrl(text: string, setting: string): string {
  if (/^https?:\/\//.test(text) && URL.canParse(text)) return text;
  throw new BodkinError('invalid_request', `${setting} takes an address such as ${DEFAULT_URL}, not "${text}".`);
}

/** To be able to follow a redirect, `fetch` would keep the whole body in memory. */
const sendOnce: ClientOptions['fetch'] = (url, init) =>
  fetch(url, { ...init, redirect: 'error', window: null }).catch((error) => {
    const reason = error.cause?.message || error.cause?.code || error.message;
    throw new BodkinError('source_unavailable', `The upload to ${url.origin} failed: ${reason}.`);
  });

/** The bar goes to standard error, and only if that is a terminal. */
async function withProgress<Result>(path: string, send: (body: TableData) => Promise<Result>): Promise<Result> {
  const file = path === '-' ? undefined : await open(path);
  const stats = await file?.stat();
  if (stats?.isDirectory()) throw new BodkinError('invalid_file', `${path} is a folder. Give one of its files.`);
  const size = stats?.isFile() ? stats.size : undefined;
  const bar = new SingleBar({
    format: size ? '{bar} {percentage}%  {value} of {total}' : '{value}',
    formatValue: (value, _, type) => (type === 'percentage' ? `${value}` : `${bytes(value, { decimalPlaces: 1 })}`),
    barCompleteChar: '█',
    barIncompleteChar: '░',
    clearOnComplete: true,
    linewrap: true,
  });
  async function* counted(): AsyncGenerator<Uint8Array> {
    for await (const chunk of file?.createReadStream({ highWaterMark: READ_BYTES }) ?? process.stdin) {
      bar.increment(chunk.length);
      yield chunk;
    }
  }
  bar.start(size ?? Infinity, 0);
  try {
    return await send(ReadableStream.from(counted()) as TableData);
  } finally {
    bar.stop();
  }
}
