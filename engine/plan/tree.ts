import type { Call, ColumnRef, Expr } from './expression.ts';
import type { Definition, JoinKey, PlanNode, SortKey } from './node.ts';

/** Walks and rebuilds plan nodes, whatever their kind. */

export function inputsOf(node: PlanNode): readonly PlanNode[] {
  if ('input' in node) return [node.input];
  return node.kind === 'union' ? node.inputs : node.kind === 'join' ? [node.left, node.right] : [];
}

/** Gives the node itself if no input changes. */
export function mapInputs(node: PlanNode, map: (input: PlanNode) => PlanNode): PlanNode {
  if ('input' in node) {
    const input = map(node.input);
    return input === node.input ? node : { ...node, input };
  }
  if (node.kind === 'union') return { ...node, inputs: node.inputs.map((input) => map(input)) };
  return node.kind === 'join' ? { ...node, left: map(node.left), right: map(node.right) } : node;
}

/** The most nodes between the root and a source. It uses no recursion, since it guards those that do. */
export function depthOf(root: PlanNode): number {
  let depth = 0;
  for (let level: readonly PlanNode[] = [root]; level.length > 0; level = level.flatMap(inputsOf)) depth++;
  return depth;
}

/** The same rows, with only these of the node's output columns, in this order. */
export function withOutput(node: PlanNode, output: readonly ColumnRef[]): PlanNode {
  if (output.length === node.output.length && output.every(({ id }, n) => id === node.output[n].id)) return node;
  if (node.kind !== 'scan' && node.kind !== 'values' && node.kind !== 'union') return { ...node, output };

  const positions = new Map(node.output.map(({ id }, position) => [id, position]));
  const pick = <Item>(items: readonly Item[]): Item[] => output.map(({ id }) => items[positions.get(id) as number]);
  if (node.kind === 'scan') return { ...node, output, indexes: pick(node.indexes) };
  if (node.kind === 'values') return { ...node, output, values: pick(node.values) };
  return { ...node, output, inputs: node.inputs.map((input) => withOutput(input, pick(input.output))) };
}

/** The formulas that a node evaluates, and the columns that it reads directly. */
export function formulasOf(node: PlanNode): Expr[] {
  const formulas = (holders: readonly { formula: Expr }[]): Expr[] => holders.map(({ formula }) => formula);
  switch (node.kind) {
    case 'filter':
      return [node.condition];
    case 'compute':
      return formulas(node.definitions);
    case 'aggregate':
      return formulas([...node.keys, ...node.aggregates]);
    case 'keep':
      return [...node.columns];
    case 'sort':
      return formulas(node.keys);
    case 'join': {
      const keys = [...node.keys, ...(node.nearest ? [node.nearest] : [])].flatMap(({ left, right }) => [left, right]);
      return node.condition ? [...keys, node.condition] : keys;
    }
    case 'window':
      return [...node.partition, ...formulas([...node.order, ...node.calls])];
    case 'fillGaps':
      return [node.column, ...node.by];
    case 'unpivot':
      return formulas(node.copies.flat());
    case 'scan':
    case 'values':
    case 'number':
    case 'limit':
    case 'union':
      return [];
  }
}

/** Maps a node's formulas, in the order of their evaluation. Of an aggregate or window call, it maps the arguments. */
export function mapFormulas(node: PlanNode, map: (formula: Expr) => Expr): PlanNode {
  const each = <Holder extends Definition | SortKey>(holders: readonly Holder[]): Holder[] =>
    holders.map((holder) => ({ ...holder, formula: map(holder.formula) }));
  const eachCall = (calls: readonly Definition<Call>[]): Definition<Call>[] =>
    calls.map(({ column, formula }) => ({
      column,
      formula: { ...formula, args: formula.args.map((arg) => map(arg)) },
    }));
  const sides = <Key extends JoinKey>(key: Key): Key => ({ ...key, left: map(key.left), right: map(key.right) });
  switch (node.kind) {
    case 'filter':
      return { ...node, condition: map(node.condition) };
    case 'compute':
      return { ...node, definitions: each(node.definitions) };
    case 'aggregate':
      return { ...node, keys: each(node.keys), aggregates: eachCall(node.aggregates) };
    case 'sort':
      return { ...node, keys: each(node.keys) };
    case 'join':
      return {
        ...node,
        keys: node.keys.map(sides),
        nearest: node.nearest && sides(node.nearest),
        condition: node.condition && map(node.condition),
      };
    case 'window':
      return {
        ...node,
        partition: node.partition.map((key) => map(key)),
        order: each(node.order),
        calls: eachCall(node.calls),
      };
    default:
      return node;
  }
}
