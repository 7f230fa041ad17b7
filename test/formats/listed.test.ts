import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { FILE_TYPES, RESULT_FORMATS } from '../../engine/index.ts';

const page = (name: string) => readFileSync(`docs/${name}.md`, 'utf8');

test.each(RESULT_FORMATS)('the manual lists the result format $name', ({ name, mediaType }) => {
  expect(page('formats')).toContain(`| \`${name}\` | \`${mediaType}\` |`);
});

test.each([...FILE_TYPES.keys()])('the manual lists .%s files', (extension) => {
  expect(page('tables')).toContain(`\`.${extension}\``);
});
