import { columnsNeeded } from '../execution/relation.ts';
import { type ColumnRef, conjunctsOf, type Expr, nodesOf } from '../plan/expression.ts';
import type { Definition, FilterNode, PlanNode } from '../plan/node.ts';
import { inputsOf, mapInputs, withOutput } from '../plan/tree.ts';
import type { Runtime } from '../scheduling/runtime.ts';
import { joinRows, mergeRows } from './combine.ts';
import { checkOrder, picksRows } from './order.ts';
import { readsCluster } from './remote-table.ts';
import { scanRows } from './scan.ts';
import { SqlRows, type SqlScope } from './sql-rows.ts';
import { aggregateRows, defineColumns, filterRows, limitRows, numberRows, sortRows } from './steps.ts';

/** A node that the cluster runs. */
interface Remote {
  readonly kind: 'remote';
  readonly rows: SqlRows;
  /** Columns with no SQL form. They wait, so that steps which do not read them can still run on the cluster. */
  readonly later: readonly Definition[];
}

type Placed = Remote | PlanNode;

/** Replaces each largest part of a plan that the cluster can run by a scan of one statement. It is the last rule. */
export function delegate(root: PlanNode, runtime: Runtime, isPaged: boolean): PlanNode {
  if (!readsCluster(root)) return root;
  const delegation = new Delegation(runtime, isPaged);
  return delegation.fetched(delegation.place(root, true), root.output, true);
}

class Delegation {
  readonly #runtime: Runtime;
  readonly #scope: SqlScope;

  constructor(runtime: Runtime, isPaged: boolean) {
    const counts = { c: 0, q: 0 };
    this.#runtime = runtime;
    this.#scope = { registry: runtime.registry, isPaged, freshName: (prefix) => prefix + ++counts[prefix] };
  }

  /** `isOrderSeen` tells whether the order of the node's rows can change the result. */
  place(node: PlanNode, isOrderSeen: boolean): Placed {
    if (!readsCluster(node)) return node;
    checkOrder(node, this.#scope.registry, this.#scope.isPaged);
    if (node.kind === 'scan' && node.table.remote) {
      const rows = scanRows(node, node.table.remote, this.#scope, this.#runtime);
      return rows instanceof SqlRows ? { kind: 'remote', rows, later: [] } : rows;
    }
    // Nothing tells when the cluster's rows change, so a view keeps nothing of them.
    if (node.kind === 'keep') return this.place(withOutput(node.input, node.output), isOrderSeen);
    if (node.kind === 'filter') return this.#placeFilters(node, isOrderSeen);

    const seesOrder = this.#seesOrder(node, isOrderSeen);
    const placed = new Map(inputsOf(node).map((input) => [input, this.place(input, seesOrder)]));
    const inputs = [...placed.values()];
    const remote = inputs.every((input) => input.kind === 'remote') && this.#onCluster(node, inputs);
    if (remote) return remote;
    const local = mapInputs(node, (input) => this.fetched(placed.get(input) as Placed, input.output, seesOrder));
    return local.kind === 'aggregate' ? { ...local, kept: false } : local;
  }

  /** A local node that gives these columns of the rows. */
  fetched(placed: Placed, output: readonly ColumnRef[], isOrderSeen: boolean): PlanNode {
    if (placed.kind !== 'remote') return placed;
    const { rows, later } = placed;
    const { link, isFiltered } = rows;
    const needed = columnsNeeded(later, output);
    const definitions = later.filter(({ column }) => needed.has(column.id));
    const read = columnsIn([...output, ...definitions.map(({ formula }) => formula)]);
    const columns = definitions.length > 0 ? read.filter(({ id }) => rows.names.has(id)) : output;
    this.#settleOrder(placed, output);
    const list = columns.map(({ id, type }) => link.cluster.exported(rows.names.get(id) as string, type));
    const sql = rows.select(list, isOrderSeen ? rows.order : { terms: [] });
    const scan: PlanNode = {
      kind: 'scan',
      name: 'trino',
      table: { fields: columns, segments: [] },
      indexes: [...columns.keys()],
      output: columns,
      statement: { sql, link, fields: columns, isFiltered },
    };
    return definitions.length > 0 ? { kind: 'compute', input: scan, definitions, output } : scan;
  }

  #seesOrder(node: PlanNode, isOwnOrderSeen: boolean): boolean {
    if (node.kind === 'aggregate') return picksRows(node, this.#scope.registry);
    const passesOrderOn = node.kind === 'compute' || node.kind === 'union' || (node.kind === 'join' && !node.nearest);
    return isOwnOrderSeen || !passesOrderOn;
  }

  /** Filters in a row are taken together, so that one with no SQL form does not hold back those above it. */
  #placeFilters(node: FilterNode, isOrderSeen: boolean): Placed {
    let conditions: Expr[] = [];
    let below: PlanNode = node;
    for (; below.kind === 'filter'; below = below.input) conditions = [...conjunctsOf(below.condition), ...conditions];
    const placed = this.place(below, isOrderSeen);
    if (placed.kind === 'remote') conditions = filterRows(placed.rows, conditions);
    if (conditions.length === 0) return placed;
    let result = this.fetched(placed, columnsIn([...node.output, ...conditions]), isOrderSeen);
    for (const condition of conditions) result = { kind: 'filter', input: result, condition, output: result.output };
    return withOutput(result, node.output);
  }

  #onCluster(node: PlanNode, inputs: readonly Remote[]): Remote | undefined {
    const [first] = inputs;
    const { rows } = first;
    const all = inputs.map((input) => input.rows);
    if (node.kind === 'compute') return { ...first, later: [...first.later, ...defineColumns(rows, node.definitions)] };
    if (!SqlRows.fitTogether(all)) return undefined;
    const read = columnsIn(node.kind === 'union' ? node.inputs.flatMap(({ output }) => output) : node.output);
    const waits = inputs.some(({ later }) => later.some(({ column }) => read.some(({ id }) => id === column.id)));
    const whole = (isDone: boolean): Remote | undefined => (isDone ? { ...first, later: [] } : undefined);
    switch (node.kind) {
      case 'sort': {
        const before = rows.order;
        if (!sortRows(rows, node.keys)) return undefined;
        if (node.limit === undefined) return first;
        this.#settleOrder(first, node.output);
        if (limitRows(rows, { offset: 0, count: node.limit, fromEnd: false })) return first;
        rows.order = before;
        return undefined;
      }
      case 'limit':
        this.#settleOrder(first, node.output);
        return limitRows(rows, node) ? first : undefined;
      case 'number':
        this.#settleOrder(first, node.output);
        numberRows(rows, node);
        return first;
      case 'aggregate':
        return whole(aggregateRows(rows, node));
      case 'join':
        return whole(!waits && joinRows(rows, all[1], node));
      case 'union':
        if (!waits) mergeRows(all, node);
        return whole(!waits);
      default:
        return undefined;
    }
  }

  /** Rows that have an order, or need one to be paged, get one with no ties. */
  #settleOrder({ rows, later }: Remote, output: readonly ColumnRef[]): void {
    if (this.#scope.isPaged || rows.order.terms.length > 0) rows.breakTies(columnsNeeded(later, output));
  }
}

/** Each column that formulas read, once. */
function columnsIn(formulas: readonly Expr[]): ColumnRef[] {
  const columns = [...nodesOf(formulas)].filter((expr) => expr.kind === 'column');
  return [...new Map(columns.map((column) => [column.id, column])).values()];
}
