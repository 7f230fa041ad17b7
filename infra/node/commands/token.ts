import { Tokens } from '../../../api/tokens.ts';
import { BodkinError, parseJson } from '../../../engine/index.ts';
import { parseMillis } from '../../settings.ts';
import type { Command } from '../flags.ts';
import { paramsOf } from './options.ts';

export const token: Command = {
  summary: 'Prints a token, signed with BODKIN_SECRET. It needs no server.',
  example: `bodkin token --scope read:orders --param tenant=acme --filter 'orders=tenant == $tenant'`,
  flags: ['scope', 'param', 'filter', 'expires-in'],
  async run(given) {
    const secret = process.env.BODKIN_SECRET;
    if (!secret) throw new BodkinError('forbidden', 'Set BODKIN_SECRET, as the server has it.');
    const scopes = given.list('scope');
    if (scopes.length === 0) throw new BodkinError('invalid_request', 'Give a --scope, such as read:orders.');
    const minted = await new Tokens(secret).mint({
      scopes,
      params: paramsOf(given, parseJson),
      filters: Object.fromEntries(given.pairs('filter')),
      expiresIn: given.parsed('expires-in', parseSeconds),
    });
    console.log(minted.token);
  },
};

function parseSeconds(text: string, setting: string): number {
  return /^\d+$/.test(text) ? Number(text) : Math.ceil(parseMillis(text, setting) / 1000);
}
