// Pages through a long table during appends: `npx tsx test/odata/million.ts [ROWS]`, after a build.
import { startNode, temporaryFolder } from '../service/support/servers.ts';
import { pageDuringAppends } from './paging.ts';

const rows = Number(process.argv[2] ?? 1_000_000);
const store = temporaryFolder();
const server = await startNode(['--store', store.path]);
try {
  const start = performance.now();
  const { pages, appended } = await pageDuringAppends(server.url, rows);
  const seconds = ((performance.now() - start) / 1000).toFixed(1);
  console.log(`${rows} rows, ${pages} pages, ${appended} appends, ${seconds} s: no row was lost or repeated.`);
} finally {
  await server.stop();
  store.remove();
}
