import { expect, test } from 'vitest';
import { MemoryStore } from '../../engine/index.ts';
import { replica } from '../service/support/replica.ts';

const api = replica(new MemoryStore());
await api.put('movies', 'Title,Major Genre\nUp,Drama\n');

test.each([
  ['SELECT Major Genre FROM movies', 'Did you mean "Major Genre"? Write that in double quotes.'],
  ['SELECT titel FROM movies', /Did you mean "Title"\?$/],
  ['SELECT 1 FROM movies WHERE "Major Genre" = "Drama"', 'text takes single quotes'],
  ['SELECT `Major Genre` FROM movies', 'takes double quotes'],
  ['SELECT [Major Genre] FROM movies', 'takes double quotes'],
  ['SELECT 1 FROM seattle-weather', 'takes double quotes'],
])('%s gets advice', async (sql, advice) => {
  expect((await api.call('POST', '/v1/sql', JSON.stringify({ sql }))).json.detail).toMatch(advice);
});
