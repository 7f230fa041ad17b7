import { stringify } from 'lossless-json';
import type { Column } from '../../client/index.ts';

export function isNumeric({ type }: Column): boolean {
  return /^(u?int|float|decimal)/.test(type);
}

export function isTemporal({ type }: Column): boolean {
  return /^(date|timestamp)/.test(type);
}

/** A value with all its digits. */
export function cellText(value: unknown): string {
  if (typeof value !== 'object') return String(value);
  return stringify(value, (_, member) =>
    member === Infinity || member === -Infinity ? String(member) : member,
  ) as string;
}
