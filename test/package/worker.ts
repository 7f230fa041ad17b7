// A user's Worker. .ci/check-package compiles it, and runs it with the manual's wrangler.toml.
import { Client } from 'bodkin/client';
import bodkin from 'bodkin/worker';

interface Env {
  STORE: object;
  BODKIN_SECRET: string;
}

export default {
  async fetch(request: Request, env: Env): Promise<Response> {
    const { origin, pathname } = new URL(request.url);
    if (pathname !== '/sign-in') return bodkin.fetch(request, env);
    const admin = new Client(origin, {
      token: env.BODKIN_SECRET,
      fetch: async (url, init) => bodkin.fetch(new Request(url, init), env),
    });
    const grant = { scopes: ['read:orders'], params: { tenant: 'globex' }, filters: { orders: 'tenant == $tenant' } };
    return Response.json(await admin.mintToken(grant));
  },
};
