import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import type { Browser } from 'playwright-core';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { SECRET } from '../service/support/client.ts';
import { type Running, startNode } from '../service/support/servers.ts';
import { launch, Tab } from './browser.ts';

// biome-ignore lint/suspicious/noTemplateCurlyInString: this text must not be taken for code.
const AWKWARD = "a''''b\"\"\"c`echo d`$(echo e)${f}\\n\\\té😀!'";
const BIG = '9007199254740993';

/** Each prints the first row's values as JSON strings. */
const RUNNERS = {
  curl: (code: string) => ['sh', '-c', `${code} -s | sed 's/${BIG}/"&"/'`],
  Python: (code: string) => [
    process.env.PYTHON ?? 'python3',
    '-c',
    code.replace(
      /print\(table\).*/,
      'import json; print(json.dumps({"rows": [{k: str(v) for k, v in table.to_pylist()[0].items()}]}))',
    ),
  ],
  JavaScript: (code: string) => [
    process.execPath,
    '--input-type=module',
    '-e',
    code.replace('log(result.rows)', 'log(JSON.stringify(result))'),
  ],
};

let server: Running;
let browser: Browser;

beforeAll(async () => {
  [server, browser] = await Promise.all([startNode(['--store', 'memory:', '--log', 'errors']), launch()]);
});
afterAll(() => Promise.all([browser.close(), server.stop()]));

test.each([
  ['SQL', `SELECT ${BIG} AS id,\n'${AWKWARD.replaceAll("'", "''")}' AS text --'`, ''],
  ['SQL', 'SELECT $1 AS id, $2 AS text', `[${BIG}, ${JSON.stringify(AWKWARD)}]`],
  ['JSON plan', `{"from": {"values":\n[{"id": ${BIG}, "text": ${JSON.stringify(AWKWARD)}}]}}`, ''],
] as const)('the copied code gets the same answer for %s: %s', async (language, text, params) => {
  const tab = await Tab.open(browser, server.url);
  await tab.giveToken(SECRET);
  await tab.write(language, text);
  if (params) await tab.page.getByLabel('Params').fill(params);
  await tab.press(/^Run/);
  await tab.choose('Code');
  for (const [name, commandFor] of Object.entries(RUNNERS)) {
    await tab.choose(name);
    await tab.press('Copy');
    const [code] = await tab.texts('.result pre');
    await expect.poll(() => tab.page.evaluate(() => navigator.clipboard.readText())).toBe(code);
    expect(code).not.toContain(SECRET);
    const [command, ...args] = commandFor(code);
    const { stdout } = await promisify(execFile)(command, args, { env: { ...process.env, BODKIN_TOKEN: SECRET } });
    expect(JSON.parse(stdout).rows, name).toEqual([{ id: BIG, text: AWKWARD }]);
  }
});
