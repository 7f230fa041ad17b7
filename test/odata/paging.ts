import assert from 'node:assert/strict';
import { OData } from '@odata/client';
import { Client, generated, SECRET } from '../service/support/client.ts';

interface Event {
  n: number;
  Kind_of_event: number;
  RowId: number;
}

interface Page {
  value: Event[];
  '@odata.count': number;
  '@odata.nextLink'?: string;
}

/**
 * An independent client lists, filters and pages through a new table, while rows are appended that would sort first.
 * Throws if a row is lost or repeated.
 */
export async function pageDuringAppends(url: string, rows: number, pageRows?: number) {
  const api = new Client(url);
  const table = await api.export(generated(rows, 'n = i', '[Kind of event] = i % 3'), 'arrow');
  assert.equal((await api.call('PUT', '/v1/tables/events', table)).json.rowCount, rows);
  const client = OData.New4({
    serviceEndpoint: `${url}/odata/`,
    credential: { username: 'anyone', password: SECRET },
    commonHeaders: pageRows ? { prefer: `odata.maxpagesize=${pageRows}` } : {},
  });
  const listed = await client.newRequest<{ name: string }>({ collection: '' });
  assert(listed.value?.some(({ name }) => name === 'events'));
  const events = client.getEntitySet<Event>('events');
  assert.equal((await events.retrieve(rows - 1)).n, rows - 1);
  assert.equal(await events.count(client.newFilter().property('n').lt(10)), 10);

  let [appended, pages] = [0, 0];
  const append = async () => {
    assert.equal((await api.append('events', `n,Kind of event\n${rows + appended++},1`)).status, 200);
  };
  /** The client has no way to follow a link, so it is given the link's token. */
  const walk = async (options: () => ReturnType<typeof client.newOptions>, expected: number[]) => {
    let [seen, token] = [0, null as string | null];
    do {
      const params = token ? options().count().custom('$skiptoken', token) : options().count();
      const asked = client.newRequest({ collection: 'events', params });
      // The first page settles the version, so only later ones race with an append.
      const [page] = (await Promise.all([asked, token ? append() : asked.then(append)])) as unknown as [Page];
      assert.equal(page['@odata.count'], expected.length);
      for (const { n, RowId } of page.value) assert(n === expected[seen++] && RowId === n, `Row ${seen} is ${n}.`);
      const link = page['@odata.nextLink'];
      assert(!link || link.startsWith(`${url}/odata/events?`));
      token = link ? new URL(link).searchParams.get('$skiptoken') : null;
      pages++;
    } while (token);
    assert.equal(seen, expected.length);
  };
  const all = () => Array.from({ length: rows + appended }, (_, n) => n);

  await walk(() => client.newOptions(), all());
  const notZero = client.newFilter().property('Kind_of_event').ne(0);
  await walk(
    () => client.newOptions().filter(notZero).orderby('n', 'desc'),
    all()
      .filter((n) => n >= rows || n % 3 !== 0)
      .reverse(),
  );
  return { pages, appended };
}
