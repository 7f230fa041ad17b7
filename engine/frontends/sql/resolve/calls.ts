import type { FuncCall, Node, WindowDef } from 'libpg-query';
import { readsGroup, takesCount } from '../../../binder/overloads.ts';
import type { Place } from '../../../errors.ts';
import { unknownName } from '../../../suggestions.ts';
import type { SortTerm } from '../block.ts';
import { AGGREGATES, type Aggregate, aggregateOf, filtered, IS_FIRST, orderedSet } from '../dialect/aggregates.ts';
import { FUNCTIONS } from '../dialect/functions.ts';
import { widthOver } from '../dialect/widths.ts';
import { type Frame, overFrame, WINDOW_FUNCTIONS } from '../dialect/windows.ts';
import { bodyOf, builtInName, mistake, refusal } from '../syntax.ts';
import { call, columnsIn, constant, holds, type Term, termOf } from '../term.ts';
import type { Expressions } from './expressions.ts';

/** PostgreSQL's bits for a window's frame. */
const FRAME = {
  written: 0x1,
  rows: 0x4,
  groups: 0x8,
  fromStart: 0x20,
  toEnd: 0x100,
  startPrecedes: 0x800,
  endPrecedes: 0x1000,
  excludes: 0x38000,
} as const;

/** Well-known functions of PostgreSQL, for which the nearest name would be no help. */
const ABSENT = [
  /^((jsonb?|pg|array|regr|covar|make)_\w+|\w+_agg|regexp_(match|matches|substr|count|instr))$/,
  /^(percentile_disc|mode|unnest|generate_series|random|width_bucket|age|overlaps|to_date|version|current_schema)$/,
  /^(md5|reverse|repeat|translate|ascii|chr|overlay|format|octet_length|to_number|string_to_array)$/,
];

/** A call of one of PostgreSQL's functions, or else of the registry's entry of that name. */
export function resolveCall(node: FuncCall, place: Place, expressions: Expressions): Term {
  const name = builtInName(node.funcname);
  const args = (countedRow(name, node) ?? node.args ?? []).map(expressions.resolve);
  if (node.func_variadic) throw refusal('VARIADIC', place);
  if (node.agg_star && name !== 'count') throw mistake(`Only count takes *, and ${name} does not.`, place);
  const kind = kindOf(name, args.length, place, expressions);
  if (
    kind !== 'aggregate' &&
    (node.agg_filter || node.agg_distinct || node.agg_order || (node.over && kind === 'scalar'))
  ) {
    throw mistake(
      `${name} is no aggregate, so it takes no DISTINCT, FILTER or ORDER BY${kind === 'scalar' ? ', and no OVER' : ''}.`,
      place,
    );
  }
  if (kind === 'scalar') return FUNCTIONS.get(name)?.(args, place) ?? call(name, args, place);
  const aggregate = kind === 'aggregate' ? resolveAggregate(name, args, node, place, expressions) : undefined;
  if (node.over) {
    const { partition, order, frame } = resolveWindow(node.over, place, expressions);
    const keys = [...partition, ...order.map(({ term }) => term)];
    if (holds([...(aggregate?.args ?? args), ...keys], 'window'))
      throw mistake('A window function cannot hold another.', place);
    const body = aggregate
      ? overFrame(aggregate, frame)
      : (WINDOW_FUNCTIONS.get(name)?.(args, place, frame) ?? call(name, args, place));
    const directions = order.map(({ descending, nullsFirst }) => ({ descending, nullsFirst }));
    return termOf({ kind: 'window', name, directions, width: widthOver(name, args) }, [body, ...keys], place);
  }
  if (!aggregate) throw mistake(`${name} is a window function. Write OVER (…) after it.`, place);
  for (const arg of aggregate.args) expressions.refuseMany(arg, 'An aggregate');
  refuseOuterAggregate(aggregate, expressions);
  return aggregateOf(aggregate);
}

/** The values in `count(DISTINCT (a, b))`. */
function countedRow(name: string, { agg_distinct, args }: FuncCall): Node[] | undefined {
  return name === 'count' && agg_distinct && args?.length === 1 ? bodyOf(args[0], 'RowExpr')?.args : undefined;
}

function kindOf(
  name: string,
  count: number,
  place: Place,
  { context }: Expressions,
): 'scalar' | 'aggregate' | 'window' {
  if (FUNCTIONS.has(name)) return 'scalar';
  if (AGGREGATES.has(name) || name === 'percentile_cont') return 'aggregate';
  if (WINDOW_FUNCTIONS.has(name)) return 'window';
  const { registry } = context.given.inspector;
  const definition = registry.find(name);
  if (!definition) {
    if (ABSENT.some((names) => names.test(name))) throw refusal(`The function ${name}`, place);
    const known = [...FUNCTIONS.keys(), ...AGGREGATES.keys(), ...WINDOW_FUNCTIONS.keys(), ...registry.names];
    throw unknownName('function', name, known, place);
  }
  const many = definition.overloads.filter((overload) => readsGroup(overload) && takesCount(overload, count));
  return many.length === 0 ? 'scalar' : many.some(({ kind }) => kind === 'window') ? 'window' : 'aggregate';
}

function resolveAggregate(
  name: string,
  given: readonly Term[],
  node: FuncCall,
  place: Place,
  expressions: Expressions,
): Aggregate {
  const order = expressions.ordering(node.agg_order);
  let aggregate: Aggregate = { name, args: given, place };
  if (node.agg_within_group || name === 'percentile_cont')
    aggregate = orderedSet(aggregate, node.agg_within_group ? order : []);
  else if (order.length > 0) throw refusal('ORDER BY inside an aggregate', order[0].term.place);
  // A row is never null, whatever its values are.
  const isRow = countedRow(name, node) !== undefined;
  if (isRow) aggregate = { name, args: [constant(1), ...given], place };
  if (node.agg_filter) aggregate = filtered(aggregate, expressions.resolve(node.agg_filter));
  if (!node.agg_distinct || name === 'min' || name === 'max') return aggregate;
  if (name === 'count' && !isRow) return { ...aggregate, name: 'countDistinct' };
  if (node.over || given.length === 0) throw refusal(`${name} with DISTINCT here`, place);
  const { args } = aggregate;
  return filtered({ ...aggregate, args: isRow ? args.slice(0, 1) : args }, call(IS_FIRST, args, place));
}

/** SQL gives such an aggregate to the outer query. */
function refuseOuterAggregate({ args, place }: Aggregate, { scope }: Expressions): void {
  const read = scope.outer ? columnsIn(args) : [];
  if (read.length === 0) return;
  const own = new Set(
    columnsIn(
      scope.ranges.items
        .concat({ name: '', columns: scope.columns })
        .flatMap(({ columns }) => columns.items.map(({ term }) => term)),
    ),
  );
  if (!read.some((name) => own.has(name))) throw refusal("An aggregate of nothing but an outer query's columns", place);
}

function resolveWindow(
  over: WindowDef,
  place: Place,
  expressions: Expressions,
): { partition: Term[]; order: SortTerm[]; frame: Frame } {
  const window = inherited(over.name ? named(over.name, expressions.windows, place) : over, expressions.windows, place);
  const { frameOptions: options = 0, startOffset, endOffset } = window;
  if (options & FRAME.excludes) throw refusal('EXCLUDE in a window frame', place);
  const order = expressions.ordering(window.orderClause);
  const edge = (unbounded: number, precedes: number, offset: WindowDef['startOffset']): Frame['from'] => {
    if (options & unbounded) return undefined;
    return { distance: offset ? expressions.resolve(offset) : constant(0), precedes: (options & precedes) !== 0 };
  };
  // Without an offset, a range is a matter of which rows tie.
  const unit =
    options & FRAME.rows ? 'rows' : options & FRAME.groups || !(startOffset || endOffset) ? 'groups' : 'range';
  return {
    partition: (window.partitionClause ?? []).map(expressions.resolve),
    order,
    frame: {
      unit,
      order,
      from: edge(FRAME.fromStart, FRAME.startPrecedes, startOffset),
      to: edge(FRAME.toEnd, FRAME.endPrecedes, endOffset),
    },
  };
}

function named(name: string, windows: readonly WindowDef[], place: Place): WindowDef {
  const [window, other] = windows.filter((each) => each.name === name);
  if (other) throw mistake(`WINDOW defines "${name}" twice.`, place);
  if (window) return window;
  throw unknownName(
    'window',
    name,
    windows.map((each) => each.name ?? ''),
    place,
  );
}

/** A window with the clauses of the earlier ones that it builds on. */
function inherited(window: WindowDef, windows: readonly WindowDef[], place: Place): WindowDef {
  let [whole, last] = [window, window];
  while (last.refname) {
    last = named(last.refname, windows.includes(last) ? windows.slice(0, windows.indexOf(last)) : windows, place);
    if (whole.partitionClause || (whole.orderClause && last.orderClause) || (last.frameOptions ?? 0) & FRAME.written) {
      throw mistake(
        `A window may only add an ORDER BY and a frame to "${last.name}", which must have no frame.`,
        place,
      );
    }
    whole = { ...whole, partitionClause: last.partitionClause, orderClause: whole.orderClause ?? last.orderClause };
  }
  return whole;
}
