import { RANDOM_TABLES, randomSql } from './random-sql.ts';
import { openBoth } from './support.ts';

/** Compares random statements with DuckDB. One that DuckDB cannot run is left out of the count. */
export async function runSeeds(first: number, count: number) {
  const both = await openBoth(RANDOM_TABLES, 10);
  const faults: string[] = [];
  let compared = 0;
  for (let seed = first; seed < first + count; seed++) {
    const sql = randomSql(seed);
    if (!(await both.reference(sql).catch(() => undefined))) continue;
    compared++;
    const difference = await both.difference(sql).catch((error) => String(error));
    if (difference) faults.push(`Seed ${seed}: ${difference}\n${sql}`);
  }
  return { compared, faults };
}
