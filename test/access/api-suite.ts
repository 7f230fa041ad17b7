import { setTimeout as sleep } from 'node:timers/promises';
import { beforeAll, describe, expect, test } from 'vitest';
import { mintedToken } from '../../openapi/token-schemas.ts';
import { Client, generated, SECRET } from '../service/support/client.ts';
import { subscribe } from '../views/support.ts';
import { holding, sign, tenant } from './tokens.ts';

export const PAGE_ORIGIN = 'https://app.example.com';
const BILLS = 'tenant,account,n\nacme,9007199254740993,1\nrival,9007199254740992,2\nacme,7,3\n';

/** Tokens, CORS and metrics, as every runtime must have them. The server allows `PAGE_ORIGIN`. */
export function describeAccess(url: () => string) {
  describe('access', () => {
    let api: Client;
    const acme = tenant('acme', 'bills', ['read:bills']);
    const mint = (request: object | string) =>
      api.call('POST', '/v1/tokens', typeof request === 'string' ? request : JSON.stringify(request));
    const statusFor = async (claims: object | string) => (await holding(api, claims).get('/v1/tables')).status;

    beforeAll(async () => {
      api = new Client(url());
      await api.put('bills', BILLS);
      await api.put('salaries', 'n\n1');
    });

    test('a minted token works as Bearer, as the Basic password, and in the URL of a GET', async () => {
      const { token } = mintedToken.parse((await mint({ ...acme, expiresIn: 60 })).json);
      const path = `${url()}/v1/tables/bills/rows?format=csv`;
      const replies = await Promise.all([
        fetch(path, { headers: { authorization: `Bearer ${token}` } }),
        fetch(path, { headers: { authorization: `Basic ${btoa(`any:${token}`)}` } }),
        fetch(`${path}&token=${token}`),
      ]);
      for (const reply of replies) expect((await reply.text()).match(/acme|rival/g)).toEqual(['acme', 'acme']);
      expect((await fetch(`${url()}/v1/query?token=${token}`, { method: 'POST', body: '{}' })).status).toBe(401);
      expect((await fetch(`${path}&token=${sign({ scopes: ['admin'] })}`)).status).toBe(401);
    });

    test('a token must be signed with HS256 and the secret, be well formed, and be in date', async () => {
      const scopes = ['read:*'];
      expect(await statusFor({ scopes, sub: 'someone', iat: Date.now() })).toBe(200);
      const refused = [
        sign({ scopes }, { secret: `${SECRET}!` }),
        sign({ scopes }, { alg: 'none' }),
        sign({ scopes }, { alg: 'HS512' }),
        sign('[]'),
        { scopes, exp: undefined },
        { scopes, exp: 1 },
        { scopes, exp: '99999999999' },
        { scopes, nbf: Date.now() },
        { scopes: 'admin' },
        { scopes, filters: { bills: 'tenant ==' } },
        { scopes, filters: ['bills'] },
        { ...acme, scopes: ['admin'] },
      ];
      expect(await Promise.all(refused.map(statusFor))).toEqual(refused.map(() => 401));
    });

    test('a token that has worked stops at its expiry, and so does its live result', async () => {
      await api.call('PUT', '/v1/views/all_bills', JSON.stringify({ plan: { from: 'bills' } }));
      const exp = Date.now() / 1000 + 1.5;
      const user = holding(api, { ...acme, scopes: ['read:all_bills'], exp });
      const live = await subscribe(user, 'all_bills');
      expect((await live.next()).rowCount).toBe(2);
      expect(await live.next()).toBeUndefined();
      await sleep(20);
      expect((await user.get('/v1/views/all_bills/rows')).json.detail).toContain('expired');
    });

    test('scopes bound every route and listing', async () => {
      const user = holding(api, { scopes: ['read:bills', 'write:inbox'] });
      expect((await user.get('/v1/tables')).json.tables).toMatchObject([{ name: 'bills' }]);
      expect((await user.get('/v1/views')).json.views).toEqual([]);
      expect((await user.put('inbox', 'n\n1')).status).toBe(200);
      const refused = await Promise.all([
        ...['salaries', 'salaries/rows', 'salaries/versions', 'unknown', 'inbox'].map((path) =>
          user.get(`/v1/tables/${path}`),
        ),
        user.query({ from: 'bills', steps: [{ op: 'join', with: 'salaries', on: ['n'] }] }),
        user.call('POST', '/v1/explain', '{"from": ["salaries"]}'),
        user.put('bills', 'n\n1'),
        user.append('bills', BILLS),
        user.call('DELETE', '/v1/tables/bills'),
        user.register('inbox', `${url()}/file.csv`),
        user.call('PUT', '/v1/views/inbox', '{"plan": {"from": "bills"}}'),
        user.call('POST', '/v1/tokens', '{"scopes": []}'),
      ]);
      expect(refused.map(({ json }) => json.detail)).toEqual(refused.map(() => expect.stringContaining('scope')));
      expect(refused.map(({ status }) => status)).toEqual(refused.map(() => 403));
    });

    test('only a name that may be read is suggested', async () => {
      const user = holding(api, { scopes: ['read:salarie', 'write:salarie', 'read:bill', 'read:bills'] });
      expect((await user.get('/v1/tables/bill')).text).toContain('bills');
      for (const reply of [
        user.get('/v1/tables/salarie'),
        user.get('/v1/tables/salarie/versions'),
        user.get('/v1/views/salarie'),
        user.query({ from: 'salarie' }),
        user.append('salarie', 'n\n1'),
      ]) {
        expect(await reply).toMatchObject({ status: 404, text: expect.not.stringContaining('salaries') });
      }
    });

    test('a pinned param wins, and keeps every digit', async () => {
      const plan = {
        from: 'bills',
        params: { tenant: 'rival', who: 'rival' },
        steps: [{ op: 'select', columns: ['a = $tenant', 'b = who'] }],
      };
      const user = holding(api, { ...acme, params: { tenant: 'acme', who: 'me' } });
      expect((await user.query(plan)).json.rows).toEqual(Array(2).fill({ a: 'acme', b: 'me' }));
      const { json } = await mint(
        '{"scopes": ["read:*"], "params": {"id": 9007199254740993}, "filters": {"bills": "account == $id"}}',
      );
      expect(await holding(api, json.token).column('bills', 'n')).toEqual([1]);
      const both = { ...acme, params: { ids: [2, 3] }, filters: { bills: 'n in $ids' } };
      expect(await holding(api, both).column('bills', 'n')).toEqual([2, 3]);
    });

    test.each([
      { bils: 'n > 0' },
      JSON.parse('{"__proto__": "n > 0"}'),
      { all_bills: 'n > 0' },
      { bills: 'tenant == $missing' },
      { bills: 'tenant == owner' },
      { bills: 'own(n)' },
      { bills: 'n' },
      { bills: 'i < 2' },
      { bills: 'n < sum(n_)' },
      { bills: 'year(now()) > 2000' },
    ])('the filters %j refuse the token, whatever it asks', async (filters) => {
      const user = holding(api, { scopes: ['read:*'], params: { owner: 'acme' }, filters });
      const functions = { own: { args: ['x'], body: 'true' } };
      for (const from of ['bills', 'salaries']) {
        expect((await user.query({ from, params: { missing: 'acme' }, functions })).json.code).toBe('forbidden');
      }
    });

    test('a filtered table is read-only', async () => {
      const user = holding(api, { ...acme, scopes: ['read:*', 'write:*'] });
      const replies = [user.put('bills', BILLS), user.append('bills', BILLS), user.call('DELETE', '/v1/tables/bills')];
      expect((await Promise.all(replies)).map(({ status }) => status)).toEqual([403, 403, 403]);
    });

    test('minting refuses a mistake, and never outlasts its own token', async () => {
      for (const request of [{}, { scopes: ['read'] }, { ...acme, params: {} }, { scopes: [], filter: {} }]) {
        expect((await mint(request)).status).toBe(400);
      }
      const admin = holding(api, { scopes: ['admin'] });
      const { json } = await admin.call('POST', '/v1/tokens', '{"scopes": [], "expiresIn": 86400}');
      expect(Date.parse(json.expiresAt) - Date.now()).toBeLessThanOrEqual(600_000);
    });

    test('pages of an allowed origin may call, and read errors too', async () => {
      const preflight = (origin: string) =>
        api.call('OPTIONS', '/v1/query', undefined, {
          origin,
          authorization: '',
          'access-control-request-method': 'POST',
          'access-control-request-headers': 'authorization,content-type',
        });
      expect(Object.fromEntries((await preflight(PAGE_ORIGIN)).headers)).toMatchObject({
        'access-control-allow-origin': PAGE_ORIGIN,
        'access-control-allow-methods': 'POST',
        'access-control-allow-headers': 'authorization,content-type',
      });
      expect((await preflight(`${PAGE_ORIGIN}.example`)).headers.has('access-control-allow-origin')).toBe(false);
      const { status, headers } = await api.get('/v1/tables', { origin: PAGE_ORIGIN, authorization: '' });
      expect([status, headers.get('access-control-allow-origin')]).toEqual([401, PAGE_ORIGIN]);
      expect(headers.get('vary')).toContain('Origin');
      const remembered = { authorization: `Basic ${btoa(`:${SECRET}`)}`, 'sec-fetch-site': 'cross-site' };
      expect((await api.append('salaries', 'n\n2', remembered)).status).toBe(401);
    });

    test('a response has an id and a time, and is counted without its table', async () => {
      const { headers } = await api.query(generated(1, 'n = i'), '', { 'x-request-id': 'trace-1' });
      expect(headers.get('x-request-id')).toBe('trace-1');
      expect(headers.get('server-timing')).toMatch(/total;dur=\d/);
      expect((await api.get('/nowhere', { 'x-request-id': 'a "b"' })).headers.get('x-request-id')).toHaveLength(36);
      const open = await (await fetch(`${url()}/metrics`)).text();
      expect(open).toMatch(/^bodkin_requests_total{method="PUT",route="\/v1\/tables\/{name}",status="200"} \d+$/m);
      expect(open).not.toMatch(/bills|bytes/);
      expect((await api.get('/metrics')).text).toMatch(/^bodkin_memory_used_bytes \d+$/m);
    });
  });
}
