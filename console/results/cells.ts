import type { Column } from '../../client/index.ts';

export function isNumeric({ type }: Column): boolean {
  return /^(u?int|float|decimal)/.test(type);
}

export function isTemporal({ type }: Column): boolean {
  return /^(date|timestamp)/.test(type);
}
