import type {
  A_Const,
  A_Indirection,
  CaseExpr,
  ColumnRef,
  Node,
  ParamRef,
  SelectStmt,
  SubLink,
  WindowDef,
} from 'libpg-query';
import type { Place } from '../../../errors.ts';
import { unknownName } from '../../../suggestions.ts';
import { numberLiteral } from '../../numbers.ts';
import type { Param } from '../../query.ts';
import type { Block, SortTerm } from '../block.ts';
import type { Context } from '../context.ts';
import { castTo } from '../dialect/casts.ts';
import { checkCount } from '../dialect/definition.ts';
import { compared, comparisonOf, OPPOSITES } from '../dialect/operators.ts';
import { clockValue } from '../dialect/time.ts';
import { Width, widest } from '../dialect/widths.ts';
import { bodiesOf, bodyOf, builtInName, locationOf, mistake, namesOf, refusal } from '../syntax.ts';
import { call, chained, choice, constant, partsOf, type Term, termOf } from '../term.ts';
import { resolveCall } from './calls.ts';
import { resolveOperator } from './operators.ts';
import { columnNamed, findRange, type Identifier, type Scope, type Visible } from './scope.ts';

export type SelectResolver = (select: SelectStmt, outer: Scope | undefined, context: Context) => Block;

/** What a refusal calls each kind of node. The others go by their first word. */
const REFUSED: Readonly<Record<string, string>> = {
  RowExpr: 'A row of values here',
  A_ArrayExpr: 'An ARRAY outside ANY and ALL',
  NamedArgExpr: 'A named argument',
};

/** Resolves the expressions of one level of a query. */
export class Expressions {
  readonly scope: Scope;
  readonly context: Context;
  /** Those of the WINDOW clause. */
  readonly windows: readonly WindowDef[];
  readonly #select: SelectResolver;
  readonly #subqueries = new Map<SubLink, Block>();
  #depth = 0;

  constructor(scope: Scope, context: Context, select: SelectResolver, windows: readonly WindowDef[] = []) {
    this.scope = scope;
    this.context = context;
    this.windows = windows;
    this.#select = select;
  }

  readonly resolve = (node: Node): Term => {
    const place = this.context.placeOf(locationOf(node));
    this.#depth++;
    const term = this.context.nested(1, place, () => this.#resolve(node, place));
    if (--this.#depth === 0) this.context.spend('terms', term.size, place);
    return term;
  };

  /** For a clause that sees one row at a time. */
  perRow(node: Node, clause: string): Term {
    return this.refuseMany(this.resolve(node), clause);
  }

  refuseMany(term: Term, clause: string): Term {
    for (const part of partsOf([term])) {
      if (part.kind !== 'aggregate' && part.kind !== 'window') continue;
      throw mistake(`${clause} cannot hold the ${part.kind} function ${part.name}.`, part.place);
    }
    return term;
  }

  ordering(nodes: readonly Node[] | undefined, resolve: (node: Node) => Term = this.resolve): SortTerm[] {
    return bodiesOf(nodes, 'SortBy').map(({ node, sortby_dir, sortby_nulls, location }) => {
      if (sortby_dir === 'SORTBY_USING') throw refusal('ORDER BY with USING', this.context.placeOf(location));
      const descending = sortby_dir === 'SORTBY_DESC';
      const nullsFirst = sortby_nulls === 'SORTBY_NULLS_DEFAULT' ? descending : sortby_nulls === 'SORTBY_NULLS_FIRST';
      return { term: resolve(node as Node), descending, nullsFirst };
    });
  }

  /** The columns of `*` or `table.*`, if the node is one. */
  star(node: Node): readonly Visible[] | undefined {
    const ref = bodyOf(node, 'ColumnRef');
    if (!ref || !bodyOf(ref.fields?.at(-1), 'A_Star')) return undefined;
    const [table] = this.#identifiers(ref, 1);
    const place = this.context.placeOf(ref.location);
    const { items } = (table ? findRange(this.scope, table) : this.scope).columns;
    return items.map(({ name, term }) => ({ name, term: { ...term, place } }));
  }

  bareName(node: Node): Identifier | undefined {
    const ref = bodyOf(node, 'ColumnRef');
    return ref?.fields?.length === 1 ? this.#identifiers(ref, 1)[0] : undefined;
  }

  /** What PostgreSQL calls a result column that has no alias. The node has been resolved. */
  nameOf(node: Node): string {
    if ('ColumnRef' in node) return this.#column(node.ColumnRef).name;
    if ('FuncCall' in node) return builtInName(node.FuncCall.funcname);
    if ('A_Indirection' in node)
      return namesOf(node.A_Indirection.indirection).at(-1) ?? this.nameOf(node.A_Indirection.arg as Node);
    if ('TypeCast' in node) {
      const name = this.nameOf(node.TypeCast.arg as Node);
      return name === '?column?' ? builtInName(node.TypeCast.typeName?.names) : name;
    }
    if ('SubLink' in node && node.SubLink.subLinkType === 'EXPR_SUBLINK')
      return this.#block(node.SubLink).outputs[0].name;
    const isWord =
      ['CaseExpr', 'CoalesceExpr', 'MinMaxExpr', 'GroupingFunc', 'SQLValueFunction'].some((kind) => kind in node) ||
      bodyOf(node, 'A_Expr')?.kind === 'AEXPR_NULLIF' ||
      bodyOf(node, 'SubLink')?.subLinkType === 'EXISTS_SUBLINK';
    return isWord ? this.context.given.text.partAt(locationOf(node), 0).toLowerCase() : '?column?';
  }

  param({ number = 0, location }: ParamRef): Param {
    const { params, text } = this.context.given;
    const name = text.paramAt(location) ?? String(number);
    const param = params.get(name);
    if (!param) throw unknownName('param', name, params.keys(), text.placeOf(location));
    return param;
  }

  #resolve(node: Node, place: Place): Term {
    if ('ColumnRef' in node) return { ...this.#column(node.ColumnRef).term, place };
    if ('A_Const' in node) return constantOf(node.A_Const, place);
    if ('ParamRef' in node) return constant(this.param(node.ParamRef).value, place);
    if ('A_Expr' in node) return resolveOperator(node.A_Expr, place, this);
    if ('FuncCall' in node) return resolveCall(node.FuncCall, place, this);
    if ('SubLink' in node) return this.#subquery(node.SubLink, place);
    if ('CaseExpr' in node) return this.#case(node.CaseExpr, place);
    if ('A_Indirection' in node) return this.#indirection(node.A_Indirection);
    if ('TypeCast' in node) {
      const { arg, typeName = {} } = node.TypeCast;
      return castTo(this.resolve(arg as Node), typeName, this.context.placeOf(typeName.location));
    }
    if ('BoolExpr' in node) {
      const { boolop, args = [] } = node.BoolExpr;
      const terms = args.map(this.resolve);
      return boolop === 'NOT_EXPR' ? call('not', terms, place) : chained(boolop === 'AND_EXPR' ? 'and' : 'or', terms);
    }
    if ('NullTest' in node) {
      const test = call('isNull', [this.resolve(node.NullTest.arg as Node)], place);
      return node.NullTest.nulltesttype === 'IS_NULL' ? test : call('not', [test]);
    }
    if ('BooleanTest' in node) {
      const { arg, booltesttype: type = '' } = node.BooleanTest;
      const value = this.resolve(arg as Node);
      const sought = type.endsWith('FALSE') ? call('not', [value]) : value;
      const test = type.endsWith('UNKNOWN')
        ? call('isNull', [value])
        : call('ifElse', [sought, constant(true), constant(false)]);
      return type.includes('NOT') ? call('not', [test]) : test;
    }
    if ('GroupingFunc' in node) {
      const keys = (node.GroupingFunc.args ?? []).map(this.resolve);
      checkCount('GROUPING', keys, 1, 31, place);
      return call('grouping', keys, place);
    }
    if ('CoalesceExpr' in node) return choice('coalesce', (node.CoalesceExpr.args ?? []).map(this.resolve), place);
    if ('MinMaxExpr' in node) {
      const terms = (node.MinMaxExpr.args ?? []).map(this.resolve);
      return terms.length === 1 ? terms[0] : choice(node.MinMaxExpr.op === 'IS_GREATEST' ? 'max' : 'min', terms, place);
    }
    const word = this.context.given.text.wordAt(locationOf(node));
    const now = 'SQLValueFunction' in node && node.SQLValueFunction.typmod === -1 && clockValue(word, place);
    if (now) return now;
    throw refusal(REFUSED[Object.keys(node)[0]] ?? word, place);
  }

  /** A dotted name's parts, less any schema. */
  #identifiers({ fields, location }: ColumnRef, most: number): Identifier[] {
    const { text } = this.context.given;
    const place = text.placeOf(location);
    const parts = namesOf(fields).map((name, n) => ({ name, place, quoted: text.partAt(location, n).endsWith('"') }));
    if (parts.length <= most) return parts;
    if (parts.length === most + 1 && ['public', 'information_schema'].includes(parts[0].name)) return parts.slice(1);
    throw mistake('This name has too many parts. Write (column).field for the field of a struct.', place);
  }

  #column(ref: ColumnRef): Visible {
    if (bodyOf(ref.fields?.at(-1), 'A_Star'))
      throw refusal('* inside an expression', this.context.placeOf(ref.location));
    const [name, table] = this.#identifiers(ref, 2).reverse();
    return columnNamed(this.scope, name, table);
  }

  #case({ arg, args, defresult }: CaseExpr, place: Place): Term {
    const subject = arg && this.resolve(arg);
    const branches = bodiesOf(args, 'CaseWhen').map(({ expr, result }) => {
      const test = this.resolve(expr as Node);
      return [subject ? compared('=', subject, test, test.place) : test, this.resolve(result as Node)];
    });
    return branches.reduceRight(
      (otherwise, [test, value]) =>
        termOf(
          { kind: 'call', name: 'ifElse', symbol: 'CASE', width: widest([value, otherwise]) },
          [test, value, otherwise],
          place,
        ),
      defresult ? this.resolve(defresult) : constant(null),
    );
  }

  #indirection({ arg, indirection = [] }: A_Indirection): Term {
    return indirection.reduce(
      (term, step) => {
        if ('String' in step) return call('field', [term, constant(step.String.sval ?? '')]);
        const index = bodyOf(step, 'A_Indices');
        if (!index || index.is_slice) throw refusal(index ? 'A slice of an array' : '* after a value', term.place);
        return call('at', [term, call('subtract', [this.resolve(index.uidx as Node), constant(1)])]);
      },
      this.resolve(arg as Node),
    );
  }

  #block(link: SubLink): Block {
    const block =
      this.#subqueries.get(link) ??
      this.#select(bodyOf(link.subselect, 'SelectStmt') as SelectStmt, this.scope, this.context);
    this.#subqueries.set(link, block);
    return block;
  }

  #subquery(link: SubLink, place: Place): Term {
    const { subLinkType: type, testexpr, operName } = link;
    if (type === 'ARRAY_SUBLINK') throw refusal('ARRAY of a subquery', place);
    const block = this.#block(link);
    if (type === 'EXISTS_SUBLINK') return termOf({ kind: 'subquery', test: 'exists', block }, [], place);
    const args = testexpr ? (bodyOf(testexpr, 'RowExpr')?.args ?? [testexpr]).map(this.resolve) : [];
    if (block.outputs.length !== Math.max(args.length, 1)) {
      throw mistake(`This subquery gives ${block.outputs.length} columns, not ${Math.max(args.length, 1)}.`, place);
    }
    if (!testexpr)
      return termOf({ kind: 'subquery', test: 'scalar', block, width: block.outputs[0].term.width }, [], place);
    const written = comparisonOf(operName ? builtInName(operName) : '=', place);
    // All rows pass a test if none passes its opposite.
    const comparison = type === 'ALL_SUBLINK' ? OPPOSITES[written] : written;
    const any = termOf({ kind: 'subquery', test: 'any', block, comparison }, args, place);
    return type === 'ALL_SUBLINK' ? call('not', [any]) : any;
  }
}

function constantOf({ ival, fval, sval, boolval, isnull }: A_Const, place: Place): Term {
  if (ival) return constant(ival.ival ?? 0, place);
  if (sval) return constant(sval.sval ?? '', place);
  if (boolval || isnull) return constant(boolval ? boolval.boolval === true : null, place);
  if (!fval?.fval) throw refusal('A bit string', place);
  const digits = fval.fval.replaceAll('_', '').replace(/0[box].+/i, (other) => String(BigInt(other)));
  return { ...constant(numberLiteral(digits), place), width: Width.bigint };
}
