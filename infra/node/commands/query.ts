import { readFile } from 'node:fs/promises';
import { Readable } from 'node:stream';
import { text as readAll } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import type { ReadableStream } from 'node:stream/web';
import { parse, stringify } from 'lossless-json';
import { Client, type Format, type Params, type Statement } from '../../../client/index.ts';
import { BodkinError, cutMember, parseJson, RESULT_FORMATS } from '../../../engine/index.ts';
import { createApp } from '../app.ts';
import type { Command } from '../flags.ts';
import { importFunctions, paramsOf, storeOptions, textOptionsOf } from './options.ts';
import { tableText } from './terminal.ts';

const FORMATS = ['table', ...RESULT_FORMATS.map(({ name }) => name)];
const TABLE_ROWS = 100;

export const query: Command = {
  summary:
    'Runs SQL or a JSON plan over files, with no server. QUERY is its text, a .sql or .json file, or - for standard\n' +
    'input. A FILE is a table named after it; NAME=FILE gives it another name.',
  operands: 'QUERY [FILE...]',
  example: `bodkin query 'SELECT region, sum(price) FROM orders GROUP BY 1' orders.parquet`,
  flags: ['format', 'param', 'option', 'data', 'store', 'functions', 'threads', 'memory'],
  async run(given) {
    const [source, ...files] = given.operands;
    if (!source) throw new BodkinError('invalid_request', 'Give a query: SQL, a JSON plan, or a file that holds one.');
    const format = given.parsed('format', parseFormat) ?? (process.stdout.isTTY ? 'table' : 'csv');
    const text = await queryText(source);
    const secret = crypto.randomUUID();
    const app = createApp({
      ...storeOptions(given),
      store: given.text('store') ?? 'memory:',
      data: given.text('data'),
      files,
      fileOptions: textOptionsOf(given).parsed,
      functions: await given.parsed('functions', importFunctions),
      limits: { millis: Infinity },
      secret,
    });
    try {
      const client = new Client('http://localhost', { token: secret, fetch: (url, init) => app.request(url, init) });
      const statement = statementOf(client, text, paramsOf(given, parse) as Params);
      await (format === 'table' ? printTable(statement) : printData(statement, format as Format));
    } finally {
      await app.close();
    }
  },
};

function parseFormat(text: string, setting: string): string {
  if (!FORMATS.includes(text))
    throw new BodkinError('invalid_request', `${setting} takes ${FORMATS.join(', ')}; not "${text}".`);
  if (RESULT_FORMATS.some(({ name, isText }) => name === text && !isText) && process.stdout.isTTY)
    throw new BodkinError('invalid_request', `A terminal cannot show ${text}. Send it to a file with > FILE.`);
  return text;
}

function queryText(source: string): Promise<string> | string {
  if (source === '-') return readAll(process.stdin);
  const isFile = /\.(sql|json)$/i.test(source) && !/^\s*(select|with)\s/i.test(source);
  return isFile ? readFile(source).then((bytes) => new TextDecoder().decode(bytes)) : source;
}

/** A plan stays text, since JavaScript would round its numbers and move keys such as "2024". */
function statementOf(client: Client, text: string, params: Params): Statement {
  if (!text.trimStart().startsWith('{')) return client.sql(text, params);
  if (Object.keys(params).length === 0) return client.query(text);
  parseJson(text);
  const own = cutMember(text, 'params');
  const merged = stringify({ ...(own && (parse(own.member) as Params)), ...params });
  const [before, after] = own
    ? [text.slice(0, own.start), text.slice(own.start + own.member.length)]
    : ['{"params":', `,${text.slice(text.indexOf('{') + 1)}`];
  return client.query(before + merged + after);
}

async function printTable(statement: Statement): Promise<void> {
  const { columns, rows, next } = await statement.json({ limit: TABLE_ROWS });
  if (columns.length > 0) console.log(tableText(columns, rows));
  const count = `${rows.length} ${rows.length === 1 ? 'row' : 'rows'}`;
  console.log(next ? `The first ${count}. A pipe or --format csv gives them all.` : count);
}

async function printData(statement: Statement, format: Format): Promise<void> {
  const { body } = await statement.response(format, { fresh: true });
  if (body)
    await pipeline(Readable.fromWeb(body as ReadableStream, { highWaterMark: 1 }), process.stdout, { end: false });
}
