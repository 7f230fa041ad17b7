import { readdirSync, readFileSync } from 'node:fs';

export const PAGES = [
  'README.md',
  ...readdirSync('docs').flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : [])),
];

export interface Block {
  language: string;
  code: string;
  line: number;
  /** The `json` or `text` block that follows with no words between, which shows what the code prints last. */
  output?: Block;
}

export function blocksOf(page: string): Block[] {
  const text = readFileSync(page, 'utf8');
  const blocks: Block[] = [];
  for (const { 1: language, 2: code, index } of text.matchAll(/^```(\w*)\n(.*?)^```$/gms)) {
    const before = text.slice(0, index);
    const block = { language, code, line: before.split('\n').length };
    if (['json', 'text'].includes(language) && before.endsWith('```\n\n')) blocks[blocks.length - 1].output = block;
    else blocks.push(block);
  }
  return blocks;
}

/** A page without its blocks of code. */
export function proseOf(page: string): string {
  return readFileSync(page, 'utf8').replace(/^```.*?^```$/gms, '');
}
