import type { Lane } from '../columns/lane.ts';
import type { Node } from './graph.ts';
import type { Operand } from './operand.ts';
import { OPERATIONS, type Operation, type OperationName } from './operations.ts';
import { addNodes, type Shape, shapeOf } from './shape.ts';
import { CELL_BYTES, FOLDS, type Sink } from './sink.ts';
import { SINKS } from './sinks.ts';

// Without fusion each operation is a kernel of its own, from arrays to an array. There are few enough of those to
// compile them all ahead of time.

function loadOf(lane: Lane, operand: Operand): Node {
  return { id: 0, op: 'load', lane, inputs: [], operand };
}

function storeOf(node: Node, target: Operand): Sink {
  return { op: 'store', inputs: [node], operands: [target] };
}

/** Every shape that `Unfuser` can give. */
export function operatorShapes(): Shape[] {
  const unset: Operand = { kind: 'address', address: 0 };
  const loads = (lanes: readonly Lane[]): Node[] => lanes.map((lane) => loadOf(lane, unset));
  const operations = Object.entries<Operation>(OPERATIONS).flatMap(([op, { signatures, hasOperand }]) =>
    signatures.map(([lane, ...inputs]) =>
      storeOf({ id: 0, op: op as OperationName, lane, inputs: loads(inputs), operand: hasOperand && unset }, unset),
    ),
  );
  const sinks = Object.entries(SINKS).flatMap(([op, kind]) =>
    kind.signatures.flatMap((lanes) => {
      const sink: Sink = { op: op as Sink['op'], inputs: loads(lanes), operands: Array(kind.operands).fill(unset) };
      return kind.folds ? FOLDS.map((fold) => ({ ...sink, folds: [fold] })) : [sink];
    }),
  );
  return [...operations, ...sinks].map((sink) => shapeOf([sink]));
}

/** Takes a program's sinks apart into single operations, which pass their results through scratch arrays. */
export class Unfuser {
  readonly #arrayBytes: number;
  readonly #computed = new Set<Node>();
  readonly #arrays = new Map<Node, Operand>();
  readonly #readsLeft = new Map<Node, number>();
  readonly #spare: Operand[] = [];

  constructor(sinks: readonly Sink[], arrayBytes: number) {
    this.#arrayBytes = arrayBytes;
    const roots = sinks.flatMap((sink) => sink.inputs);
    for (const node of [...roots, ...addNodes(roots, new Set()).flatMap((reader) => reader.inputs)]) {
      this.#readsLeft.set(node, (this.#readsLeft.get(node) ?? 0) + 1);
    }
  }

  /** What to run in place of the next sink, one kernel each. The last is the sink itself, or its last part. */
  split(sink: Sink): Sink[] {
    const steps: Sink[] = [];
    for (const node of addNodes(sink.inputs, this.#computed)) {
      if (node.op === 'load') continue;
      const array = this.#spare.pop() ?? { kind: 'scratch', bytes: this.#arrayBytes };
      steps.push(storeOf({ ...node, inputs: this.#read(node.inputs) }, array));
      this.#arrays.set(node, array);
    }
    const inputs = this.#read(sink.inputs);
    const [slotBytes, base] = sink.operands;
    if (sink.op !== 'scatter' || base.kind !== 'port') return [...steps, { ...sink, inputs, hasHeadroom: false }];
    const cells = (sink.folds ?? []).map((fold, cell) => ({
      op: sink.op,
      inputs: [inputs[0], inputs[cell + 1]],
      operands: [slotBytes, { ...base, offset: base.offset + cell * CELL_BYTES }],
      folds: [fold],
    }));
    return [...steps, ...cells];
  }

  /** Loads of the nodes' arrays. An array that was read for the last time is used again. */
  #read(nodes: readonly Node[]): Node[] {
    return nodes.map((node) => {
      const array = this.#arrays.get(node);
      const left = (this.#readsLeft.get(node) as number) - 1;
      this.#readsLeft.set(node, left);
      if (array && left === 0) this.#spare.push(array);
      return loadOf(node.lane, array ?? (node.operand as Operand));
    });
  }
}
