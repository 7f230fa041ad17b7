import assemble from 'watr/compile';
import { MAX_PAGES } from '../columns/arena.ts';
import { LANE_BYTES } from '../columns/lane.ts';
import type { Node } from './graph.ts';
import { SLOT_BYTES } from './operand.ts';
import { OPERATIONS } from './operations.ts';
import type { Shape } from './shape.ts';
import type { Loop } from './sink.ts';
import { SINKS } from './sinks.ts';
import { Body, int32, load, STRIDE_ROWS, simd, vectorConstant, type Wat } from './wat.ts';

/** Runs over a block of at least one row. It answers 0, or the number from 1 of the sink whose check failed. */
export type Kernel = (frame: number, rows: number) => number;

const FRAME: Wat = ['local.get', '$frame'];
const ROWS: Wat = ['local.get', '$rows'];

/** A module that imports an arena as `arena.memory`, and exports a kernel under each name, and any `others`. */
export function compileKernels(
  shapes: ReadonlyMap<string, Shape>,
  others: readonly Wat[] = [],
): Uint8Array<ArrayBuffer> {
  const memory = ['import', '"arena"', '"memory"', ['memory', '1', String(MAX_PAGES), 'shared']];
  const kernels = Array.from(shapes, ([name, shape]) => kernelOf(name, shape));
  return assemble(['module', memory, ...kernels, ...others]) as Uint8Array<ArrayBuffer>;
}

/** The one loop generator. Each turn takes a stride of rows through every sink, and keeps all between in registers. */
function kernelOf(name: string, { nodes, sinks }: Shape): Wat {
  const body = new Body();
  const row = body.define('i32', int32(0));
  const live = body.define(
    'v128',
    vectorConstant('i8', () => -1),
  );
  let slots = 0;
  const nextAddress = (): Wat => body.define('i32', load('i32', FRAME, slots++ * SLOT_BYTES));
  const nextConstant = (node: Node): Wat =>
    body.define('v128', [`v128.load${LANE_BYTES[node.lane] * 8}_splat`, `offset=${slots++ * SLOT_BYTES}`, FRAME]);

  const operands = new Map<Node, Wat>();
  for (const node of nodes) {
    if (node.operand) operands.set(node, node.op === 'constant' ? nextConstant(node) : nextAddress());
  }

  // A vector is computed when it is first needed, which keeps few of them alive at once.
  let computed = new Map<string, Wat>();
  const numbers = new Map(nodes.map((node, number) => [node, number]));
  function vectorOf(node: Node, vector: number): Wat {
    const key = `${numbers.get(node)}.${vector}`;
    const known = computed.get(key);
    if (known) return known;
    const value = OPERATIONS[node.op].emit({
      lane: node.lane,
      from: node.inputs[0]?.lane,
      vector,
      row,
      live,
      operand: operands.get(node) as Wat,
      input: (index, inputVector = vector) => vectorOf(node.inputs[index], inputVector),
    });
    const local = value[0] === 'local.get' ? value : body.define('v128', value);
    computed.set(key, local);
    return local;
  }

  const branch: Loop['branch'] = (condition, write) => {
    const outside = new Map(computed);
    body.emit(['if', condition, ['then', ...body.nested(write)]]);
    computed = outside;
  };
  const writers = sinks.map((sink, number) => {
    const addresses = sink.operands.map(nextAddress);
    return SINKS[sink.op].write(sink, {
      body,
      row,
      rows: ROWS,
      vectorOf,
      branch,
      fail: () => body.emit(['return', int32(number + 1)]),
      skipStride: () => body.emit(['br', '$stride']),
      operand: (index) => addresses[index],
    });
  });

  // The loop is entered for the whole strides, and again for a last, short one. So no turn asks which it is.
  const end = body.define('i32', ['i32.and', ROWS, int32(-STRIDE_ROWS)]);
  const parts = body.nested(() => {
    branch(['i32.eq', row, end], () => {
      body.assign(end, ROWS);
      body.assign(live, simd('i8', 'lt_s', vectorConstant('i8', Number), simd('i8', 'splat', ['i32.sub', ROWS, row])));
      for (const writer of writers) writer.beforeShortStride?.();
    });
    const turn = body.nested(() => {
      const stride = body.nested(() => {
        for (const writer of writers) writer.turn();
      });
      body.emit(['block', '$stride', ...stride]);
      body.assign(row, ['i32.add', row, int32(STRIDE_ROWS)]);
    });
    body.emit(['loop', '$strides', ...turn, ['br_if', '$strides', ['i32.lt_u', row, end]]]);
  });
  body.emit(['loop', '$parts', ...parts, ['br_if', '$parts', ['i32.lt_u', row, ROWS]]]);
  for (const writer of writers) writer.finish?.();

  const signature = [
    ['param', '$frame', 'i32'],
    ['param', '$rows', 'i32'],
    ['result', 'i32'],
  ];
  return ['func', ['export', `"${name}"`], ...signature, ...body.locals, ...body.statements, int32(0)];
}
