import { BodkinError } from '../errors.ts';
import { type Content, decodeJson, encodeJson, type Manifest } from './manifest.ts';
import type { StoredTable } from './stored-table.ts';

// An append's idempotency key is committed with its rows, in the manifest. Whoever builds on that version first
// copies the key to an object of its own. So a key is always in one of two places, however many appends have followed.

/** How an append with a key was answered. */
export interface Receipt {
  readonly version: number;
  readonly rowCount: number;
  readonly body: string;
}

export async function fileReceipt(table: StoredTable, manifest: Manifest): Promise<void> {
  if (!manifest.request) return;
  const receipt = receiptOf(manifest, manifest.request.body);
  await table.storage.store.create(keyOf(table, manifest, manifest.request.key), encodeJson(receipt));
}

/** The receipt of an earlier append with the same key, up to `newest`. */
export async function findReceipt(
  table: StoredTable,
  newest: Manifest,
  request: NonNullable<Content['request']>,
): Promise<Receipt | undefined> {
  let receipt: Receipt | undefined;
  if (newest.request?.key === request.key) receipt = receiptOf(newest, newest.request.body);
  else {
    const key = keyOf(table, newest, request.key);
    const bytes = await table.storage.store.get(key);
    receipt = bytes && decodeJson<Receipt>(bytes, key);
  }
  if (!receipt || receipt.body === request.body) return receipt;
  throw new BodkinError(
    'conflict',
    `This Idempotency-Key was used for another body, in version ${receipt.version}. Give each batch a key of its own.`,
  );
}

function receiptOf({ version, rowCount }: Manifest, body: string): Receipt {
  return { version, rowCount, body };
}

function keyOf(table: StoredTable, { baseVersion }: Manifest, digest: string): string {
  return `${table.log.keys.receipts}${baseVersion}-${digest}`;
}
