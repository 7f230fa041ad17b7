import { sha256 } from '@noble/hashes/sha2';
import { bytesToHex } from '@noble/hashes/utils';

/** 128 bits of SHA-256, in hexadecimal. For short text, this is quicker than waiting for the platform's digest. */
export function shortDigest(text: string): string {
  return bytesToHex(sha256(text).subarray(0, 16));
}

/** Text that differs for different values of one type. Plain JSON has no bigint, infinity or negative zero. */
export function exactJson(values: unknown): string {
  return JSON.stringify(values, (_, value) => exactValue(value));
}

/** What `exactJson` writes in a value's place. */
export function exactValue(value: unknown): unknown {
  if (Object.is(value, -0)) return '-0';
  return typeof value === 'bigint' || typeof value === 'number' ? String(value) : value;
}
