import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { MemoryStore } from '../../engine/index.ts';
import { SECRET } from '../service/support/client.ts';
import { replica } from '../service/support/replica.ts';
import { COMMAND } from '../service/support/servers.ts';
import { holding } from './tokens.ts';

function token(...flags: string[]) {
  const env = { BODKIN_SECRET: SECRET };
  return execFileSync(process.execPath, [COMMAND, 'token', ...flags], { env, stdio: 'pipe' })
    .toString()
    .trim();
}

test('bodkin token prints one that a server with the same secret takes', async () => {
  const server = replica(new MemoryStore());
  await server.put('t', 'tenant,n\nacme,1\nacme,2\nrival,2');
  const filter = ['--filter', 't=tenant == $tenant && n >= $least'];
  const printed = token(
    '--scope',
    'read:t',
    '--param',
    'tenant=acme',
    '--param',
    'least=2',
    ...filter,
    '--expires-in',
    '2d',
  );
  expect(await holding(server, printed).rows('t')).toEqual([{ tenant: 'acme', n: 2 }]);
  const { exp } = JSON.parse(Buffer.from(printed.split('.')[1], 'base64url').toString());
  expect((exp * 1000 - Date.now()) / 86_400_000).toBeCloseTo(2);
  expect(() => token('--scope', 'read:t', ...filter, ...filter)).toThrow('once for each name');
});
