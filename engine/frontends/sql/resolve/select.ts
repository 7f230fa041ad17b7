import type { Node, ResTarget, SelectStmt } from 'libpg-query';
import type { Place } from '../../../errors.ts';
import {
  type Block,
  columnsOf,
  type Output,
  resultTermsOf,
  type Select,
  type SetOperation,
  withFree,
} from '../block.ts';
import type { Context } from '../context.ts';
import { foldedCount } from '../dialect/casts.ts';
import { widest } from '../dialect/widths.ts';
import { bodiesOf, bodyOf, locationOf, mistake, refusal } from '../syntax.ts';
import { column, holds, operandsOf, type Term, TermMap } from '../term.ts';
import { Expressions } from './expressions.ts';
import { FromResolver, type Named, namedBlock, scopeOf } from './from.ts';
import { groupingSetsOf } from './grouping-sets.ts';
import { findOutput, Lookup, type Scope, type Visible } from './scope.ts';

/** Resolving and planning a subquery take about as much stack as this many levels of an expression. */
const SUBQUERY_LEVELS = 6;

export function resolveSelect(select: SelectStmt, outer: Scope | undefined, context: Context): Block {
  const place = placeOf(select, context);
  context.spend('steps', 1, place);
  for (const cte of bodiesOf(select.withClause?.ctes, 'CommonTableExpr')) context.cteScopes.set(cte, outer);
  return context.nested(SUBQUERY_LEVELS, place, () => {
    if (!select.valuesLists && select.op === 'SETOP_NONE') {
      const from = new FromResolver(outer, context, resolveSelect).resolve(select.fromClause ?? []);
      return resolveClauses(select, from, outer, context);
    }
    const block = select.valuesLists ? resolveValues(select, outer, context) : resolveSet(select, outer, context);
    if (!isOrderedOrCut(select)) return block;
    const star: Node = { ResTarget: { val: { ColumnRef: { fields: [{ A_Star: {} }] } } } };
    return resolveClauses({ ...select, targetList: [star] }, [namedBlock(block)], outer, context);
  });
}

function placeOf(select: SelectStmt, context: Context): Place {
  let first = select;
  while (first.larg) first = first.larg;
  const node = first.targetList?.[0] ?? bodyOf(first.valuesLists?.[0], 'List')?.items?.[0];
  return context.placeOf(node && locationOf(node));
}

function isOrderedOrCut({ sortClause, limitCount, limitOffset }: SelectStmt): boolean {
  return Boolean(sortClause || limitCount || limitOffset);
}

function resolveClauses(
  select: SelectStmt,
  from: readonly Named[],
  outer: Scope | undefined,
  context: Context,
): Select {
  const place = placeOf(select, context);
  const scope = scopeOf(from, outer);
  const expressions = new Expressions(scope, context, resolveSelect, bodiesOf(select.windowClause, 'WindowDef'));
  const targets = new Lookup(bodiesOf(select.targetList, 'ResTarget').flatMap((each) => targetsOf(each, expressions)));
  const own = new Set(from.flatMap(({ item }) => columnsOf(item)));
  const outputs = targets.items.map(({ name, term }): Output => {
    const isOwn = term.kind === 'column' && own.has(term.name);
    return { name, term, column: isOwn ? term.name : context.names.fresh(name) };
  });
  context.spend('columns', outputs.length, place);

  const listed = (node: Node, inputsFirst = false): Term => {
    const term = outputAt(node, targets, expressions, inputsFirst) ?? expressions.resolve(node);
    context.spend('terms', term.size, term.place);
    return term;
  };
  if (select.groupDistinct) throw refusal('GROUP BY DISTINCT', context.given.text.placeOfWord('GROUP'));
  const sets =
    select.groupClause &&
    groupingSetsOf(select.groupClause, (node) => expressions.refuseMany(listed(node, true), 'GROUP BY'));
  const having = select.havingClause ? operandsOf('and', expressions.resolve(select.havingClause)) : [];
  if (holds(having, 'window')) throw mistake('HAVING cannot hold a window function.', having[0].place);
  if (select.limitOption === 'LIMIT_OPTION_WITH_TIES') {
    throw refusal('FETCH WITH TIES', context.given.text.placeOfWord('TIES'), 'Filter on rank() instead.');
  }
  const distinctOn = (select.distinctClause ?? []).filter((node) => Object.keys(node).length > 0);
  const block: Omit<Select, 'free'> = {
    kind: 'select',
    id: context.names.fresh('#block'),
    place,
    outputs,
    from: from.map(({ item }) => item),
    where: select.whereClause ? operandsOf('and', expressions.perRow(select.whereClause, 'WHERE')) : [],
    having,
    distinct: select.distinctClause !== undefined && distinctOn.length === 0,
    distinctOn: distinctOn.map((node) => listed(node)),
    orderBy: expressions.ordering(select.sortClause, listed),
    offset: (select.limitOffset && foldedCount(expressions.resolve(select.limitOffset), 'OFFSET')) ?? 0,
    limit: (select.limitCount && foldedCount(expressions.resolve(select.limitCount), 'LIMIT')) ?? Infinity,
  };
  if (block.distinct) refuseHiddenOrder(block);
  const isGrouped = having.length > 0 || holds(resultTermsOf(block), 'aggregate');
  const groupBy = sets ? [...new Set(sets.flat())] : isGrouped ? [] : undefined;
  return withFree({ ...block, groupBy, groupingSets: sets && sets.length > 1 ? sets : undefined });
}

function targetsOf({ name, val }: ResTarget, expressions: Expressions): readonly Visible[] {
  const node = val as Node;
  return expressions.star(node) ?? [{ term: expressions.resolve(node), name: name ?? expressions.nameOf(node) }];
}

/** The result column that a position or a bare name stands for. In GROUP BY, a name is first an input's. */
function outputAt(
  node: Node,
  targets: Lookup<Visible>,
  expressions: Expressions,
  inputsFirst: boolean,
): Term | undefined {
  if ('A_Const' in node) {
    const target = targets.items[(node.A_Const.ival?.ival ?? 0) - 1];
    if (target) return target.term;
    const message = `A constant here is the position of a result column, from 1 to ${targets.items.length}.`;
    throw mistake(message, expressions.context.placeOf(locationOf(node)));
  }
  const identifier = expressions.bareName(node);
  if (!identifier || (inputsFirst && expressions.scope.columns.all(identifier).length > 0)) return undefined;
  return findOutput(targets, identifier);
}

function refuseHiddenOrder({ outputs, orderBy }: Pick<Select, 'outputs' | 'orderBy'>): void {
  const shown = new TermMap<true>();
  for (const { term } of outputs) shown.set(term, true);
  const hidden = orderBy.find(({ term }) => !shown.get(term));
  if (hidden) throw mistake('With SELECT DISTINCT, ORDER BY can only use result columns.', hidden.term.place);
}

function resolveValues({ valuesLists }: SelectStmt, outer: Scope | undefined, context: Context): Block {
  const arms = bodiesOf(valuesLists, 'List').map(({ items = [] }) => {
    const targetList = items.map((val, n) => ({
      ResTarget: { val, name: `column${n + 1}`, location: locationOf(val) },
    }));
    return resolveSelect({ op: 'SETOP_NONE', targetList }, outer, context);
  });
  return combined('UNION', true, arms, context);
}

function resolveSet(select: SelectStmt, outer: Scope | undefined, context: Context): Block {
  const { op, all = false } = select;
  const arms = [select.rarg as SelectStmt];
  let left = select.larg as SelectStmt;
  for (
    ;
    op === 'SETOP_UNION' && left.op === op && (left.all || !all) && !isOrderedOrCut(left) && !left.withClause;
    left = left.larg as SelectStmt
  ) {
    arms.push(left.rarg as SelectStmt);
  }
  const blocks = [left, ...arms.reverse()].map((arm) => resolveSelect(arm, outer, context));
  return combined(op?.slice('SETOP_'.length) as SetOperation['kind'], all, blocks, context);
}

function combined(kind: SetOperation['kind'], all: boolean, arms: readonly Block[], context: Context): SetOperation {
  const [{ outputs: first, place }] = arms;
  const odd = arms.find(({ outputs }) => outputs.length !== first.length);
  if (odd)
    throw mistake(
      `This has ${odd.outputs.length} columns, but what it is combined with has ${first.length}.`,
      odd.place,
    );
  const outputs = first.map(({ name }, n) => {
    const own = context.names.fresh(name);
    const width = widest(arms.map((arm) => arm.outputs[n].term));
    return { name, column: own, term: { ...column(own, place), width } };
  });
  const free = [...new Set(arms.flatMap((arm) => arm.free))];
  return { kind, all, arms, outputs, free, place, id: context.names.fresh('#block') };
}
