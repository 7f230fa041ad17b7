import { blockCount, rowsIn } from '../../columns/column.ts';
import type { Scope } from '../../columns/scope.ts';
import type { SegmentSource } from '../../columns/table-source.ts';
import type { ColumnRef } from '../../plan/expression.ts';
import type { Execution } from '../../scheduling/execution.ts';
import type { Work } from '../../scheduling/task.ts';
import { gatherEach, type Picking, takesAll } from '../gathering/gather.ts';
import { type Branch, columnsNeeded, type Piece, type Relation } from '../relation.ts';
import { haveOneLayout } from '../scan/layouts.ts';
import { rangeTestOf } from './key-set.ts';
import { packingsIn } from './packings.ts';
import type { Sieve } from './sieves.ts';
import { LIST_SLACK, siftListed } from './sift-block.ts';
import { inputOf, runsPassing, testOf } from './sift-scan.ts';

/** A sieve that more of the rows pass than this saves less than it costs. */
const USEFUL_SHARE = 0.6;
const SAMPLE_ROWS = 256;

/**
 * The same relation, in which rows that fail the sieves may be missing. Only `output` is read from it. Each sieve
 * drops all the rows with a value or none, so an aggregate never sees part of a group.
 */
export function sifted(
  relation: Relation,
  sieves: readonly Sieve[],
  output: readonly ColumnRef[],
  execution: Execution,
): Relation {
  const usable = sieves.filter((sieve) =>
    relation.every(
      ({ feeds, pipeline }) => feeds.length + pipeline.positions.length === 0 && inputOf(sieve, pipeline) >= 0,
    ),
  );
  if (usable.length === 0) return relation;
  const required = new Set<Sieve>();
  const sifter = new Sifter(usable, required);
  return relation.map((branch) => {
    const tests = usable.map((sieve) => ({ sieve, mayHold: segmentTestOf(sieve, branch, execution) }));
    const parts = branch.parts.filter(({ source, rows }) => {
      const failed = tests.find(({ mayHold }) => !mayHold(source));
      if (failed) required.add(failed.sieve);
      if (failed && branch.counted) execution.stats.blocksSkipped += blockCount(rows);
      return !failed;
    });
    const read = columnsNeeded(branch.pipeline.definitions, output);
    const unread = branch.pipeline.inputs.filter(({ id }) => !read.has(id));
    return { ...branch, parts, sift: (pieces, scope) => sifter.sift(pieces, unread, execution, scope) };
  });
}

/** Whether what is known of a segment before it is loaded allows that it has values of a sieve. */
function segmentTestOf(
  sieve: Sieve,
  { pipeline, indexes }: Branch,
  { runtime }: Execution,
): (source: SegmentSource) => boolean {
  if (sieve.set.hashed) return () => true;
  const [holdsAny, column] = [rangeTestOf(runtime.arena, sieve.set), indexes[inputOf(sieve, pipeline)]];
  return (source) => {
    const encoding = source.encoding(column);
    return encoding?.form !== 'whole' || holdsAny(Number(encoding.low - sieve.low), Number(encoding.high - sieve.low));
  };
}

class Sifter {
  readonly #offered: readonly Sieve[];
  /** Those that have dropped rows already, by ruling out segments. */
  readonly #required: ReadonlySet<Sieve>;
  /** Those that were useful on the first rows, the best first. */
  #chosen: readonly Sieve[] | undefined;

  constructor(offered: readonly Sieve[], required: ReadonlySet<Sieve>) {
    this.#offered = offered;
    this.#required = required;
  }

  /** Copies the rows that pass the filters and sieves, without the `unread` inputs. The pieces have one pipeline. */
  *sift(pieces: Piece[], unread: readonly ColumnRef[], execution: Execution, scope: Scope): Work<Piece[]> {
    if (pieces.length === 0) return pieces;
    this.#chosen ??= byShare(pieces, this.#offered, scope).flatMap(({ sieve, share }) =>
      share <= USEFUL_SHARE || this.#required.has(sieve) ? sieve : [],
    );
    if (this.#chosen.length === 0) return pieces;

    const working = scope.child();
    const runs = yield* runsPassing(pieces, this.#chosen, execution, working);
    const { inputs } = pieces[0].pipeline;
    const isRead = (_: unknown, input: number): boolean => !unread.includes(inputs[input]);
    const pickings = pieces.map(({ segment: { rows, columns } }, n) => ({
      source: { rows, columns: columns.filter(isRead) },
      runs: runs.get(pieces[n]) ?? [],
    }));
    const segments = yield* gatherEach(together(pickings), scope);
    working.release();
    const pipeline = { ...pieces[0].pipeline, inputs: inputs.filter(isRead), filters: [] };
    return segments
      .filter(({ rows }) => rows > 0)
      .map((segment) => ({ pipeline, segment, position: 0, counted: false }));
  }
}

/**
 * What is left of neighbouring pieces becomes one segment where it can, since each costs every later step some time.
 */
function together(pickings: readonly Picking[]): Picking[][] {
  const lists: Picking[][] = [];
  for (const picking of pickings) {
    const last = lists.at(-1);
    if (last && !takesAll(last[0]) && !takesAll(picking) && haveOneLayout(last[0].source, picking.source))
      last.push(picking);
    else lists.push([picking]);
  }
  return lists;
}

/** Tries each sieve on rows from all over the pieces. The one that the least share of them pass comes first. */
function byShare(pieces: readonly Piece[], sieves: readonly Sieve[], scope: Scope): { sieve: Sieve; share: number }[] {
  const step = Math.max(1, rowsIn(pieces.map(({ segment }) => segment)) / SAMPLE_ROWS);
  const [sample, packings] = [scope.array(Int32Array, SAMPLE_ROWS + 1 + LIST_SLACK), packingsIn(scope)];
  const shareOf = (sieve: Sieve): number => {
    let [tried, passed] = [0, 0];
    for (const piece of pieces) {
      let rows = 0;
      for (let row = 0; row < piece.segment.rows; row += step) sample[rows++] = row;
      passed += siftListed(scope.arena, testOf(sieve, piece), sample.byteOffset, rows, packings);
      tried += rows;
    }
    return passed / tried;
  };
  return sieves.map((sieve) => ({ sieve, share: shareOf(sieve) })).sort((a, b) => a.share - b.share);
}
