import type { Masks } from '../kernels/graph.ts';
import { choose } from '../lowering/choice.ts';
import type { Coded, Emitter, Lowered, Real, Truth, Whole } from '../lowering/lowered.ts';
import { aligned, greatest, least } from '../lowering/whole.ts';
import type { Expr } from '../plan/expression.ts';
import { BOOL, isCounted } from '../types/data-type.ts';
import { IN_ORDER, ordersWhere } from './text/search.ts';

export type Extreme = 'min' | 'max';

/** Lowers arguments of one type, if that is a number or a time. */
export function lowerOrdered(emitter: Emitter, args: readonly Expr[]): (Whole | Real)[] | undefined {
  const [{ type }] = args;
  if (type.kind === 'float') return args.map((arg) => emitter.real(arg));
  return isCounted(type) ? args.map((arg) => emitter.whole(arg)) : undefined;
}

/** The lesser or greater of two values of one form; or the one that is present. */
export function emitExtreme(emitter: Emitter, which: Extreme, a: Whole | Real, b: Whole | Real): Whole | Real {
  const { graph } = emitter;
  const bothWhole = a.form === 'whole' && b.form === 'whole';
  const alwaysPresent = a.valid.length + b.valid.length === 0;
  if (bothWhole && alwaysPresent) return (which === 'min' ? least : greatest)(graph, a, b);
  const [x, y] = bothWhole ? aligned(graph, a, b) : [a.node, b.node];
  const wins = [which === 'min' ? graph.compare('atMost', x, y) : graph.compare('atMost', y, x)];
  return winnerOf(emitter, wins, a, b);
}

/** The same for texts. */
export function emitExtremeText(emitter: Emitter, which: Extreme, a: Coded, b: Coded): Coded {
  const orders = ordersWhere((order) => order < 0 === (which === 'min'));
  const wins = emitter.within([...a.valid, ...b.valid], () =>
    emitter.callRoutine(IN_ORDER, [a, b, orders], BOOL),
  ) as Truth;
  return winnerOf(emitter, wins.masks, a, b);
}

function winnerOf<Form extends Lowered>(emitter: Emitter, wins: Masks, a: Form, b: Form): Form {
  const { graph } = emitter;
  const winsOrIsAlone = b.valid.length === 0 ? wins : graph.either(wins, [graph.not(b.valid)]);
  return choose(emitter, [...a.valid, ...winsOrIsAlone], a, b);
}
