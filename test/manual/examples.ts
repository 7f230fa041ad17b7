// Follows each page of the manual, as docs/development.md describes.
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { type Block, blocksOf, PAGES } from './pages.ts';
import { type Outcome, Reader } from './reader.ts';

const NOT_RUN = /^(#|\/\/) Not run in CI: \S/;
const ONLY_NPM = /^(npm .*\n)+$/;
const FILE = /^\/\/ (\w+\.mjs)\n/;
const SHOWN_VALUE = /^(?!const |import )([\w(].*);\s+\/\/ (?:(\w+Array) )?([[{'\d].*)$/gm;
const { scripts } = JSON.parse(readFileSync('package.json', 'utf8'));

function examplesOf(page: string): Block[] {
  const examples: Block[] = [];
  for (const block of blocksOf(page)) {
    if (['', 'json', 'text', 'toml'].includes(block.language) || NOT_RUN.test(block.code)) continue;
    const last = examples.at(-1);
    const continues = block.language !== 'sh' && last?.language === block.language && !FILE.test(last.code);
    if (continues) Object.assign(last, { code: last.code + block.code, output: block.output });
    else examples.push(block);
  }
  return examples;
}

function withAssertions(code: string): string {
  const assertion = (_: string, actual: string, array: string | undefined, shown: string) =>
    `assert.deepEqual(${actual}, ${array ? `${array}.from(${shown})` : shown});`;
  return `import assert from 'node:assert/strict';\n${code.replace(SHOWN_VALUE, assertion)}`;
}

async function follow(reader: Reader, { language, code }: Block): Promise<Outcome | undefined> {
  const [, file] = FILE.exec(code) ?? [];
  if (file) reader.write(file, code);
  else if (language === 'js') return reader.javaScript(withAssertions(code));
  else if (language === 'python') return reader.python(code);
  else if (language !== 'sh') throw new Error(`There is no way to run ${language}.`);
  else if (/^bodkin serve/m.test(code)) await reader.serve(code);
  else if (ONLY_NPM.test(code)) {
    for (const [, script] of code.matchAll(/npm run ([\w:]+)/g)) expect(scripts).toHaveProperty([script]);
  } else return reader.shell(code);
}

test.for(PAGES.filter((page) => examplesOf(page).length > 0))('%s', async (page) => {
  const reader = new Reader();
  for (const example of examplesOf(page)) {
    const place = `${page}:${example.line}`;
    const { failure, printed = '' } = (await follow(reader, example)) ?? {};
    const shown = await reader.localized(example.output?.code ?? '');
    const showsError = shown.includes('"code":');
    if (!showsError) expect(failure, place).toBeUndefined();
    const lines = printed.trimEnd().split('\n');
    if (example.output?.language === 'json')
      expect.soft(JSON.parse(`${lines.at(-1)}`), place).toEqual(JSON.parse(shown));
    else if (shown) expect.soft(`${lines.slice(1 - shown.split('\n').length).join('\n')}\n`, place).toBe(shown);
  }
});
