import type { JsonRow } from '../plan/infer-type.ts';
import { readParams } from '../plan/values.ts';
import type { Param, Query } from '../query.ts';
import { Context } from './context.ts';
import { parseStatement } from './parser.ts';
import { planResult } from './planning/blocks.ts';
import { resolveSelect } from './resolve/select.ts';
import { findTables } from './tables.ts';

export { useSqlParser } from './parser.ts';

/**
 * Reads one SELECT in PostgreSQL's dialect. `$name` is the param of that name, and `$1` the one named "1". Names are
 * resolved when the query is bound. It is asynchronous only because the parser loads on first use.
 */
export async function readSql(sql: string, params: ReadonlyMap<string, Param> = new Map()): Promise<Query> {
  const { select, text } = await parseStatement(sql);
  const { refs, targets } = findTables(select, text);
  return {
    from: {
      kind: 'dependent',
      sources: refs,
      place: {},
      read: (sources, inspector) => {
        const context = new Context({ text, params, targets, sources, inspector });
        return planResult(resolveSelect(select, undefined, context), context);
      },
    },
    steps: [],
  };
}

/** A list gives `$1`, `$2` and so on; an object gives params by name. */
export function readSqlParams(json: JsonRow | readonly unknown[] = {}): Map<string, Param> {
  const named = Array.isArray(json) ? Object.fromEntries(json.map((value, n) => [n + 1, value])) : (json as JsonRow);
  return readParams(named, '/params');
}
