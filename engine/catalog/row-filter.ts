import { Binding } from '../binder/binding.ts';
import { bindQuery } from '../binder/query-binder.ts';
import type { Relation } from '../binder/relation.ts';
import type { Column } from '../columns/column.ts';
import type { Scope } from '../columns/scope.ts';
import type { SegmentSource } from '../columns/table-source.ts';
import { BodkinError } from '../errors.ts';
import { collectTogether } from '../execution/collect.ts';
import { open } from '../execution/open.ts';
import { branchOver, extended } from '../execution/relation.ts';
import { parseFormula } from '../frontends/formula/parser.ts';
import type { Param, Step } from '../frontends/query.ts';
import { optimize } from '../optimizer/optimize.ts';
import type { ColumnRef } from '../plan/expression.ts';
import type { PlanNode } from '../plan/node.ts';
import { withOutput } from '../plan/tree.ts';
import type { Execution } from '../scheduling/execution.ts';
import type { Runtime } from '../scheduling/runtime.ts';
import type { Work } from '../scheduling/task.ts';
import { type Field, INT64 } from '../types/data-type.ts';

/** A condition that decides, from a row alone, whether it may be seen. */
export class RowFilter {
  /** The same for filters that pass the same rows. */
  readonly key: string;
  readonly #step: Step;

  /** `paramsKey` tells the params' values apart. */
  constructor(condition: string, params: ReadonlyMap<string, Param>, paramsKey: string) {
    const where = parseFormula(condition, '', { filter: true });
    this.key = JSON.stringify([condition, paramsKey]);
    this.#step = { op: 'filter', where, environment: { params, functions: new Map() }, place: {} };
  }

  /** Throws unless the filter suits a table of these fields. */
  check(fields: readonly Field[], runtime: Runtime): void {
    this.#bind(fields, [], runtime);
  }

  /** The steps that keep the rows that pass, over a scan of a table with these fields. */
  planFor(fields: readonly Field[], runtime: Runtime): PlanNode {
    return this.#bind(fields, [], runtime).root;
  }

  /** The positions of a segment's rows that pass, held by `scope`. */
  *select(
    fields: readonly Field[],
    segment: SegmentSource,
    execution: Execution,
    scope: Scope,
  ): Work<{ rows: number; column: Column }> {
    const { root, position } = this.#bind(fields, [segment], execution.runtime);
    const [branch = branchOver([], [])] = yield* open(root, execution);
    const numbered = extended(branch, { positions: [{ column: position, offset: 0 }] });
    try {
      const { rows, columns } = yield* collectTogether([numbered], [position], execution, scope);
      return { rows, column: columns[0] };
    } catch (error) {
      if (!(error instanceof BodkinError && ['invalid_value', 'overflow'].includes(error.code))) throw error;
      // The message would show a value of a row that may be someone else's.
      throw new BodkinError('forbidden', "The token's filter fails on a row. Write one that no value can fail.");
    }
  }

  #bind(
    fields: readonly Field[],
    segments: readonly SegmentSource[],
    runtime: Runtime,
  ): { root: PlanNode; position: ColumnRef } {
    const binding = new Binding(runtime, 0);
    const table = { fields, segments };
    const from = { kind: 'given', name: '', table, place: {} } as const;
    const { node } = bindQuery({ from, steps: [this.#step] }, binding, () => table) as Relation;
    // It must pass the same rows each time that it runs.
    if (binding.clockReads > 0 || binding.callsHost || !isRowByRow(node)) {
      const message = 'A row filter may use only its own row, pinned params and built-in functions, and not the clock.';
      throw new BodkinError('invalid_formula', message);
    }
    const root = optimize(withOutput(node, []), runtime, (name, type) => binding.column(name, type));
    return { root, position: binding.column('position', INT64) };
  }
}

function isRowByRow(node: PlanNode): boolean {
  return node.kind === 'filter' || node.kind === 'compute' ? isRowByRow(node.input) : node.kind === 'scan';
}
