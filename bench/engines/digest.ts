/** A large result is compared by its first rows, where their order is defined, and by these totals over all of it. */
export const DIGEST_HEAD_ROWS = 100;

export interface Total {
  readonly label: string;
  readonly aggregate: 'count' | 'min' | 'max' | 'sum';
  readonly column: string;
}

export function totalsOf(columns: readonly { name: string; numeric: boolean }[]): Total[] {
  return columns.flatMap(({ name, numeric }) =>
    (['count', 'min', 'max', ...(numeric ? (['sum'] as const) : [])] as const).map((aggregate) => ({
      label: `${aggregate} of ${name}`,
      aggregate,
      column: name,
    })),
  );
}

export interface DigestOptions {
  /** SQL gives these rows in no set order, and asking for one would slow DuckDB down. */
  readonly unordered?: boolean;
}
