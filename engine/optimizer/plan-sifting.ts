import { isWide } from '../columns/codec.ts';
import { rowsIn } from '../columns/column.ts';
import { expectedRowsOf } from '../columns/table-source.ts';
import type { ColumnRef, Expr } from '../plan/expression.ts';
import type { JoinKind, JoinNode, PlanNode, Sifting } from '../plan/node.ts';
import { inputsOf, mapInputs } from '../plan/tree.ts';
import { type DataType, isCounted } from '../types/data-type.ts';

/** Whether every segment stores the type's values as the integers that they are. */
export function isPlainInteger(type: DataType): boolean {
  return isCounted(type) && !isWide(type);
}

/** The column that a key has the values of, if it can be sifted. */
export function siftedColumn(key: Expr): ColumnRef | undefined {
  if (!isPlainInteger(key.type)) return undefined;
  if (key.kind === 'cast' && key.type.kind === 'int' && key.input.type.kind === 'int') return siftedColumn(key.input);
  return key.kind === 'column' ? key : undefined;
}

/** For each side, the joins that have no use for its unmatched rows. */
const DROPPED: Readonly<Record<'left' | 'right', readonly JoinKind[]>> = {
  left: ['inner', 'semi', 'right'],
  right: ['inner', 'semi', 'anti', 'left', 'asof'],
};

/** A guess at the share of rows that meet one condition. */
const CONDITION_SHARE = 0.3;
/** The left side goes first if the right reads a table with this many times its rows. */
const SMALLER_BY = 5;

/** Guesses about a node, from the sizes of tables alone. */
interface Size {
  /** The rows of the largest table that it reads. */
  readonly scanned: number;
  /** Its rows, or those that it groups. */
  readonly rows: number;
  /** The share of its keys that filters leave. */
  readonly share: number;
}

/** Decides which side of each join is read first, so that its keys can thin the other side where that is scanned. */
export function planSifting(root: PlanNode): PlanNode {
  const sizes = new Map<PlanNode, Size>();
  const visit = (before: PlanNode): PlanNode => {
    let node = mapInputs(before, visit);
    const inputs = inputsOf(node).map((input) => sizes.get(input) as Size);
    if (node.kind === 'join') node = { ...node, sifting: siftingOf(node, inputs) };
    sizes.set(node, sizeOf(node, inputs));
    return node;
  };
  return visit(root);
}

function siftingOf({ how, keys, isLeftSmall }: JoinNode, [left, right]: readonly Size[]): Sifting {
  const siftable = (side: 'left' | 'right'): Sifting['keys'] =>
    keys.flatMap((sides, key) => {
      const column = DROPPED[side].includes(how) ? siftedColumn(sides[side]) : undefined;
      return column ? { key, column: column.id } : [];
    });
  const seemsSmall = isLeftSmall || (left.rows < right.rows && left.rows * SMALLER_BY < right.scanned);
  const first = seemsSmall && siftable('right').length > 0 ? 'left' : 'right';
  return {
    first,
    keys: siftable(first === 'left' ? 'right' : 'left'),
    isFiltered: (first === 'left' ? left : right).share < 1,
    leftRows: left.scanned,
    rightRows: right.scanned,
  };
}

function sizeOf(node: PlanNode, inputs: readonly Size[]): Size {
  const whole = (rows: number): Size => ({ scanned: rows, rows, share: 1 });
  const [first, second] = inputs;
  const thinned = (by: number): Size => ({ ...first, rows: first.rows * by, share: first.share * by });
  switch (node.kind) {
    case 'scan':
      return whole(expectedRowsOf(node.table));
    case 'values':
      return whole(node.rows);
    case 'union':
      return { ...whole(inputs.reduce((sum, { scanned }) => sum + scanned, 0)), rows: rowsIn(inputs) };
    case 'unpivot':
      return { ...first, scanned: first.scanned * node.copies.length, rows: first.rows * node.copies.length };
    case 'filter':
      return thinned(CONDITION_SHARE ** conditionsIn(node.condition));
    case 'limit':
      return whole(Math.min(first.rows, node.count));
    case 'sort':
      return node.limit === undefined ? first : whole(Math.min(first.rows, node.limit));
    case 'aggregate':
      return node.keys.length === 0 ? whole(1) : first;
    case 'join': {
      const scanned = Math.max(first.scanned, second.scanned);
      if (node.keys.length === 0 && node.how !== 'asof') return { ...first, scanned, rows: first.rows * second.rows };
      if (node.how !== 'inner' && node.how !== 'semi') return { ...first, scanned };
      // Each row of the larger table is taken to have one match in the smaller.
      const rows =
        node.how === 'inner' && second.scanned > first.scanned ? second.rows * first.share : first.rows * second.share;
      return { scanned, rows, share: first.share * second.share };
    }
    default:
      return first;
  }
}

function conditionsIn(condition: Expr): number {
  if (condition.kind !== 'call' || condition.name !== 'and') return 1;
  return condition.args.reduce((count, arg) => count + conditionsIn(arg), 0);
}
