import { columnFromValues } from '../columns/build.ts';
import type { Segment } from '../columns/column.ts';
import { type Call, conjunctsOf } from '../plan/expression.ts';
import type { AggregateNode, NumberNode, PlanNode, UnionNode, ValuesNode } from '../plan/node.ts';
import type { Execution } from '../scheduling/execution.ts';
import type { Work } from '../scheduling/task.ts';
import { aggregate } from './aggregate/aggregate.ts';
import { fillGaps } from './fill-gaps.ts';
import { withConstants } from './join/constants.ts';
import { join } from './join/join.ts';
import { passesSieves, type Sieve, sievesBelow } from './join/sieves.ts';
import { sifted } from './join/sift.ts';
import { keepColumns } from './kept/columns.ts';
import { beforeFilter, lastRows, rowsInWindow, withoutFilters } from './materialize.ts';
import { type Branch, branchOver, extended, inputRows, type Relation, relationOver } from './relation.ts';
import { sort } from './sort/sort.ts';
import { suitsTopRows, topRows } from './sort/top-rows.ts';
import { unpivot } from './unpivot.ts';
import { window } from './window/window.ts';

/**
 * The rows of a node. Row-by-row steps only lengthen pipelines, to be fused into whatever reads them. The others run
 * here, and their results stay in the execution's scope. Rows that fail `sieves` may be left out.
 */
export function* open(node: PlanNode, execution: Execution, sieves: readonly Sieve[] = []): Work<Relation> {
  if (sieves.length > 0 && !passesSieves(node))
    return sifted(yield* open(node, execution), sieves, node.output, execution);
  switch (node.kind) {
    case 'scan':
      return [
        {
          ...branchOver(node.output, node.table.segments, node.indexes),
          counted: !node.statement,
          lineage: node.table.lineage,
        },
      ];
    case 'values':
      return openValues(node, execution);
    case 'union':
      return yield* openUnion(node, execution);
    case 'aggregate':
      return yield* openAggregate(node, sieves, execution);
    case 'join':
      return yield* join(node, sieves, open, execution);
  }
  const input = yield* open(node.input, execution, sievesBelow(node, sieves));
  switch (node.kind) {
    case 'compute':
      return input.map((branch) => extended(branch, { definitions: node.definitions }));
    case 'filter':
      return (yield* beforeFilter(input, node.condition, node.output, execution)).map((branch) =>
        extended(branch, { filters: conjunctsOf(withConstants(node.condition, branch, execution)) }),
      );
    case 'keep':
      return yield* keepColumns(input, node, execution);
    case 'number':
      return numbered(yield* withoutFilters(input, node.output, execution), node);
    case 'limit':
      if (node.fromEnd) return yield* lastRows(input, node.count, node.output, execution);
      return yield* rowsInWindow(input, { skip: node.offset, take: node.count }, node.output, execution);
    case 'sort':
      return relationOver(node.output, [yield* (suitsTopRows(input, node) ? topRows : sort)(input, node, execution)]);
    case 'window':
      return yield* window(input, node, execution);
    case 'fillGaps':
      return yield* fillGaps(input, node, execution);
    case 'unpivot':
      return yield* unpivot(input, node, execution);
  }
}

/** For each query, the results of shared aggregates that it has computed, by their groups' and columns' numbers. */
const SHARED = new WeakMap<Execution, Map<number, { result: Segment; numbers: readonly number[] }>>();

function* openAggregate(node: AggregateNode, sieves: readonly Sieve[], execution: Execution): Work<Relation> {
  const { keys, aggregates, shared } = node;
  const columns = [...keys, ...aggregates].map(({ column }) => column);
  const known = shared && SHARED.get(execution)?.get(shared.groups);
  if (known && shared.columns.every((number) => known.numbers.includes(number))) {
    const { result, numbers } = known;
    const own = shared.columns.map((number) => result.columns[numbers.indexOf(number)]);
    return relationOver(columns, [{ rows: result.rows, columns: own }]);
  }
  const input = yield* open(node.input, execution, sievesBelow(node, sieves));
  const [by, calls] = [keys.map(({ formula }) => formula), aggregates.map(({ formula }): Call => formula)];
  const result = yield* aggregate(input, by, calls, execution, execution.scope, node.kept);
  if (shared)
    SHARED.set(execution, (SHARED.get(execution) ?? new Map()).set(shared.groups, { result, numbers: shared.columns }));
  return relationOver(columns, [result]);
}

function openValues({ output, rows, values }: ValuesNode, { scope }: Execution): Relation {
  const columns = output.map(({ type }, n) => columnFromValues(scope, type, values[n]));
  return relationOver(output, [{ rows, columns }]).map((branch) => ({ ...branch, counted: true }));
}

function* openUnion({ inputs, output }: UnionNode, execution: Execution): Work<Relation> {
  const branches: Branch[] = [];
  for (const input of inputs) {
    const definitions = output
      .map((column, n) => ({ column, formula: input.output[n] }))
      .filter(({ column, formula }) => column.id !== formula.id);
    for (const branch of yield* open(input, execution)) branches.push(extended(branch, { definitions }));
  }
  return branches;
}

function numbered(relation: Relation, { position }: NumberNode): Relation {
  let before = 0;
  return relation.map((branch) => {
    const offset = before - (branch.parts[0]?.position ?? 0);
    before += inputRows([branch]);
    return extended(branch, { positions: [{ column: position, offset }] });
  });
}
