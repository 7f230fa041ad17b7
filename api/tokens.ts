import { CompactSign } from 'jose/jws/compact/sign';
import { compactVerify } from 'jose/jws/compact/verify';
import { stringify } from 'lossless-json';
import { BodkinError, JsonNumber, parseJson, Recent } from '../engine/index.ts';
import { tokenClaims, tokenRequest } from '../openapi/token-schemas.ts';
import { Caller, type Grant } from './caller.ts';
import { parse } from './validation.ts';

const REMEMBERED_TOKENS = 4096;
/** Servers and proxies refuse headers that are much longer. */
const MAX_TOKEN_LENGTH = 15_000;
const EXACT_NUMBERS = [
  {
    test: (value: unknown) => value instanceof JsonNumber,
    stringify: (value: unknown) => (value as JsonNumber).digits,
  },
];

export interface Minted {
  readonly token: string;
  readonly caller: Caller;
}

/** HS256 JWTs. Their JSON is read and written with its exact digits, since a tenant's id may pass 2^53. */
export class Tokens {
  readonly #key: Uint8Array;
  readonly #verified = new Recent<string, Caller>(REMEMBERED_TOKENS);

  constructor(secret: string) {
    this.#key = new TextEncoder().encode(secret);
  }

  /** `request` is what `parseJson` gave. The token ends at `latest`, if not before. */
  async mint(request: unknown, latest = Infinity): Promise<Minted> {
    const { expiresIn } = parse(tokenRequest, request, 'The token');
    const exp = Math.min(Math.ceil(Date.now() / 1000) + expiresIn, Math.floor(latest / 1000));
    const { scopes, params, filters } = request as Grant;
    const caller = callerOf({ scopes, params, filters }, exp);
    const payload = stringify({ scopes, params, filters, exp }, undefined, undefined, EXACT_NUMBERS);
    const signer = new CompactSign(new TextEncoder().encode(payload)).setProtectedHeader({ alg: 'HS256', typ: 'JWT' });
    const token = await signer.sign(this.#key);
    if (token.length <= MAX_TOKEN_LENGTH) return { token, caller };
    throw new BodkinError('limit_exceeded', `A token may have ${MAX_TOKEN_LENGTH} characters, to fit in a header.`);
  }

  /** Whom a token stands for. It may have expired. */
  async verify(token: string): Promise<Caller> {
    const known = this.#verified.find(token);
    if (known) return known;
    const { payload } = await compactVerify(token, this.#key, { algorithms: ['HS256'] }).catch(() => {
      throw new BodkinError('unauthorized', 'The token is not valid.');
    });
    try {
      const claims = parseJson(new TextDecoder().decode(payload));
      const { exp, nbf = 0 } = parse(tokenClaims, claims, 'Its claim');
      if (nbf * 1000 > Date.now()) throw new BodkinError('unauthorized', 'Its time has not come.');
      // Not zod's copy, which would lose a filter on a table named __proto__.
      return this.#verified.get(token, () => callerOf(claims as Grant, exp));
    } catch (error) {
      if (!(error instanceof BodkinError)) throw error;
      throw new BodkinError('unauthorized', `The token is not valid. ${error.message}`);
    }
  }
}

function callerOf(grant: Grant, exp: number): Caller {
  const conditions = Object.values(grant.filters ?? {});
  if (conditions.some((condition) => typeof condition !== 'string')) {
    throw new BodkinError('invalid_request', 'A filter is a formula, as text.');
  }
  if (grant.scopes.includes('admin') && conditions.length > 0) {
    throw new BodkinError('invalid_request', 'An admin token cannot have filters: it could mint one without them.');
  }
  return new Caller(grant, exp * 1000);
}
