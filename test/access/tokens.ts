import { createHmac } from 'node:crypto';
import { Client, SECRET } from '../service/support/client.ts';

/** A JWT as any backend would sign one, without the server's library. Text is taken as the payload itself. */
export function sign(claims: object | string, { secret = SECRET, alg = 'HS256' } = {}) {
  const payload = typeof claims === 'string' ? claims : JSON.stringify({ exp: Date.now() / 1000 + 600, ...claims });
  const signed = [JSON.stringify({ alg, typ: 'JWT' }), payload].map((part) => Buffer.from(part).toString('base64url'));
  const signature = createHmac(alg === 'HS512' ? 'sha512' : 'sha256', secret).update(signed.join('.'));
  return [...signed, alg === 'none' ? '' : signature.digest('base64url')].join('.');
}

/** The same server, called with a token, or with one that is signed for these claims. */
export function holding(api: Client, claims: object | string) {
  const authorization = `Bearer ${typeof claims === 'string' ? claims : sign(claims)}`;
  return new Client({
    request: (path, init) => api.fetch(path, { ...init, headers: { ...init.headers, authorization } }),
  });
}

export function tenant(name: string, table = 'orders', scopes = ['read:*']) {
  return { scopes, params: { tenant: name }, filters: { [table]: 'tenant == $tenant' } };
}
