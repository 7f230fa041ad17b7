import { parseSize } from '../settings.ts';

/** An isolate has 128 MB. The code, the SQL parser and the bytes on their way in and out take up to 42. */
const DEFAULT_MEMORY = '76MB';

/** What running queries keep for themselves. The cache gives way to one that needs more. */
const WORKING_BYTES = 8 * 2 ** 20;

export interface MemoryBudget {
  readonly memoryBytes: number;
  readonly cacheShare: number;
}

/** A column that is not in the isolate costs a trip to another machine, so the cache gets all that can be spared. */
export function budgetOf(variables: Readonly<Record<`BODKIN_${string}`, string | undefined>>): MemoryBudget {
  const memoryBytes = parseSize(variables.BODKIN_MEMORY || DEFAULT_MEMORY, 'BODKIN_MEMORY');
  return { memoryBytes, cacheShare: Math.max(0.5, 1 - WORKING_BYTES / memoryBytes) };
}
