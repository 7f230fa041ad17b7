import { columnFromValues } from '../columns/build.ts';
import { dataOf, type Segment } from '../columns/column.ts';
import { residentSegment, residentTable } from '../columns/table-source.ts';
import { collect } from '../execution/collect.ts';
import { encodeAfresh } from '../execution/encode-afresh.ts';
import { gather } from '../execution/gathering/gather.ts';
import { rowsInWindow } from '../execution/materialize.ts';
import { open } from '../execution/open.ts';
import type { Relation } from '../execution/relation.ts';
import type { PlanNode, ScanNode } from '../plan/node.ts';
import { inputsOf, mapInputs } from '../plan/tree.ts';
import type { Execution } from '../scheduling/execution.ts';
import { type Work, waitFor } from '../scheduling/task.ts';
import type { ClusterPage } from './port.ts';
import { readsCluster, type Statement } from './remote-table.ts';

/** The statement under a node that can run on each page as it arrives: row-by-row steps, and maybe a head. */
export function streamedStatement(node: PlanNode): Statement | undefined {
  let below = node.kind === 'limit' && !node.fromEnd ? node.input : node;
  while (below.kind === 'filter' || below.kind === 'compute') below = below.input;
  return below.kind === 'scan' ? below.statement : undefined;
}

/** The rows of such a node. Each batch lasts until the next is asked for. */
export async function* streamRows(
  node: PlanNode,
  statement: Statement,
  execution: Execution,
): AsyncGenerator<Segment[]> {
  const { sql, fields, link, isFiltered } = statement;
  const types = fields.map(({ type }) => type);
  const window = node.kind === 'limit' ? { skip: node.offset, take: node.count } : undefined;
  const steps = node.kind === 'limit' ? node.input : node;
  function* rowsOf(page: ClusterPage, aside: Execution): Work<Segment[]> {
    const segment = yield* visibleRows(page, statement, aside);
    execution.stats.rowsScanned += segment.rows;
    const over = (step: PlanNode): PlanNode =>
      step.kind === 'scan' ? { ...step, table: residentTable(fields, [segment]) } : mapInputs(step, over);
    const relation = yield* open(over(steps), aside);
    const wanted = window ? yield* rowsInWindow(relation, window, node.output, aside) : relation;
    return yield* collect(wanted, node.output, aside, aside.scope);
  }

  const pages = link.cluster.run(sql, types, { signal: link.signal, quotes: isFiltered ? 'none' : 'values' });
  try {
    while (window?.take !== 0) {
      // Waiting counts as the query's time.
      const { value: page } = await execution.run(waitFor(pages.next()));
      if (!page) return;
      if (page.rows === 0) continue;
      const aside = execution.aside();
      try {
        yield await aside.run(rowsOf(page, aside));
      } finally {
        aside.close();
      }
    }
  } finally {
    await pages.return();
  }
}

function* visibleRows(page: ClusterPage, { fields, filter }: Statement, execution: Execution): Work<Segment> {
  const { scope } = execution;
  const types = fields.map(({ type }) => type);
  const all = { rows: page.rows, columns: types.map((type, n) => columnFromValues(scope, type, page.columns[n])) };
  if (!filter) return all;
  const { rows, column } = yield* filter.select(fields, residentSegment(all), execution, scope);
  const positions = scope.array(Int32Array, rows);
  positions.set(dataOf(scope.arena, column, rows) as Int32Array);
  return yield* encodeAfresh(types, yield* gather(all, positions, scope), scope);
}

/** As `open`, once any rows on the cluster have been fetched, since operators need to know all their input. */
export function* openFetched(root: PlanNode, execution: Execution): Work<Relation> {
  return yield* open(yield* withRowsFetched(root, execution), execution);
}

function* withRowsFetched(node: PlanNode, execution: Execution): Work<PlanNode> {
  if (!readsCluster(node)) return node;
  const statement = streamedStatement(node);
  if (statement) return yield* waitFor(stored(node, statement, execution));
  const fetched = new Map<PlanNode, PlanNode>();
  for (const input of inputsOf(node)) fetched.set(input, yield* withRowsFetched(input, execution));
  return mapInputs(node, (input) => fetched.get(input) as PlanNode);
}

async function stored(node: PlanNode, statement: Statement, execution: Execution): Promise<ScanNode> {
  async function* segments(): AsyncGenerator<Segment> {
    for await (const batch of streamRows(node, statement, execution)) yield* batch;
  }
  const { output } = node;
  const table = { fields: output, segments: await statement.link.store(segments()) };
  return { kind: 'scan', name: 'trino', table, indexes: [...output.keys()], output, statement };
}
