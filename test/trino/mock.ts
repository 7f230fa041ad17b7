import type { IncomingMessage, ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import { startHttp } from '../service/support/servers.ts';

const COLUMNS = { id: 'bigint', tenant: 'varchar', price: 'double' };

/** Answers a request itself by giving true. */
type Interference = (request: IncomingMessage, response: ServerResponse) => unknown;

/** Speaks Trino's protocol for one table, and answers every query with `pages`, whatever its SQL. */
export async function startMockTrino() {
  const mock = {
    pages: [] as unknown[][][],
    /** What ends the pages, if not success. */
    error: undefined as object | undefined,
    /** The origin that `nextUri` names, if not its own. */
    origin: undefined as string | undefined,
    interfere: undefined as Interference | undefined,
    requests: [] as { method?: string; path?: string; headers: IncomingMessage['headers']; sql: string }[],
    reset: () =>
      Object.assign(mock, { pages: [], error: undefined, origin: undefined, interfere: undefined, requests: [] }),
  };
  const server = await startHttp(async (request, response) => {
    const { method, url: path, headers } = request;
    const sql = await text(request);
    const answer = (body: object) => response.end(JSON.stringify({ id: 'query_7', ...body }));
    if (sql.endsWith('LIMIT 0') && sql.startsWith('SELECT *')) {
      const columns = Object.entries(COLUMNS).map(([name, rawType]) => ({
        name,
        typeSignature: { rawType, arguments: [] },
      }));
      return answer({ columns });
    }
    mock.requests.push({ method, path, headers, sql });
    if (mock.interfere?.(request, response)) return;
    if (method === 'DELETE') return response.writeHead(204).end();
    const page = method === 'POST' ? -1 : Number(path?.split('/').at(-1));
    if (page === mock.pages.length) return answer({ error: mock.error });
    return answer({ data: mock.pages[page], nextUri: `${mock.origin ?? server.url}/v1/statement/query_7/${page + 1}` });
  });
  return Object.assign(mock, server);
}
