import { BodkinError, type Place } from './errors.ts';

/** Bounds on one query. They keep every later stage within its stack, and refuse a runaway plan before it runs. */
export const LIMITS = {
  jsonDepth: { most: 256, what: 'levels of nested JSON' },
  sourceDepth: { most: 128, what: 'levels of nested plans' },
  steps: { most: 20_000, what: 'steps and sources' },
  planDepth: { most: 1000, what: 'operations in a row' },
  formulaDepth: { most: 256, what: 'levels of nesting in a formula, once plan functions are expanded' },
  chainDepth: { most: 1000, what: 'levels of nesting in a chain of columns that read each other' },
  functionDepth: { most: 32, what: 'levels of plan functions calling each other' },
  operations: { most: 100_000, what: 'operations in formulas, once plan functions are expanded' },
  terms: { most: 2_000_000, what: 'terms in formulas, once plan functions and lists are written out' },
  columns: { most: 1_000_000, what: 'columns, summed over the steps' },
  inlineCells: { most: 10_000_000, what: 'cells in an inline table' },
  generatedRows: { most: 100_000_000, what: 'generated rows' },
  buckets: { most: 5_000_000, what: 'buckets in fillGaps' },
  unpivoted: { most: 20_000, what: 'columns in an unpivot, times the tables and columns stacked before it' },
  joinedRows: { most: 1_000_000_000, what: 'rows that a join adds by matching a row more than once' },
  sqlLength: { most: 262_144, what: 'characters of SQL' },
  sqlDepth: { most: 400, what: 'levels of nesting in SQL, where a subquery counts as six' },
  groupingSets: { most: 256, what: 'grouping sets in one GROUP BY' },
  joinedTables: { most: 100, what: 'tables in one FROM' },
} as const;

export type Limit = keyof typeof LIMITS;

export function checkLimit(limit: Limit, amount: number, place?: Place): void {
  const { most, what } = LIMITS[limit];
  if (amount > most) {
    throw new BodkinError('limit_exceeded', `A query may have at most ${most.toLocaleString('en')} ${what}.`, place);
  }
}
