import { laneFor } from '../columns/lane.ts';
import type { Graph, Masks } from '../kernels/graph.ts';
import type { Coded, Emitter, Lowered, Real, Truth, Whole } from './lowered.ts';
import { atOneScale, realOf } from './real.ts';
import { add, aligned, greater, isZero, lesser, wholeConstant, wholeOf } from './whole.ts';

export function truthOf(masks: Masks, valid: Masks = []): Truth {
  return { form: 'truth', masks, valid, bounds: [] };
}

/** 1 for true and 0 for false, as bools are stored. */
export function bitOf(graph: Graph, masks: Masks, valid: Masks = []): Whole {
  return wholeOf(graph.keep(masks, graph.constant('i8', 1)), 0n, 1n, valid);
}

/** True where an integer is not zero. */
export function truthFromWhole(graph: Graph, whole: Whole): Truth {
  return truthOf([graph.not([isZero(graph, whole.node)])], whole.valid);
}

/** `a` where the masks hold, and `b` elsewhere. The two have one form. */
export function choose<Form extends Lowered>(emitter: Emitter, masks: Masks, a: Form, b: Form): Form {
  const { graph } = emitter;
  const valid = a.valid.length + b.valid.length === 0 ? [] : chooseMasks(graph, masks, a.valid, b.valid);
  switch (a.form) {
    case 'whole':
      return { ...chooseWhole(graph, masks, a, b as Whole), valid } as Form;
    case 'real':
      return { ...chooseReal(emitter, masks, a, b as Real), valid } as Form;
    case 'coded':
      return { ...chooseCoded(emitter, masks, a, b as Coded), valid } as Form;
    default:
      return truthOf(chooseMasks(graph, masks, a.masks, (b as Truth).masks), valid) as Form;
  }
}

function chooseMasks(graph: Graph, masks: Masks, a: Masks, b: Masks): Masks {
  return [graph.select(masks, graph.all(a, 'i8'), graph.all(b, 'i8'))];
}

function chooseWhole(graph: Graph, masks: Masks, a: Whole, b: Whole): Whole {
  const [low, high] = [lesser(a.low, b.low), greater(a.high, b.high)];
  return wholeOf(graph.select(masks, ...aligned(graph, a, b, laneFor(low, high))), low, high);
}

function chooseReal(emitter: Emitter, masks: Masks, a: Real, b: Real): Real {
  const { graph } = emitter;
  const real = realOf(graph.select(masks, a.node, b.node), Math.min(a.low, b.low), Math.max(a.high, b.high));
  const wholes = a.scaled && b.scaled && atOneScale(emitter, a.scaled, b.scaled);
  if (!wholes) return real;
  const exact = Boolean(a.scaled?.exact && b.scaled?.exact);
  return { ...real, scaled: { whole: chooseWhole(graph, masks, wholes[0], wholes[1]), scale: wholes[2], exact } };
}

function chooseCoded(emitter: Emitter, masks: Masks, a: Coded, b: Coded): Coded {
  const { graph } = emitter;
  if (a.pool === b.pool)
    return { form: 'coded', codes: chooseWhole(graph, masks, a.codes, b.codes), pool: a.pool, valid: [] };
  const shifted = add(emitter, b.codes, wholeConstant(graph, BigInt(a.pool.size)));
  return {
    form: 'coded',
    codes: chooseWhole(graph, masks, a.codes, shifted),
    pool: { kind: 'joined', parts: [a.pool, b.pool], size: a.pool.size + b.pool.size },
    valid: [],
  };
}
