import { createHash } from 'node:crypto';
import { startHttp } from './servers.ts';

/** Serves `files` with ETags and ranges, or with neither where the path has "plain" in it. */
export async function startFileServer() {
  const files = new Map<string, Uint8Array | string>();
  const redirects = new Map<string, string>();
  const traffic = { paths: [] as string[], bytes: 0 };
  const server = await startHttp((request, response) => {
    const path = request.url?.split('?')[0] ?? '';
    traffic.paths.push(path);
    if (redirects.has(path)) return response.writeHead(302, { location: redirects.get(path) }).end();
    if (!files.has(path)) return response.writeHead(404).end();
    let body = Buffer.from(files.get(path) ?? '');
    if (!path.includes('plain')) {
      response.setHeader('etag', `"${createHash('md5').update(body).digest('hex')}"`);
      const [, from, to] = /bytes=(\d+)-(\d+)/.exec(request.headers.range ?? '') ?? [];
      if (from) {
        response.statusCode = 206;
        response.setHeader('content-range', `bytes ${from}-${to}/${body.length}`);
        body = body.subarray(Number(from), Number(to) + 1);
      }
    }
    traffic.bytes += body.length;
    response.end(body);
  });
  return { ...server, files, redirects, traffic };
}
