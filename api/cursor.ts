import { decodeBase64Url, encodeBase64Url } from 'hono/utils/encode';
import { z } from 'zod';
import { BodkinError, digestOf } from '../engine/index.ts';

const cursorSchema = z.object({
  /** A digest of the plan, so that a cursor cannot silently continue another. */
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
): Promise<Page | undefined> {
  if (cursor === undefined) {
    return limit ? { plan: await digestOf(identity), offset: 0, limit, now: Date.now(), tables: [] } : undefined;
  }
  const page = decodeCursor(cursor);
  if (page.plan === (await digestOf(identity))) return { ...page, limit: limit ?? page.limit };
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
