import { z } from 'zod';
import { JsonNumber } from '../engine/index.ts';

const TEN_YEARS = 10 * 366 * 86_400;

const grant = {
  scopes: z
    .array(z.string().regex(/^(admin|(read|write):.+)$/, 'Expected read:NAME, write:NAME or admin'))
    .describe('`read:NAME` and `write:NAME`, with `*` for every name, and `admin`.'),
  params: z.record(z.string(), z.unknown()).optional().describe("Pinned: they take the place of the caller's."),
  filters: z
    .record(z.string(), z.string())
    .optional()
    .describe('By table, the condition that a row must meet to be seen. It reads pinned params with `$`.'),
};

export const tokenRequest = z
  .strictObject({ ...grant, expiresIn: z.int().min(1).max(TEN_YEARS).default(3600).describe('In seconds.') })
  .meta({
    id: 'TokenRequest',
    example: { scopes: ['read:orders'], params: { tenant: 'acme' }, filters: { orders: 'tenant == $tenant' } },
  });

/** Seconds since 1970. A number with many digits arrives as an object that keeps them. */
const moment = z.preprocess((value) => (value instanceof JsonNumber ? Number(value) : value), z.number());

/** A backend may add claims of its own. */
export const tokenClaims = z.object({ ...grant, exp: moment, nbf: moment.optional() });

export const mintedToken = z.object({ token: z.string(), expiresAt: z.iso.datetime() }).meta({ id: 'Token' });
