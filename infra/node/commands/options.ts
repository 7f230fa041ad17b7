import { pathToFileURL } from 'node:url';
import { parse } from '../../../api/validation.ts';
import { BodkinError, type TextOptions, textOptionsSchema } from '../../../engine/index.ts';
import { parseCount, parseMillis, parseSize } from '../../settings.ts';
import type { ServiceOptions } from '../app.ts';
import type { Given } from '../flags.ts';

const MIN_MEMORY_BYTES = 16 * 2 ** 20;

/** The flags of every command that opens a store. */
export function storeOptions(given: Given): ServiceOptions {
  const memoryBytes = given.parsed('memory', parseSize);
  if (memoryBytes && memoryBytes < MIN_MEMORY_BYTES) {
    throw new BodkinError('invalid_request', '--memory must be at least 16MB.');
  }
  return {
    store: given.text('store'),
    threads: given.parsed('threads', parseCount(1024)),
    memoryBytes,
    retainMillis: given.parsed('retain', parseMillis),
  };
}

/** A module's named exports, and the members of its default export. */
export async function importFunctions(path: string): Promise<ServiceOptions['functions']> {
  const { default: grouped, ...named } = await import(pathToFileURL(path).href);
  return { ...grouped, ...named };
}

/** Each `--param`: what `readJson` makes of it, or else its text. */
export function paramsOf(given: Given, readJson: (text: string) => unknown): Record<string, unknown> {
  const read = (text: string): unknown => {
    try {
      return readJson(text);
    } catch {
      return text;
    }
  };
  return Object.fromEntries(given.pairs('param').map(([name, text]) => [name, read(text)]));
}

/** How to read text files, as it was written and as the engine takes it. */
export function textOptionsOf(given: Given): { texts: Record<string, string>; parsed: TextOptions } {
  const texts = Object.fromEntries(given.pairs('option'));
  return { texts, parsed: parse(textOptionsSchema.strict(), texts, '--option') };
}
