import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { resolve as absolute } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { tableText } from '../../infra/node/commands/terminal.ts';
import { Client, SECRET } from './support/client.ts';
import { COMMAND, startNode, temporaryFolder } from './support/servers.ts';

const folder = temporaryFolder();
afterAll(folder.remove);
writeFileSync(`${folder.path}/orders.csv`, 'id;day;price\n9007199254740993;01/02/2024;1,5\n2;03/02/2024;4\n');
const DAY_FIRST = ['--option', 'dateOrder=dmy'];

function bodkin(args: string[], { input = '', env = {} } = {}) {
  return new Promise<{ code: unknown; stdout: string; stderr: string }>((resolve) => {
    const options = { cwd: folder.path, env: { BODKIN_THREADS: '0', ...env } };
    execFile(process.execPath, [absolute(COMMAND), ...args], options, (error, stdout, stderr) =>
      resolve({ code: error ? error.code : 0, stdout, stderr }),
    ).stdin?.end(input);
  });
}

test('query gives exact CSV in a pipe', async () => {
  const sql = 'SELECT id, day FROM o WHERE price < $most';
  expect(await bodkin(['query', sql, 'o=orders.csv', '--param', 'most=2', ...DAY_FIRST])).toEqual({
    code: 0,
    stdout: 'id,day\n9007199254740993,2024-02-01\n',
    stderr: '',
  });
});

test("query reads a plan from standard input, and --param takes the place of the plan's own", async () => {
  const input = `{"from": "orders", "params": {"a": 1, "b": 9007199254740993},
    "steps": [{"op": "agg", "columns": {"sum": "max(a + b)", "2024": "count()"}}]}`;
  const { stdout } = await bodkin(['query', '-', 'orders.csv', '--param', 'a=2', ...DAY_FIRST], { input });
  expect(stdout).toBe('sum,2024\n9007199254740995,2\n');
});

test.each([
  [['query', 'SELECT * FROM orders', 'orders.csv'], 1, '--option dateOrder=dmy'],
  [['query', 'SELECT 1', 'absent.csv'], 1, 'absent.csv'],
  [['query', 'SELECT 1', '--format', 'xml'], 2, 'parquet'],
  [['upload', '-'], 2, 'TABLE'],
])('bodkin %s exits with %i', async (args, code, said) => {
  expect(await bodkin(args)).toEqual({ code, stdout: '', stderr: expect.stringContaining(said) });
});

test('upload creates a table, appends once for a key, and fails without a token', async () => {
  const server = await startNode([], { BODKIN_STORE: 'memory:', BODKIN_THREADS: '0', BODKIN_SECRET: SECRET });
  try {
    const env = { BODKIN_URL: server.url, BODKIN_TOKEN: SECRET };
    const created = await bodkin(['upload', 'orders.csv', ...DAY_FIRST], { env });
    expect(JSON.parse(created.stdout)).toMatchObject({ name: 'orders', version: 1, rowCount: 2 });
    const append = () =>
      bodkin(['upload', '-', 'orders', '--append', '--idempotency-key', 'k'], { env, input: 'id,day,price\n3,,7' });
    expect([(await append()).code, (await append()).code]).toEqual([0, 0]);
    expect(await new Client(server.url).column('orders', 'price')).toEqual([1.5, 4, 7]);
    expect(await bodkin(['upload', 'orders.csv', '--url', server.url])).toMatchObject({ code: 1, stdout: '' });
  } finally {
    await server.stop('SIGTERM');
  }
});

test("a table aligns numbers and wide characters, and a cell's escape codes stay text", () => {
  const columns = [
    { name: 'city', type: 'string' },
    { name: 'n', type: 'int64' },
  ];
  const rows = [
    { city: '東京', n: 2n ** 60n },
    { city: '\x1b[2J\n', n: null },
  ];
  expect(tableText(columns, rows).split('\n').slice(4, 6)).toEqual([
    '│ 東京        │ 1152921504606846976 │',
    '│ \\u001b[2J\\n │                null │',
  ]);
});

test('a table on a terminal shows an infinity inside a list', () => {
  expect(tableText([{ name: 'x' }], [{ x: [1, Infinity] }])).toContain('[1,"Infinity"]');
});
