import { BodkinError, type Place } from '../errors.ts';
import type { Registry } from '../functions/registry.ts';
import type { AggregateNode, PlanNode } from '../plan/node.ts';
import { inputsOf } from '../plan/tree.ts';

// A table on the cluster has no row order. Its rows get one from a sort, or from being grouped.

export function hasOrder(node: PlanNode): boolean {
  if (node.kind === 'scan') return !node.table.remote;
  if (node.kind === 'sort' || node.kind === 'aggregate' || node.kind === 'fillGaps') return true;
  return node.kind === 'join' ? hasOrder(node.left) : inputsOf(node).every(hasOrder);
}

/** Refuses a step whose result would be left to chance. Pages may skip rows, since they are given an order. */
export function checkOrder(node: PlanNode, registry: Registry, isPaged: boolean): void {
  const need = needOf(node, registry, isPaged);
  if (!need || inputsOf(node).every(hasOrder)) return;
  const advice = node.kind === 'window' ? 'Give the window an order, or sort before it.' : 'Sort before it.';
  throw new BodkinError(
    'invalid_formula',
    `A Trino table has no row order, and ${need.what} needs one. ${advice}`,
    need.place,
  );
}

function needOf(node: PlanNode, registry: Registry, isPaged: boolean): { what: string; place?: Place } | undefined {
  if (node.kind === 'number') return { what: "a row's position" };
  if (node.kind === 'limit' && node.fromEnd) return { what: 'tail' };
  if (node.kind === 'limit' && node.offset > 0 && !isPaged) return { what: 'an offset' };
  const calls =
    node.kind === 'aggregate' ? node.aggregates : node.kind === 'window' && node.order.length === 0 ? node.calls : [];
  // As in SQL, rows may be numbered or ranked in no order, which takes no argument.
  const call = calls.find(
    ({ formula }) =>
      registry.get(formula.name).needsOrder ||
      (registry.overloadOf(formula).kind === 'window' && formula.args.length > 0),
  )?.formula;
  return call && { what: call.name, place: call.place };
}

/** Whether the order of an aggregate's input can change its result. */
export function picksRows({ aggregates }: AggregateNode, registry: Registry): boolean {
  return aggregates.some(({ formula }) => 'pick' in registry.overloadOf(formula));
}
