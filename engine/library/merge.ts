import { residentTable } from '../columns/table-source.ts';
import type { Query, Source } from '../frontends/query.ts';
import { type Field, sameType } from '../types/data-type.ts';
import { type Contents, queryOver, storedContents } from './contents.ts';
import type { Computation, Session } from './session.ts';
import { Storage } from './storage.ts';

const place = {};

/**
 * Stacks tables. Those at either end that are stored as the result needs them are linked and not read, so a loop that
 * adds a table at a time pays only for that one.
 */
export function merged(session: Session, tables: readonly Contents[]): Computation<Contents> {
  const { fields } = session.prepare(stack(tables.map(withoutRows)));
  const needsReading = (table: Contents): boolean => table.pending.length > 0 || !sameFields(table.fields, fields);
  const from = Math.max(0, tables.findIndex(needsReading));
  const to = tables.findLastIndex(needsReading) + 1;
  const storages = tables.map(({ storage }) => storage);
  return {
    query: stack(tables.map((table, n) => (n >= from && n < to ? withRows(table) : withoutRows(table)))),
    uses: tables,
    finish(rows, arena) {
      const parts = storages.toSpliced(from, to - from, ...(to > from ? [new Storage(arena, rows)] : []));
      return storedContents(new Storage(arena, { fields, segments: [] }, parts));
    },
  };
}

function stack(sources: readonly Source[]): Query {
  return { from: { kind: 'merge', sources, place }, steps: [] };
}

function withRows(table: Contents): Source {
  return { kind: 'query', query: queryOver(table), place };
}

function withoutRows({ fields }: Contents): Source {
  return { kind: 'given', name: 'table', table: residentTable(fields, []), place };
}

function sameFields(a: readonly Field[], b: readonly Field[]): boolean {
  return a.every(({ name, type }, n) => name === b[n].name && sameType(type, b[n].type));
}
