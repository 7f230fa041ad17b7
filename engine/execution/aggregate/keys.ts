import type { Graph } from '../../kernels/graph.ts';
import { floorBy } from '../../lowering/division.ts';
import { type Key, keyWords, type Ordered, sizeOf, type Word } from '../../lowering/key-words.ts';
import type { PipelineLowering } from '../../lowering/pipeline.ts';
import type { Expr } from '../../plan/expression.ts';
import { extremeOutput, type Folds, keptValue } from './measures.ts';
import type { Output } from './plan.ts';

/** At least one word. */
export function wordsOfKeys(lowering: PipelineLowering, keys: readonly Expr[]): Word[] {
  const { graph } = lowering.builder;
  if (keys.length === 0) return [{ node: graph.constant('i32', 0), size: 1 }];
  return keyWords(
    graph,
    keys.map((key) => keyOf(graph, keptValue(lowering, key)[1])),
  );
}

/** It has no gaps between its values. */
function keyOf(graph: Graph, key: Ordered): Key {
  const value = key.whole?.spacing ? { whole: floorBy(graph, key.whole, key.whole.spacing), valid: key.valid } : key;
  return { value, descending: false, nullsFirst: false };
}

/** A key is read from its words if it can be, and else is kept as the maximum of its group's equal values. */
export function keyOutputs(lowering: PipelineLowering, keys: readonly Expr[], folds: Folds): Output[] {
  const words = wordsOfKeys(lowering, keys);
  return keys.map((key, n) => {
    const [stored, value] = keptValue(lowering, key);
    const soFar = wordsOfKeys(lowering, keys.slice(0, n + 1));
    const word = soFar.length - 1;
    const { size } = soFar[word];
    const { whole, valid } = value;
    const isPlain = size !== undefined || (stored.encoding.form === 'whole' && sizeOf(value) <= 2n ** 64n);
    if (!whole || whole.spacing || !isPlain) return extremeOutput(lowering, folds, 'max', key);
    const range = { low: whole.low, nullable: valid.length > 0 };
    if (size === undefined)
      return { source: { kind: 'wordPair', word: word - 1, size: sizeOf(value), ...range }, ...stored };
    const weight = (words[word].size as number) / size;
    return { source: { kind: 'digit', word, weight, size: Number(sizeOf(value)), ...range }, ...stored };
  });
}
