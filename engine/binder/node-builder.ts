import { ExprKeys } from '../plan/expr-keys.ts';
import { type Call, type ColumnId, type ColumnRef, columnsRead, type Expr } from '../plan/expression.ts';
import type { Definition, PlanNode, WindowNode } from '../plan/node.ts';
import { INT64 } from '../types/data-type.ts';
import type { Binding } from './binding.ts';

export type WindowSpec = Pick<WindowNode, 'partition' | 'order'>;

/** All the rows, in their order: what `X_` stands for. */
export const WHOLE_TABLE: WindowSpec = { partition: [], order: [] };

/** Stacks, on a step's input, the nodes that its formulas need. Calls share a window node unless one reads another. */
export class NodeBuilder {
  readonly #binding: Binding;
  #node: PlanNode;
  #position: ColumnRef | undefined;
  #spec = WHOLE_TABLE;
  #calls: Definition<Call>[] = [];
  #definitions: Definition[] = [];
  readonly #pending = new Set<ColumnId>();
  #shapes: ExprKeys | undefined;
  #windowed = new Map<number, ColumnRef>();

  constructor(binding: Binding, input: PlanNode) {
    this.#binding = binding;
    this.#node = input;
  }

  position(): ColumnRef {
    if (!this.#position) {
      const position = this.#binding.column('i', INT64);
      this.#node = { kind: 'number', input: this.#node, position, output: [...this.#node.output, position] };
      this.#position = position;
    }
    return this.#position;
  }

  define(name: string, formula: Expr): ColumnRef {
    const definition = this.#binding.define(name, formula);
    this.#definitions.push(definition);
    this.#pending.add(definition.column.id);
    return definition.column;
  }

  window(call: Call, spec: WindowSpec): ColumnRef {
    const otherSpec = this.#calls.length > 0 && spec !== this.#spec;
    if (otherSpec || [...columnsRead(call.args)].some((id) => this.#pending.has(id))) this.build();
    if (spec !== this.#spec) this.#windowed = new Map();
    this.#spec = spec;

    this.#shapes ??= new ExprKeys();
    const shape = this.#shapes.of(call);
    const known = this.#windowed.get(shape);
    if (known) return known;
    const definition = this.#binding.define(call.name, call);
    this.#calls.push(definition);
    this.#pending.add(definition.column.id);
    this.#windowed.set(shape, definition.column);
    return definition.column;
  }

  /** A node whose output has the input's columns, and all that were defined. */
  build(): PlanNode {
    const [calls, definitions] = [this.#calls, this.#definitions];
    if (calls.length > 0) this.#node = { kind: 'window', ...this.#extendedBy(calls), ...this.#spec, calls };
    if (definitions.length > 0) this.#node = { kind: 'compute', ...this.#extendedBy(definitions), definitions };
    this.#calls = [];
    this.#definitions = [];
    this.#pending.clear();
    return this.#node;
  }

  #extendedBy(definitions: readonly Definition[]): { input: PlanNode; output: ColumnRef[] } {
    const output = [...this.#node.output, ...definitions.map(({ column }) => column)];
    this.#binding.spend('columns', output.length, undefined);
    return { input: this.#node, output };
  }
}
