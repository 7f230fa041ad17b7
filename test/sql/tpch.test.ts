import { expect, test } from 'vitest';
import { tpchQueries } from '../../bench/tpch/queries.ts';
import { tpchTables } from '../../bench/tpch/tables.ts';
import { openBoth } from './support.ts';

const SCALE = 0.005;
const both = await openBoth(tpchTables(SCALE), 10_000);

/** At this scale, these constants would select nothing. */
const loosened = (sql: string) =>
  sql
    .replace('> 300', '> 250')
    .replace("p_container = 'MED BOX'", "p_container LIKE 'MED%'")
    .replace(/p_brand = '(Brand#\d)\d'/g, "p_brand LIKE '$1_'");

test.each(Object.entries(tpchQueries(SCALE)))('%s agrees with DuckDB', async (_, written) => {
  const sql = loosened(written);
  expect(await both.difference(sql, { ordered: true })).toBeUndefined();
  expect((await both.run(sql)).rows[0]).not.toContain(null);
  expect(await both.explain(sql)).not.toMatch(/join inner where/);
});
