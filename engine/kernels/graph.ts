import { INT_LANES, type IntLane, LANE_BYTES, type Lane } from '../columns/lane.ts';
import { derived } from '../templates/trace.ts';
import type { Operand } from './operand.ts';
import type { OperationName } from './operations.ts';

/** One number a row. A mask is an integer node that is -1 where it holds and 0 elsewhere. */
export interface Node {
  /** Greater than those of its inputs. */
  readonly id: number;
  readonly op: OperationName;
  readonly lane: Lane;
  readonly inputs: readonly Node[];
  readonly operand?: Operand;
}

/** Masks that must all hold. With none, that is every row. They stay apart until their use says which lane is best. */
export type Masks = readonly Node[];

export function both(a: Masks, b: Masks): Masks {
  if (a.length === 0 || b.length === 0) return a.length === 0 ? b : a;
  return [...a, ...b.filter((mask) => !a.includes(mask))];
}

function maskLaneOf(lane: Lane): IntLane {
  return lane === 'f64' ? 'i64' : lane === 'f32' ? 'i32' : lane;
}

/**
 * The width of the narrowest varying node that makes this one zero where it is zero. It looks only a few steps back.
 */
function sourceBytes(node: Node, steps = 4): number {
  if (node.op === 'constant') return Infinity;
  const keepsZeros = node.op === 'widen' || node.op === 'multiply' || node.op === 'multiplyWidening';
  const sources = keepsZeros && steps > 0 ? node.inputs.map((input) => sourceBytes(input, steps - 1)) : [];
  return Math.min(LANE_BYTES[node.lane], ...sources);
}

function inLane(lane: Lane): (constant: Operand & { kind: 'constant' }) => Operand {
  return ({ value }) => ({ kind: 'constant', lane, value });
}

/** Builds nodes, and gives the same node for the same computation. Nodes that no sink reads cost nothing. */
export class Graph {
  readonly #nodes = new Map<string, Node>();
  readonly #operands = new Map<Operand, number>();
  #count = 0;

  node(op: OperationName, lane: Lane, inputs: readonly Node[], operand?: Operand): Node {
    let key = op + lane;
    for (const input of inputs) key += ` ${input.id}`;
    if (operand) key += `@${this.#numberOf(operand)}`;
    return this.#once(key, () => ({ id: this.#count++, op, lane, inputs, operand }));
  }

  /** An operation whose result has the lane of its first input, as all its inputs do. */
  apply(op: OperationName, ...inputs: Node[]): Node {
    return this.node(op, inputs[0].lane, inputs);
  }

  /** A mask. `a` and `b` have one lane. */
  compare(op: 'equal' | 'less' | 'atMost', a: Node, b: Node): Node {
    return this.node(op, maskLaneOf(a.lane), [a, b]);
  }

  constant(lane: Lane, value: number | bigint): Node {
    return this.#once(`${lane}=${Object.is(value, -0) ? '-0' : value}`, () => this.argument(lane, value));
  }

  /** A constant that is never shared with an equal one, so that its value cannot change a kernel's shape. */
  argument(lane: Lane, value: number | bigint): Node {
    return { id: this.#count++, op: 'constant', lane, inputs: [], operand: { kind: 'constant', lane, value } };
  }

  /** The mask that never holds. */
  get never(): Node {
    return this.constant('i8', 0);
  }

  /** An integer or mask in another lane. Values that do not fit it become any number. */
  resize(node: Node, lane: IntLane): Node {
    if (node.lane === lane) return node;
    const { operand } = node;
    if (node.op === 'constant' && operand?.kind === 'constant') {
      const resized = (): Operand => derived(operand, lane, ['value'], inLane(lane));
      return this.#once(`${node.id} as ${lane}`, () => this.node('constant', lane, [], resized()));
    }
    const step = LANE_BYTES[lane] > LANE_BYTES[node.lane] ? 1 : -1;
    if (step < 0 && node.op === 'widen') return this.resize(node.inputs[0], lane);
    const next = INT_LANES[INT_LANES.indexOf(node.lane as IntLane) + step];
    return this.resize(this.node(step > 0 ? 'widen' : 'narrow', next, [node]), lane);
  }

  /** One mask for all, in `lane` or else the narrowest among them. Those of one lane meet before any is resized. */
  all(masks: Masks, lane?: IntLane): Node {
    if (masks.length === 0) return this.constant(lane ?? 'i8', -1);
    const sorted = masks.toSorted((a, b) => LANE_BYTES[a.lane] - LANE_BYTES[b.lane]);
    const target = lane ?? (sorted[0].lane as IntLane);
    const meet = (met: Node, next: Node): Node => this.apply('and', this.resize(met, next.lane as IntLane), next);
    const narrower = sorted.filter((mask) => LANE_BYTES[mask.lane] <= LANE_BYTES[target]);
    const wider = sorted.slice(narrower.length).reverse();
    return [narrower, wider]
      .filter((side) => side.length > 0)
      .map((side) => this.resize(side.reduce(meet), target))
      .reduce(meet);
  }

  /** The mask that holds where all of `a` do or all of `b`. */
  either(a: Masks, b: Masks): Masks {
    if (a.length === 0 || b.length === 0) return [];
    const lanes = [...a, ...b].map((mask) => mask.lane);
    const lane = INT_LANES.find((candidate) => lanes.includes(candidate));
    return [this.apply('or', this.all(a, lane), this.all(b, lane))];
  }

  not(masks: Masks): Node {
    const mask = this.all(masks);
    return mask.op === 'not' ? mask.inputs[0] : this.apply('not', mask);
  }

  /** `chosen` where the masks hold and `otherwise` elsewhere. The two have one lane. */
  select(masks: Masks, chosen: Node, otherwise: Node): Node {
    if (masks.length === 0 || chosen === otherwise) return chosen;
    return this.node('select', chosen.lane, [this.all(masks, maskLaneOf(chosen.lane)), chosen, otherwise]);
  }

  /** `node` where the masks hold, and zero elsewhere. */
  keep(masks: Masks, node: Node): Node {
    if (node.lane === 'f64') return this.select(masks, node, this.constant('f64', 0));
    if (masks.length === 0) return node;
    // Zeroing a narrow factor takes one instruction, where the mask would take several to widen.
    if (sourceBytes(node) < LANE_BYTES[node.lane]) {
      const widths = node.inputs.map((input) => sourceBytes(input));
      const narrowest = widths.indexOf(Math.min(...widths));
      return this.node(node.op, node.lane, node.inputs.with(narrowest, this.keep(masks, node.inputs[narrowest])));
    }
    return this.apply('and', node, this.all(masks, node.lane as IntLane));
  }

  shift(op: 'shiftLeft' | 'shiftRight', node: Node, bits: number): Node {
    if (bits === 0) return node;
    return this.node(op, node.lane, [node], this.constant('i32', bits).operand);
  }

  /** `table[index]`. Every row's index must lie in the table, in rows that do not count too. */
  lookUp(table: Operand, lane: Lane, index: Node): Node {
    return this.node('lookUp', lane, [this.resize(index, 'i32')], table);
  }

  #once(key: string, create: () => Node): Node {
    let node = this.#nodes.get(key);
    if (!node) {
      node = create();
      this.#nodes.set(key, node);
    }
    return node;
  }

  #numberOf(operand: Operand): number {
    if (!this.#operands.has(operand)) this.#operands.set(operand, this.#operands.size);
    return this.#operands.get(operand) as number;
  }
}
