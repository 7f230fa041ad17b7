import type { Context } from 'hono';
import { html } from 'hono/html';
import { getMimeType } from 'hono/utils/mime';
import { BodkinError, digestOf } from '../../engine/index.ts';
import type { Operation } from '../../openapi/operations.ts';
import type { AppOptions, Router } from '../router.ts';

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "connect-src 'self'",
  "img-src 'self' data:",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
].join('; ');

/** The console and the API's reference. They hold no data, so they need no token. */
export function routePages(router: Router, readAsset: AppOptions['readAsset']): void {
  router.handle(open('/'), ({ context }) => {
    // Mounted at /data, the page would look for its files in /.
    const folder = new URL(context.req.url).pathname.split('/').at(-1);
    const nonce = crypto.randomUUID();
    return page(context, { title: 'Bodkin', files: `./${folder && `${folder}/`}assets`, name: 'console', nonce });
  });

  router.handle(open('/docs'), ({ context }) =>
    page(context, { title: 'Bodkin API', files: './assets', name: 'reference' }),
  );

  router.handle(open('/assets/{name}'), async ({ context }) => {
    const name = context.req.param('name') ?? '';
    const text = /^\w[\w-]*\.\w+$/.test(name) ? await readAsset?.(name) : undefined;
    if (text === undefined) throw new BodkinError('not_found', 'The console has no such file.');
    const etag = `W/"${await digestOf(text)}"`;
    const headers = { etag, 'cache-control': 'no-cache', 'x-content-type-options': 'nosniff' };
    if (context.req.header('if-none-match')?.includes(etag)) return context.body(null, 304, headers);
    return context.body(text, 200, { ...headers, 'content-type': getMimeType(name) ?? 'text/plain' });
  });
}

function open(path: string): Operation {
  return { method: 'get', path, security: [], responses: {} };
}

interface Page {
  readonly title: string;
  readonly files: string;
  readonly name: string;
  /** For the styles that its libraries add. The reference's library sets style attributes, which no nonce covers. */
  readonly nonce?: string;
}

function page(context: Context, { title, files, name, nonce }: Page): Response | Promise<Response> {
  const body = html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}</title>
<link rel="icon" href="${files}/icon.svg">
<link rel="stylesheet" href="${files}/${name}.css" nonce="${nonce}">
<script type="module" src="${files}/${name}.js"></script>
<noscript>This page needs JavaScript. The API does not, and openapi.json describes it.</noscript>
</html>
`;
  return context.html(body, 200, {
    'content-security-policy': `${POLICY}; style-src 'self' ${nonce ? `'nonce-${nonce}'` : "'unsafe-inline'"}`,
    'cache-control': 'no-store',
    'referrer-policy': 'same-origin',
    'x-content-type-options': 'nosniff',
  });
}
