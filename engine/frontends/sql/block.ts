import type { Place } from '../../errors.ts';
import type { Source } from '../query.ts';
import { columnsIn, type Direction, type Term } from './term.ts';

/** A SELECT or a set operation, with its names resolved. */
export type Block = Select | SetOperation;

interface Common {
  readonly id: string;
  readonly place: Place;
  readonly outputs: readonly Output[];
  /** The columns that it reads from the queries around it. */
  readonly free: readonly string[];
}

export interface Output {
  /** As SQL knows it. */
  readonly name: string;
  readonly column: string;
  readonly term: Term;
}

export interface Select extends Common {
  readonly kind: 'select';
  readonly from: readonly FromItem[];
  readonly where: readonly Term[];
  /** Absent if rows are not grouped, and empty if they all make one group. */
  readonly groupBy?: readonly Term[];
  /** The sets of those keys to group by in turn, if there are several. */
  readonly groupingSets?: readonly (readonly Term[])[];
  readonly having: readonly Term[];
  readonly distinct: boolean;
  readonly distinctOn: readonly Term[];
  readonly orderBy: readonly SortTerm[];
  readonly offset: number;
  /** May be Infinity. */
  readonly limit: number;
}

export interface SetOperation extends Common {
  readonly kind: 'UNION' | 'INTERSECT' | 'EXCEPT';
  readonly all: boolean;
  /** Only a union has more than two. */
  readonly arms: readonly Block[];
}

export interface SortTerm extends Direction {
  readonly term: Term;
}

export type FromItem =
  /** `fields` are the source's own names for `columns`. */
  | {
      readonly kind: 'table';
      readonly source: Source;
      readonly fields: readonly string[];
      readonly columns: readonly string[];
      readonly rows: number;
    }
  | { readonly kind: 'block'; readonly block: Block }
  | Join;

export interface Join {
  readonly kind: 'join';
  readonly how: 'inner' | 'left' | 'right' | 'full';
  readonly left: FromItem;
  readonly right: FromItem;
  readonly on: readonly Term[];
  readonly place: Place;
}

export function columnsOf(item: FromItem): readonly string[] {
  if (item.kind === 'join') return [...columnsOf(item.left), ...columnsOf(item.right)];
  return item.kind === 'table' ? item.columns : item.block.outputs.map(({ column }) => column);
}

/** The terms that are computed once rows are grouped. */
export function resultTermsOf({ outputs, having, distinctOn, orderBy }: Omit<Select, 'free'>): Term[] {
  return [...outputs.map(({ term }) => term), ...having, ...distinctOn, ...orderBy.map(({ term }) => term)];
}

export function withFree(select: Omit<Select, 'free'>): Select {
  const own = new Set(select.from.flatMap(columnsOf));
  const terms = [...select.where, ...(select.groupBy ?? []), ...resultTermsOf(select)];
  const read = new Set([...columnsIn(terms), ...select.from.flatMap(readBy)]);
  return { ...select, free: [...read].filter((name) => !own.has(name)) };
}

function readBy(item: FromItem): readonly string[] {
  if (item.kind === 'join') return [...columnsIn(item.on), ...readBy(item.left), ...readBy(item.right)];
  return item.kind === 'block' ? item.block.free : [];
}
