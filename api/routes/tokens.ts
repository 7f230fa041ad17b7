import { BodkinError, parseJson } from '../../engine/index.ts';
import { OPERATIONS } from '../../openapi/operations.ts';
import { jsonResponse } from '../json-response.ts';
import { readText } from '../question.ts';
import type { Router } from '../router.ts';
import { filterFaults } from '../visible-rows.ts';

export function routeTokens(router: Router): void {
  const { tokens } = router.authenticator;
  router.handle(OPERATIONS.mintToken, async ({ caller: minter, catalog, request }) => {
    minter.requireAdmin();
    if (!tokens) throw new BodkinError('forbidden', 'This server has no secret to sign with. Set BODKIN_SECRET.');
    const { token, caller } = await tokens.mint(parseJson(await readText(request)), minter.expiresAt);
    // A table may yet be created, but a filter that does not suit one that exists is a mistake.
    const fault = (await filterFaults({ caller, catalog }, request.signal)).find(({ isMissing }) => !isMissing);
    if (fault) throw new BodkinError('invalid_formula', fault.message);
    const expiresAt = new Date(caller.expiresAt).toISOString();
    return jsonResponse({ token, expiresAt }, { 'cache-control': 'no-store' });
  });
}
