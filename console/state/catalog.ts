import { batch, computed, signal } from '@preact/signals';
import { ApiError, type Column, type ListedTable, type ViewInfo } from '../../client/index.ts';
import { bodkin } from '../session.ts';
import { messageOf } from '../wording.ts';

type Access =
  { readonly kind: 'asking' | 'open' } | { readonly kind: 'needsToken' | 'failed'; readonly reason: string };

export const access = signal<Access>({ kind: 'asking' });
export const tables = signal<readonly ListedTable[]>([]);
export const views = signal<readonly ViewInfo[]>([]);

/** The columns of everything that a query can read, by name. */
export const sources = computed(
  () =>
    new Map<string, readonly Column[]>(
      [...tables.value, ...views.value].flatMap((each) => ('columns' in each ? [[each.name, each.columns]] : [])),
    ),
);

let refreshes = 0;

export async function refreshCatalog(): Promise<void> {
  const mine = ++refreshes;
  const show = (state: Access, listed: ListedTable[] = [], saved: ViewInfo[] = []): void => {
    if (mine !== refreshes) return;
    batch(() => {
      access.value = state;
      tables.value = listed;
      views.value = saved;
    });
  };
  try {
    show({ kind: 'open' }, ...(await Promise.all([bodkin.tables(), bodkin.views()])));
  } catch (error) {
    show({ kind: isUnauthorized(error) ? 'needsToken' : 'failed', reason: messageOf(error) });
  }
}

export function isUnauthorized(error: unknown): boolean {
  return error instanceof ApiError && error.status === 401;
}
