import { decodeBase64Url, encodeBase64Url } from 'hono/utils/encode';
import { z } from 'zod';
import { BodkinError, digestOf, shortDigest } from '../engine/index.ts';
import type { Call } from './router.ts';

const cursorSchema = z.object({
  seal: z.string(),
  offset: z.int().min(0),
  limit: z.int().min(1),
  now: z.int().min(0).max(8e15),
  /** The version, and a file's revision, that each of the plan's table references read, in their order. */
  tables: z.array(z.tuple([z.int().min(0), z.string()])),
});

/** A page of a result. It holds all that is needed to compute the same result again, on any replica. */
export interface Page extends Omit<z.infer<typeof cursorSchema>, 'seal'> {
  /** A digest of the plan, the caller and the secret. It seals cursors, and is not in them. */
  readonly key: string;
}

/** The page that a request asks for; undefined if it wants the whole result. `identity` tells plans apart. */
export async function pageOf(
  { limit, cursor }: { limit?: number; cursor?: string },
  identity: string,
  { caller, secret }: Pick<Call, 'caller' | 'secret'>,
): Promise<Page | undefined> {
  if (cursor === undefined && !limit) return undefined;
  const key = await digestOf(JSON.stringify([identity, caller.key, secret]));
  if (cursor === undefined) return { key, offset: 0, limit: limit as number, now: Date.now(), tables: [] };
  const { seal, ...given } = decodeCursor(cursor);
  const page = { key, ...given, limit: limit ?? given.limit };
  if (seal === sealOf(page)) return page;
  throw new BodkinError('invalid_request', 'The cursor belongs to another query. Send the same plan for every page.');
}

/** A cursor can neither continue another plan, nor move its clock, nor reach an older version of a view. */
function sealOf({ key, now, tables }: Page): string {
  return shortDigest(JSON.stringify([now, tables, key]));
}

export function encodeCursor(page: Page): string {
  const { offset, limit, now, tables } = page;
  const json = JSON.stringify({ seal: sealOf(page), offset, limit, now, tables });
  return encodeBase64Url(new TextEncoder().encode(json).buffer).replaceAll('=', '');
}

function decodeCursor(cursor: string): z.infer<typeof cursorSchema> {
  try {
    return cursorSchema.parse(JSON.parse(new TextDecoder().decode(decodeBase64Url(cursor))));
  } catch {
    throw new BodkinError('invalid_request', 'The cursor is not one that this server gave. Pass `next` as it came.');
  }
}
