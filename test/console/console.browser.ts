import { readFileSync } from 'node:fs';
import type { Browser } from 'playwright-core';
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { Client } from '../../client/index.ts';
import { SECRET } from '../service/support/client.ts';
import { type Running, startNode } from '../service/support/servers.ts';
import { launch, Tab } from './browser.ts';

let server: Running;
let browser: Browser;
let bodkin: Client;
let tab: Tab;

beforeAll(async () => {
  [server, browser] = await Promise.all([startNode(['--store', 'memory:', '--log', 'errors']), launch()]);
  bodkin = new Client(server.url, { token: SECRET });
  await bodkin.upload('sales', 'shop,Net Sales,units\na,1.5,1\nb,2,2\na,4,3\n');
});
afterAll(() => Promise.all([browser.close(), server.stop()]));

beforeEach(async () => {
  tab = await Tab.open(browser, server.url);
  await tab.giveToken(SECRET);
  await tab.page.getByRole('dialog').waitFor({ state: 'detached' });
});
afterEach(async () => {
  await tab.page.close();
  expect(tab.faults).toEqual([]);
});

const editorText = async () => (await tab.texts('.cm-line')).join('\n');

describe('uploads', () => {
  test('a dropped file shows its progress, and then its rows', async () => {
    await tab.page.route('**/v1/tables/cities', async (route) => {
      await tab.page.getByRole('progressbar').waitFor();
      await route.continue();
    });
    await tab.drop('cities.csv', 'city,people\nOslo,7\n');
    await expect.poll(() => tab.cells()).toEqual(['Oslo', '7']);
  });

  test('a name that is taken loses nothing, until the user chooses', async () => {
    await bodkin.upload('taken', 'n\n1\n');
    await tab.drop('taken.csv', 'n\n2\n');
    await tab.press('Append');
    await expect.poll(() => tab.cells()).toEqual(['1', '2']);
  });

  test('a file that reads two ways can be settled', async () => {
    await tab.drop('days.csv', 'day\n01/02/2024\n');
    await tab.page.getByLabel('Options').fill('?dateOrder=dmy');
    await tab.press('Try again');
    await expect.poll(() => tab.cells()).toEqual(['2024-02-01']);
  });
});

describe('the editor', () => {
  /** Types at the | and takes the first completion. */
  async function completed(language: 'SQL' | 'JSON plan', text: string, typed: string) {
    const [before, after] = text.split('|');
    await tab.write(language, before + after);
    for (const _ of after) await tab.page.keyboard.press('ArrowLeft');
    await tab.page.keyboard.type(typed);
    await expect
      .poll(async () => {
        await tab.page.locator('.cm-tooltip-autocomplete:not(.cm-tooltip-autocomplete-disabled) li').first().click();
        return editorText();
      })
      .not.toBe(before + typed + after);
    return (await editorText()).slice(before.length, -after.length || undefined);
  }

  test('completes SQL', async () => {
    expect(await completed('SQL', 'SELECT * FROM |', 'sal')).toBe('sales');
    expect(await completed('SQL', 'SELECT | FROM sales', 'Net')).toBe('"Net Sales"');
    expect(await completed('SQL', 'SELECT s.| FROM sales s', 'un')).toBe('units');
    expect(await completed('SQL', 'SELECT |', 'medi')).toBe('median()');
  });

  test('completes plans, with the columns that each step has', async () => {
    const plan = (steps: string) => `{"from": "sales", "steps": [${steps}]}`;
    expect(await completed('JSON plan', '{"from": "|"}', 'sal')).toBe('sales');
    expect(await completed('JSON plan', '{"from": "sales", |}', 'ste')).toBe('"steps": ');
    expect(await completed('JSON plan', plan('|'), 'filt')).toBe('{ "op": "filter", "where": "" }');
    expect(await completed('JSON plan', plan('{"op": "|"}'), 'dist')).toBe('distinct');
    expect(await completed('JSON plan', plan('{"op": "head", "|"}'), 'of')).toBe('offset');
    expect(await completed('JSON plan', plan('{"op": "filter", "where": "|"}'), 'Net')).toBe('[Net Sales]');
    const later = '{"op": "update", "columns": ["zeta = 1"]}, {"op": "sort", "by": ["-|"]}';
    expect(await completed('JSON plan', plan(later), 'ze')).toBe('zeta');
  });

  test.each([
    ['SQL', "SELECT '😀é',\n  unitz FROM sales", 'unitz'],
    ['JSON plan', String.raw`{"from": "sales", "steps": [{"op": "filter", "where": "\"\u00e9\" == shpo"}]}`, 'shpo'],
    ['JSON plan', '{"from": "sales", "steps": [{"op": "agg", "columns": {"a/b": "sum(nope)"}}]}', 'nope'],
    ['JSON plan', '{"from": "sale"}', '"sale"'],
    ['JSON plan', '{"from": "sales" "steps": []}', '"steps"'],
  ] as const)('marks a fault at its place in %s: %s', async (language, text, marked) => {
    await tab.write(language, text);
    await expect.poll(async () => (await tab.texts('.cm-lintRange-error')).join('')).toBe(marked);
    await tab.press(/^Run/);
    await expect.poll(() => tab.texts('.problem mark')).toEqual([marked]);
  });

  test('keeps its text and the token over a reload', async () => {
    await tab.write('SQL', 'SELECT 5');
    await tab.page.reload();
    await tab.press(/^Run/);
    await expect.poll(() => tab.cells()).toEqual(['5']);
  });
});

describe('results', () => {
  test('keep every digit, in the grid, the clipboard and a download', async () => {
    await tab.write('SQL', 'SELECT $1 AS id, $2::numeric(30,2) AS sum');
    await tab.page.getByLabel('Params').fill('[9007199254740993, 12345678901234567890.10]');
    await tab.press(/^Run/);
    await expect.poll(() => tab.cells()).toEqual(['9007199254740993', '12345678901234567890.10']);
    for (const key of ['ArrowDown', 'ArrowRight', 'Control+c']) await tab.page.getByRole('grid').press(key);
    await expect.poll(() => tab.page.evaluate(() => navigator.clipboard.readText())).toBe('12345678901234567890.10');
    const [download] = await Promise.all([
      tab.page.waitForEvent('download'),
      tab.page.getByLabel('Download').selectOption('csv'),
    ]);
    expect(readFileSync(await download.path(), 'utf8')).toMatch(
      /^id,sum\s+9007199254740993,12345678901234567890.10\s+$/,
    );
  });

  test('of ten million rows come a page at a time, and only what is in sight is drawn', async () => {
    const columns = JSON.stringify(Array.from({ length: 50 }, (_, at) => `c${at} = i * 100 + ${at}`));
    await tab.run('JSON plan', `{"from": {"empty": 10000000}, "steps": [{"op": "select", "columns": ${columns}}]}`);
    await expect.poll(() => tab.texts('.summary strong')).toEqual(['First 2,000 rows']);
    for (const key of ['ArrowDown', 'Control+End']) await tab.page.getByRole('grid').press(key);
    await expect.poll(() => tab.texts('.summary strong')).toEqual(['First 4,000 rows']);
    await tab.page.keyboard.press('ArrowDown');
    await expect.poll(() => tab.texts('[role=gridcell][aria-selected=true]')).toEqual(['200049']);
    expect((await tab.cells()).length).toBeLessThan(600);
  });

  test('draw as every kind of chart, whatever they hold', async () => {
    await tab.run(
      'SQL',
      "SELECT * FROM (VALUES ('a', DATE '2030-01-01', 1.5), (NULL, NULL, NULL), ('b', DATE '2030-01-02', 2)) t",
    );
    await tab.choose('Chart');
    for (const x of ['0', '1', '2']) {
      await tab.page.getByRole('combobox', { name: /^X/ }).selectOption(x);
      for (const [kind, mark] of Object.entries({ Area: 'area', Bar: 'bar', Scatter: 'dot', Line: 'line' })) {
        await tab.choose(kind);
        await tab.page.locator(`.chart [aria-label=${mark}] > *`).first().waitFor({ state: 'attached' });
      }
    }
  });

  test("show users' text as text", async () => {
    const markup = '<img src=x onerror=alert(1)>';
    await bodkin.upload(markup, [{ [markup]: markup, ['__proto__']: 2 }]);
    await tab.page.reload();
    await tab.press(`Read ${markup}`);
    await expect.poll(() => tab.cells()).toEqual([markup, '2']);
    await tab.choose('Chart');
    await tab.page.getByRole('combobox', { name: /^Series/ }).selectOption('0');
    await tab.page.locator('.chart figure').waitFor();
    expect(await tab.page.locator('img').count()).toBe(1);
  });
});

test('a plan is saved as a view with its params, and can be edited and dropped', async () => {
  const steps = '[{"op": "agg", "columns": {"2": "sum(units) + big", "1": "count()"}}]';
  await tab.write('JSON plan', `{"params": {"big": 9007199254740993}, "from": "sales", "steps": ${steps}}`);
  await tab.page.keyboard.press('Control+s');
  await tab.page.getByLabel('Name').fill('totals');
  await tab.page.keyboard.press('Enter');
  await tab.press('Read totals');
  await expect.poll(() => tab.cells()).toEqual(['9007199254740999', '3']);
  expect(await bodkin.view('totals', { big: 1 }).rows()).toEqual([{ 1: 3, 2: 7 }]);

  await tab.press('Edit totals');
  await expect.poll(editorText).toContain('sum(units) + big');
  await tab.press('Save as view');
  await tab.page.getByLabel('big is required').check();
  await tab.press('Replace the view');
  await expect.poll(async () => (await bodkin.describeView('totals')).version).toBe(2);
  expect(await bodkin.describeView('totals')).toMatchObject({
    params: { big: { type: 'int64', example: 9007199254740993n } },
    columns: [{ name: '2' }, { name: '1' }],
  });

  await tab.page.getByRole('button', { name: 'Read totals' }).hover();
  await tab.press('Drop totals');
  await tab.press('Drop');
  await expect.poll(() => bodkin.views()).toEqual([]);
});
