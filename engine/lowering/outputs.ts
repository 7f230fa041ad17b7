import { laneFor } from '../columns/lane.ts';
import { MAX_PACKED_SCALE } from '../columns/packing.ts';
import type { Graph } from '../kernels/graph.ts';
import type { DataType } from '../types/data-type.ts';
import { bitOf } from './choice.ts';
import type { Stored } from './inputs.ts';
import type { Lowered, Whole } from './lowered.ts';

/** The narrowest way to store a computed value. */
export function storedOf(graph: Graph, type: DataType, value: Lowered): Stored {
  const { valid } = value;
  switch (value.form) {
    case 'whole':
      return storedWhole(graph, value, 0);
    case 'truth':
      return storedWhole(graph, bitOf(graph, value.masks, valid), 0);
    case 'coded': {
      const { pool } = value;
      const lane = pool.kind === 'dictionary' ? laneFor(0n, BigInt(pool.size)) : 'i32';
      const stored = { node: graph.resize(value.codes.node, lane), valid, encoding: { form: 'coded', lane } as const };
      return pool.kind === 'dictionary' ? { ...stored, dictionary: pool.dictionary } : { ...stored, pool };
    }
    case 'real': {
      const { scaled, low, high } = value;
      if (scaled?.exact && scaled.scale <= MAX_PACKED_SCALE && laneFor(scaled.whole.low, scaled.whole.high) !== 'i64') {
        return storedWhole(graph, { ...scaled.whole, valid }, scaled.scale);
      }
      const lane = type.kind === 'float' && type.bits < 64 ? 'f32' : 'f64';
      const node = lane === 'f64' ? value.node : graph.node('toFloat32', lane, [value.node]);
      return { node, valid, encoding: { form: 'float', lane, low, high, hasNaN: false } };
    }
  }
}

function storedWhole(graph: Graph, { node, low, high, valid }: Whole, scale: number): Stored {
  const lane = laneFor(low, high);
  return { node: graph.resize(node, lane), valid, encoding: { form: 'whole', lane, low, high, scale } };
}
