import { BodkinError } from '../../engine/index.ts';
import { parseSize } from '../settings.ts';

// An isolate has 128 MB. The code and the bytes on their way in and out take up to 44, and the SQL parser 40 more.
const MEMORY_WITH_SQL = '44MB';
const MEMORY_WITHOUT_SQL = '84MB';

/** What running queries keep for themselves: a wave of columns, and their groups. */
const WORKING_BYTES = 15 * 2 ** 20;

export interface MemoryBudget {
  readonly hasSql: boolean;
  readonly memoryBytes: number;
  readonly cacheShare: number;
}

/** A column that is not in the isolate costs a trip to another machine, so the cache gets all that can be spared. */
export function budgetOf(variables: Readonly<Record<`BODKIN_${string}`, string | undefined>>): MemoryBudget {
  const sql = variables.BODKIN_SQL || 'on';
  if (sql !== 'on' && sql !== 'off') throw new BodkinError('invalid_request', `BODKIN_SQL is on or off, not "${sql}".`);
  const hasSql = sql === 'on';
  const memory = variables.BODKIN_MEMORY || (hasSql ? MEMORY_WITH_SQL : MEMORY_WITHOUT_SQL);
  const memoryBytes = parseSize(memory, 'BODKIN_MEMORY');
  return { hasSql, memoryBytes, cacheShare: Math.max(0.5, 1 - WORKING_BYTES / memoryBytes) };
}
