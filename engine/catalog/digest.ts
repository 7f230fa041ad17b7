import { bytesToHex } from '@noble/hashes/utils';

/** 128 bits of SHA-256, in hexadecimal. Bytes must not be shared. */
export async function digestOf(content: Uint8Array | string): Promise<string> {
  const bytes = typeof content === 'string' ? new TextEncoder().encode(content) : content;
  const hash = await crypto.subtle.digest('SHA-256', bytes as Uint8Array<ArrayBuffer>);
  return bytesToHex(new Uint8Array(hash, 0, 16));
}
