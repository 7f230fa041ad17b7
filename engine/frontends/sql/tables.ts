import type { CommonTableExpr, RangeVar, SelectStmt } from 'libpg-query';
import { BodkinError } from '../../errors.ts';
import type { Source } from '../query.ts';
import { bodiesOf, bodyOf, childrenOf, mistake, refusal } from './syntax.ts';
import type { SqlText } from './text.ts';

/** What a name in FROM stands for: a CTE, or the position of a table among the query's sources. */
export type Target = CommonTableExpr | number;

interface Ctes {
  readonly cte: CommonTableExpr;
  readonly earlier: Ctes | undefined;
}

/** Tells the names of CTEs from those of tables, which are listed once each. */
export function findTables(select: SelectStmt, text: SqlText): { refs: Source[]; targets: Map<RangeVar, Target> } {
  const refs: Source[] = [];
  const positions = new Map<string, number>();
  const targets = new Map<RangeVar, Target>();

  function targetOf(range: RangeVar, ctes: Ctes | undefined): Target {
    for (let each = ctes; each && !range.schemaname; each = each.earlier) {
      if (each.cte.ctename === range.relname) return each.cte;
    }
    const ref = tableRef(range, text);
    const key = `${ref.anyCase}/${ref.name}`;
    if (!positions.has(key)) positions.set(key, refs.push(ref) - 1);
    return positions.get(key) as number;
  }

  function visit(node: object, outer: Ctes | undefined): void {
    const { withClause, intoClause, lockingClause, ...rest } = node as SelectStmt;
    if (intoClause) throw refusal('SELECT INTO', text.placeOfWord('INTO'));
    if (lockingClause) throw refusal('Locking with FOR', text.placeOfWord('FOR'));
    if (withClause?.recursive) throw refusal('WITH RECURSIVE', text.placeOf(withClause.location ?? 0));
    let ctes = outer;
    const names = new Set<string | undefined>();
    for (const cte of bodiesOf(withClause?.ctes, 'CommonTableExpr')) {
      const place = text.placeOf(cte.location);
      const query = bodyOf(cte.ctequery, 'SelectStmt');
      if (!query) throw refusal('A WITH query that changes data', place);
      if (cte.search_clause || cte.cycle_clause) throw refusal('SEARCH or CYCLE', place);
      if (names.has(cte.ctename)) throw mistake(`WITH defines "${cte.ctename}" twice.`, place);
      names.add(cte.ctename);
      visit(query, ctes);
      ctes = { cte, earlier: ctes };
    }
    if ('RangeVar' in node) targets.set(node.RangeVar as RangeVar, targetOf(node.RangeVar as RangeVar, ctes));
    for (const child of childrenOf(rest)) visit(child, ctes);
  }

  visit(select, undefined);
  return { refs, targets };
}

function tableRef(
  { catalogname, schemaname, relname = '', location }: RangeVar,
  text: SqlText,
): Source & { kind: 'table' } {
  const place = text.placeOf(location);
  if (catalogname) throw refusal('A database name', place);
  if (schemaname === 'information_schema') return { kind: 'table', name: `${schemaname}.${relname}`, place };
  if (schemaname && schemaname !== 'public') {
    throw new BodkinError('not_found', `There is no schema named "${schemaname}". Tables are in "public".`, place);
  }
  const written = text.partAt(location, schemaname ? 1 : 0);
  const anyCase = written.toLowerCase() === relname.toLowerCase();
  return { kind: 'table', name: anyCase ? written : relname, anyCase, place };
}
