import { conjunctsOf } from '../plan/expression.ts';
import type { PlanNode, ScanNode } from '../plan/node.ts';
import type { Runtime } from '../scheduling/runtime.ts';
import type { RemoteTable } from './remote-table.ts';
import { SqlRows, type SqlScope } from './sql-rows.ts';
import { defineColumns, filterRows } from './steps.ts';

/**
 * The rows of a table that the caller may see. If some of the token's filter has no SQL form, it gives instead a scan
 * that fetches what passes the rest and applies the filter itself, so that no other step meets a hidden row.
 */
export function scanRows(node: ScanNode, table: RemoteTable, scope: SqlScope, runtime: Runtime): SqlRows | ScanNode {
  const { filter, link } = table;
  const steps = filter ? stepsOf(filter.planFor(node.table.fields, runtime)) : [];
  const scans = [node, ...steps.filter((step) => step.kind === 'scan')];
  const indexes = [...new Set(scans.flatMap((scan) => scan.indexes))];
  const names = new Map(indexes.map((index) => [index, scope.freshName('c')]));
  const namesIn = (scan: ScanNode): SqlRows['names'] =>
    new Map(scan.output.map(({ id }, n) => [id, names.get(scan.indexes[n]) as string]));

  const rows = new SqlRows(scope, link);
  const list = indexes.map((index) => `${table.fields[index].sql} AS ${names.get(index)}`);
  rows.step(`SELECT ${list.join(', ') || `true AS ${scope.freshName('c')}`} FROM ${table.sql}`);
  rows.isFiltered = filter !== undefined;
  let isApplied = true;
  for (const step of steps) {
    if (step.kind === 'scan') rows.names = namesIn(step);
    else if (step.kind === 'compute') defineColumns(rows, step.definitions);
    else if (step.kind !== 'filter' || filterRows(rows, conjunctsOf(step.condition)).length > 0) isApplied = false;
  }
  rows.names = namesIn(node);
  if (isApplied) return rows;

  const fields = indexes.map((index) => node.table.fields[index]);
  const selected = indexes.map((index, n) => link.cluster.exported(names.get(index) as string, fields[n].type));
  const sql = rows.select(selected, { terms: scope.isPaged ? Array.from(names.values(), (name) => ({ name })) : [] });
  return {
    ...node,
    table: { fields, segments: [] },
    indexes: node.indexes.map((index) => indexes.indexOf(index)),
    statement: { sql, link, fields, isFiltered: true, filter },
  };
}

/** From the source upwards. */
function stepsOf(node: PlanNode): PlanNode[] {
  return 'input' in node ? [...stepsOf(node.input), node] : [node];
}
