import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { ERROR_CODES } from '../../engine/errors.ts';
import { PAGES, proseOf } from './pages.ts';

function anchorsOf(page: string): string[] {
  const headings = Array.from(proseOf(page).matchAll(/^#+ (.*)$/gm), ([, heading]) => heading.toLowerCase());
  return headings.map((heading) => heading.replace(/[^\w -]/g, '').replaceAll(' ', '-'));
}

test.for(PAGES)('every link in %s leads somewhere', (page) => {
  const links = Array.from(proseOf(page).matchAll(/\]\((?!https?:)(.*?)\)/g), ([, link]) => link);
  const broken = links.filter((link) => {
    const [path, anchor] = link.split('#');
    const target = path ? join(dirname(page), path) : page;
    return !existsSync(target) || (anchor && !anchorsOf(target).includes(anchor));
  });
  expect(broken).toEqual([]);
});

test('the README lists every page', () => {
  for (const page of PAGES.slice(1)) expect(proseOf('README.md')).toContain(`(${page})`);
});

test('the manual explains every error code', () => {
  for (const code of ERROR_CODES) expect(proseOf('docs/limits.md')).toContain(`| \`${code}\` |`);
});
