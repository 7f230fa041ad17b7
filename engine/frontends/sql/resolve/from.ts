import type { Alias, JoinExpr, Node, RangeVar, SelectStmt } from 'libpg-query';
import type { Place } from '../../../errors.ts';
import { checkLimit } from '../../../limits.ts';
import type { Block, FromItem, Join } from '../block.ts';
import type { Context } from '../context.ts';
import { compared } from '../dialect/operators.ts';
import { widthOfType } from '../dialect/widths.ts';
import { bodyOf, locationOf, mistake, namesOf, refusal } from '../syntax.ts';
import { choice, column, operandsOf, type Term } from '../term.ts';
import { Expressions, type SelectResolver } from './expressions.ts';
import { columnNamed, Lookup, type Range, type Scope, type Visible } from './scope.ts';

/** An item of FROM, with the names that it brings. */
export interface Named {
  readonly item: FromItem;
  readonly ranges: readonly Range[];
  readonly columns: readonly Visible[];
}

const JOIN_KINDS: Readonly<Record<string, Join['how']>> = {
  JOIN_INNER: 'inner',
  JOIN_LEFT: 'left',
  JOIN_RIGHT: 'right',
  JOIN_FULL: 'full',
};

export function scopeOf(items: readonly Named[], outer: Scope | undefined): Scope {
  return {
    ranges: new Lookup(items.flatMap(({ ranges }) => ranges)),
    columns: new Lookup(items.flatMap(({ columns }) => columns)),
    outer,
  };
}

export function namedBlock(block: Block): Named {
  const columns = block.outputs.map(({ name, column: own, term }) => ({
    name,
    term: { ...column(own, term.place), width: term.width },
  }));
  return { item: { kind: 'block', block }, ranges: [], columns };
}

/** Resolves one FROM clause. */
export class FromResolver {
  readonly #outer: Scope | undefined;
  readonly #context: Context;
  readonly #select: SelectResolver;
  #tables = 0;

  constructor(outer: Scope | undefined, context: Context, select: SelectResolver) {
    this.#outer = outer;
    this.#context = context;
    this.#select = select;
  }

  resolve(nodes: readonly Node[]): Named[] {
    const items: Named[] = [];
    for (const node of nodes) items.push(this.#item(node, items));
    return items;
  }

  /** `before` are the items that LATERAL may read. */
  #item(node: Node, before: readonly Named[]): Named {
    const context = this.#context;
    if ('JoinExpr' in node) return context.nested(1, {}, () => this.#join(node.JoinExpr, before));
    checkLimit('joinedTables', ++this.#tables, context.placeOf(locationOf(node)));
    if ('RangeVar' in node) {
      const { alias, relname, location } = node.RangeVar;
      return aliased(this.#table(node.RangeVar), alias ?? { aliasname: relname }, context.placeOf(location));
    }
    if ('RangeSubselect' in node) {
      const { subquery, alias, lateral } = node.RangeSubselect;
      const scope = lateral ? scopeOf(before, this.#outer) : this.#outer;
      const block = this.#select(bodyOf(subquery, 'SelectStmt') as SelectStmt, scope, context);
      return aliased(namedBlock(block), alias, block.place);
    }
    const called = bodyOf(bodyOf(node, 'RangeFunction')?.functions?.[0], 'List')?.items?.[0];
    const what = 'RangeTableSample' in node ? 'TABLESAMPLE' : 'A function in FROM';
    throw refusal(what, context.placeOf(locationOf(called ?? node)));
  }

  #table(range: RangeVar): Named {
    const context = this.#context;
    const { targets, sources, inspector } = context.given;
    const place = context.placeOf(range.location);
    const target = targets.get(range) ?? 0;
    if (typeof target !== 'number') {
      const block = this.#select(
        bodyOf(target.ctequery, 'SelectStmt') as SelectStmt,
        context.cteScopes.get(target),
        context,
      );
      return aliased(namedBlock(block), { colnames: target.aliascolnames }, place);
    }
    const source = sources[target];
    const { fields, rows, distinct } = inspector.shapeOf(source);
    context.spend('columns', fields.length, place);
    const columns = fields.map(({ name, type }, field) => {
      const own = context.names.fresh(name);
      context.statistics.set(own, { type, rows, distinct: () => distinct(field) });
      return own;
    });
    return {
      item: { kind: 'table', source, fields: fields.map(({ name }) => name), columns, rows },
      ranges: [],
      columns: fields.map(({ name, type }, n) => ({
        name,
        term: { ...column(columns[n], place), width: widthOfType(type) },
      })),
    };
  }

  #join(join: JoinExpr, before: readonly Named[]): Named {
    const how = JOIN_KINDS[join.jointype as string];
    const left = this.#item(join.larg as Node, before);
    const right = this.#item(join.rarg as Node, [...before, left]);
    const place = right.columns[0]?.term.place ?? {};
    if (join.join_using_alias) throw refusal('An alias after USING', place);
    const [leftScope, rightScope] = [left, right].map((side) => scopeOf([side], undefined));
    const isShared = ({ name }: Visible): boolean => rightScope.columns.all({ name, quoted: false, place }).length > 0;
    const shared = join.isNatural ? left.columns.filter(isShared).map(({ name }) => name) : namesOf(join.usingClause);
    const pairs = shared.map((name) =>
      [leftScope, rightScope].map((scope) => columnNamed(scope, { name, quoted: false, place })),
    );

    const on: Term[] = pairs.map(([a, b]) => compared('=', a.term, b.term, place));
    if (join.quals) {
      const expressions = new Expressions(scopeOf([left, right], this.#outer), this.#context, this.#select);
      on.push(...operandsOf('and', expressions.perRow(join.quals, 'ON')));
    }
    const merged = pairs.map(([a, b]) => ({
      name: a.name,
      term: how === 'full' ? choice('coalesce', [a.term, b.term], place) : how === 'right' ? b.term : a.term,
    }));
    const paired = new Set(pairs.flat());
    const columns = [...merged, ...[...left.columns, ...right.columns].filter((each) => !paired.has(each))];
    this.#context.spend('columns', columns.length, place);
    const item: Join = { kind: 'join', how, left: left.item, right: right.item, on, place };
    return aliased({ item, ranges: [...left.ranges, ...right.ranges], columns }, join.alias, place);
  }
}

function aliased(named: Named, alias: Alias | undefined, place: Place): Named {
  if (!alias) return named;
  const names = namesOf(alias.colnames);
  if (names.length > named.columns.length) {
    throw mistake(`This table has ${named.columns.length} columns, but ${names.length} names are given.`, place);
  }
  const columns = named.columns.map(({ name, term }, n) => ({ name: names[n] ?? name, term }));
  return { item: named.item, ranges: [{ name: alias.aliasname ?? '', columns: new Lookup(columns) }], columns };
}
