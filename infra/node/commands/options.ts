import { BodkinError } from '../../../engine/index.ts';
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
