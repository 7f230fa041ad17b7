import { decodeBase64Url, encodeBase64Url } from 'hono/utils/encode';
import { z } from 'zod';
import { BodkinError, digestOf } from '../engine/index.ts';
import type { Call } from './router.ts';

const cursorSchema = z.object({
  /** A digest of the plan, the caller, `now` and the secret: a cursor cannot continue another plan, or move its clock. */
  plan: z.string(),
  offset: z.int().min(0),
  limit: z.int().min(1),
  now: z.int().min(0).max(8e15),
  /** The version, and a file's revision, that each of the plan's table references read, in their order. */
  tables: z.array(z.tuple([z.int().min(0), z.string()])),
});

/** A page of a result. It holds all that is needed to compute the same result again, on any replica. */
export type Page = z.infer<typeof cursorSchema>;

/** The page that a request asks for; undefined if it wants the whole result. `identity` tells plans apart. */
export async function pageOf(
  { limit, cursor }: { limit?: number; cursor?: string },
  identity: string,
  { caller, secret }: Pick<Call, 'caller' | 'secret'>,
): Promise<Page | undefined> {
  const seal = (now: number) => digestOf(JSON.stringify([identity, caller.key, now, secret]));
  if (cursor === undefined) {
    const now = Date.now();
    return limit ? { plan: await seal(now), offset: 0, limit, now, tables: [] } : undefined;
  }
  const page = decodeCursor(cursor);
  if (page.plan === (await seal(page.now))) return { ...page, limit: limit ?? page.limit };
  throw new BodkinError('invalid_request', 'The cursor belongs to another query. Send the same plan for every page.');
}

export function encodeCursor(page: Page): string {
  return encodeBase64Url(new TextEncoder().encode(JSON.stringify(page)).buffer).replaceAll('=', '');
}

function decodeCursor(cursor: string): Page {
  try {
    return cursorSchema.parse(JSON.parse(new TextDecoder().decode(decodeBase64Url(cursor))));
  } catch {
    throw new BodkinError('invalid_request', 'The cursor is not one that this server gave. Pass `next` as it came.');
  }
}
