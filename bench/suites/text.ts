import type { Suite } from '../benchmark.ts';
import { contacts } from '../tables.ts';

const SOME_IDS = Array.from({ length: 20 }, (_, n) => `'${(n * 7919).toString(16).padStart(8, '0')}'`).join(', ');

/** Both engines run the same SQL. */
export const TEXT_QUERIES: Readonly<Record<string, string>> = {
  'Equal to a literal': "SELECT count(*) AS n FROM contacts WHERE email = 'bold.1@example.org'",
  'In a list': `SELECT count(*) AS n FROM contacts WHERE id NOT IN (${SOME_IDS})`,
  'Two columns equal': 'SELECT count(*) AS n FROM contacts WHERE email = backup',
  'Two columns in order': 'SELECT count(*) AS n FROM contacts WHERE email < backup',
  Length: 'SELECT sum(length(url)) AS n FROM contacts',
  Contains: "SELECT count(*) AS n FROM contacts WHERE url LIKE '%/final/%'",
  'Contains, in 1% of rows': "SELECT count(*) AS n FROM contacts WHERE score = 7 AND url LIKE '%/final/%'",
  'Lower, then equal': "SELECT count(*) AS n FROM contacts WHERE lower(email) = 'bold.1@example.org'",
  'Upper, then max': 'SELECT max(upper(email)) AS last FROM contacts',
  'Substring, then group': 'SELECT substring(id, 3, 2) AS part, count(*) AS n FROM contacts GROUP BY 1 ORDER BY 1',
  'Split, then group': "SELECT split_part(email, '@', 2) AS host, count(*) AS n FROM contacts GROUP BY 1 ORDER BY 1",
  'Replace by a pattern': "SELECT sum(length(regexp_replace(email, '[0-9]+', '#', 'g'))) AS n FROM contacts",
  'Greater of two columns': 'SELECT sum(length(greatest(email, backup))) AS n FROM contacts',
  'Concat, then length': "SELECT sum(length(id || ':' || email)) AS n FROM contacts",
  'Concat, then min': "SELECT min(email || ' ' || id) AS first FROM contacts",
  'Min and max': 'SELECT min(url) AS first, max(url) AS last FROM contacts',
  'Max by group': 'SELECT score, max(url) AS last FROM contacts GROUP BY 1 ORDER BY 1',
  'Distinct count': 'SELECT count(DISTINCT email) AS n FROM contacts',
  'Sort and head': 'SELECT url, score FROM contacts ORDER BY url, score LIMIT 10',
  'Sort by lower, and head': 'SELECT lower(email) AS email FROM contacts ORDER BY 1 LIMIT 10',
  'Group, then top 10': 'SELECT email, count(*) AS n FROM contacts GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10',
  Join: 'SELECT count(*) AS n, sum(b.score) AS total FROM contacts a JOIN contacts b ON a.backup = b.email',
  'Join with 500 rows':
    'SELECT count(*) AS n FROM contacts a JOIN (SELECT email FROM contacts LIMIT 500) b ON a.backup = b.email',
  'Join with 1% of rows':
    'SELECT count(*) AS n FROM contacts a JOIN contacts b ON a.backup = b.email WHERE b.score = 7',
};

/** What users do with text whose values nearly all differ, over HTTP. */
export const text: Suite = {
  defaultRows: 10_000_000,
  async prepare(engines, rows) {
    await engines.addTable('contacts', contacts(rows));
    return Object.entries(TEXT_QUERIES).map(([name, sql]) => ({
      name,
      entrants: [engines.server.sql(sql), engines.duckdb.query(sql)],
    }));
  },
};
