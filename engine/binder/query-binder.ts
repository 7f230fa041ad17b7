import type { TableSource } from '../columns/table-source.ts';
import { BodkinError, inView } from '../errors.ts';
import type { Environment, Query, Shape, Source, Step, TableRef } from '../frontends/query.ts';
import { checkLimit } from '../limits.ts';
import { depthOf } from '../plan/tree.ts';
import type { Binding } from './binding.ts';
import type { StepContext } from './formula-binder.ts';
import { withKeptAggregate, withKeptColumns } from './keeping.ts';
import { checkPlanFunctions } from './plan-functions.ts';
import type { Relation } from './relation.ts';
import { shapeOf } from './shape.ts';
import { bindScan, bindTimeTable, bindValues } from './sources.ts';
import { bindAggregate, bindDistinct } from './steps/aggregate.ts';
import { bindDrop, bindRename } from './steps/columns.ts';
import { bindFillGaps } from './steps/fill-gaps.ts';
import { bindJoin } from './steps/join.ts';
import { bindMerge, type MergeInput } from './steps/merge.ts';
import { bindFilter, bindLimit, bindSort } from './steps/rows.ts';
import { bindSelection, bindWindow } from './steps/select.ts';
import { bindUnpivot } from './steps/unpivot.ts';

/** Gives the table that a name stands for, or the view. */
export type TableResolver = (ref: TableRef) => TableSource | Source;

/** Resolves a query's names and types. A merge of nothing gives no table, whatever steps follow it. */
export function bindQuery(query: Query, binding: Binding, resolve: TableResolver): Relation | undefined {
  const relation = new QueryBinder(binding, resolve).query(query, 0);
  binding.refuseHiddenParams();
  if (relation) checkLimit('planDepth', depthOf(relation.node));
  return relation;
}

class QueryBinder {
  readonly #binding: Binding;
  readonly #resolve: TableResolver;
  readonly #shapes = new Map<Source, Shape>();
  readonly #checked = new Set<Environment['functions']>();
  /** The view that is being bound, and how often the clock had been read before it. */
  #inside: { readonly view: Source & { kind: 'view' }; readonly clockReads: number } | undefined;

  constructor(binding: Binding, resolve: TableResolver) {
    this.#binding = binding;
    this.#resolve = resolve;
  }

  query(query: Query, depth: number): Relation | undefined {
    checkLimit('sourceDepth', depth, query.from.place);
    this.#checkFunctions(query.environment);
    // Merges in a row are gathered, and made as one.
    let stacked = this.#sources([query.from], depth);
    for (const step of query.steps) {
      this.#binding.spend('steps', 1, step.place);
      if (step.op === 'merge') {
        for (const input of this.#sources(step.with, depth)) stacked.push(input);
        continue;
      }
      const input = bindMerge(stacked, this.#binding);
      if (!input) continue;
      this.#checkFunctions(step.environment);
      this.#binding.spend('columns', input.columns.size, step.place);
      const context = { binding: this.#binding, environment: step.environment ?? query.environment };
      const { node, columns } = this.#keeping(this.#step(input, step, context, depth), input, step);
      stacked = [{ node, columns, place: step.place }];
    }
    return bindMerge(stacked, this.#binding);
  }

  /** What follows a reading of the clock would be of no use to a later query. */
  #keeping(result: Relation, input: Relation, { op }: Step): Relation {
    if (this.#inside?.clockReads !== this.#binding.clockReads) return result;
    if (op === 'select' || op === 'update') return withKeptColumns(result, input);
    return op === 'agg' || op === 'distinct' ? withKeptAggregate(result, this.#binding) : result;
  }

  #view(view: Source & { kind: 'view' }, depth: number): Relation | undefined {
    const outer = this.#inside;
    this.#inside = { view, clockReads: this.#binding.clockReads };
    try {
      return this.query(view.query, depth + 1);
    } catch (error) {
      throw inView(error, view.name, view.place);
    } finally {
      this.#inside = outer;
    }
  }

  #step(input: Relation, step: Exclude<Step, { op: 'merge' }>, context: StepContext, depth: number): Relation {
    switch (step.op) {
      case 'filter':
        return bindFilter(input, step, context);
      case 'agg':
        return bindAggregate(input, step, context);
      case 'distinct':
        return bindDistinct(input, step, context);
      case 'sort':
        return bindSort(input, step, context);
      case 'head':
      case 'tail':
        return bindLimit(input, step);
      case 'drop':
        return bindDrop(input, step);
      case 'rename':
        return bindRename(input, step);
      case 'join': {
        const right = bindMerge(this.#sources([step.with], depth), this.#binding);
        if (!right) throw new BodkinError('invalid_request', 'There is no table to join with.', step.with.place);
        return bindJoin(input, right, step, context);
      }
      case 'window':
        return bindWindow(input, step, context);
      case 'fillGaps':
        return bindFillGaps(input, step, context);
      case 'unpivot':
        return bindUnpivot(input, step, this.#binding);
      case 'lazyUpdate':
        return bindSelection(input, { ...step, remembered: step.remembered ?? this.#inside?.view.remembered }, context);
      default:
        return bindSelection(input, step, context);
    }
  }

  /** The tables in order. Nested merges are flattened without recursion, since a loop may have built them. */
  #sources(sources: readonly Source[], depth: number): MergeInput[] {
    const inputs: MergeInput[] = [];
    const waiting = sources.toReversed();
    for (let source = waiting.pop(); source; source = waiting.pop()) {
      const { place } = source;
      this.#binding.spend('steps', 1, place);
      const parts = this.#mergedIn(source);
      for (const part of parts?.toReversed() ?? []) waiting.push(part);
      const relation = parts ? undefined : this.#source(source, depth);
      if (!relation) continue;
      this.#binding.spend('columns', relation.columns.size, place);
      inputs.push({ node: relation.node, columns: relation.columns, place });
    }
    return inputs;
  }

  /** The sources that this one stacks, if that is all it does. */
  #mergedIn(source: Source): readonly Source[] | undefined {
    if (source.kind === 'merge') return source.sources;
    if (source.kind !== 'query') return undefined;
    const { from, steps, environment } = source.query;
    if (!steps.every((step) => step.op === 'merge')) return undefined;
    this.#checkFunctions(environment);
    return [from, ...steps.flatMap((step) => step.with)];
  }

  #source(source: Source, depth: number): Relation | undefined {
    switch (source.kind) {
      case 'table': {
        const found = this.#resolve(source);
        return 'kind' in found ? this.#source(found, depth) : bindScan(source.name, found, this.#binding);
      }
      case 'view':
        return this.#view(source, depth);
      case 'given':
        return bindScan(source.name, source.table, this.#binding);
      case 'values':
        return bindValues(source, source.place, this.#binding);
      case 'timeTable':
        return bindTimeTable(source, this.#binding);
      case 'dependent': {
        const query = source.read(source.sources, {
          registry: this.#binding.runtime.registry,
          shapeOf: (part) => this.#shapeOf(part, depth + 1),
        });
        return this.query(query, depth + 1);
      }
      default:
        return this.query(source.kind === 'query' ? source.query : { from: source, steps: [] }, depth + 1);
    }
  }

  /** Remembered, since a source is bound again to be read, which would double the work at each level of views. */
  #shapeOf(source: Source, depth: number): Shape {
    const shape = this.#shapes.get(source) ?? shapeOf(this.#source(source, depth));
    this.#shapes.set(source, shape);
    return shape;
  }

  #checkFunctions(environment: Environment | undefined): void {
    if (!environment?.functions.size || this.#checked.has(environment.functions)) return;
    checkPlanFunctions(environment.functions, this.#binding.runtime.registry);
    this.#checked.add(environment.functions);
  }
}
