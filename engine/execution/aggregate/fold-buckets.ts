import type { Address } from '../../columns/arena.ts';
import { BLOCK_ROWS, blockCount, type Segment } from '../../columns/column.ts';
import type { Scope } from '../../columns/scope.ts';
import { joinRuns } from '../../kernels/dealing.ts';
import type { Program } from '../../lowering/program.ts';
import type { Execution } from '../../scheduling/execution.ts';
import { perform, type Task, type Work } from '../../scheduling/task.ts';
import { concatSegments } from '../concat.ts';
import { type Group, lowerGroup } from '../scan/layouts.ts';
import { createMemos, Memo } from '../scan/memo.ts';
import { type BlockInput, ProgramRunner } from '../scan/program-runner.ts';
import { CHUNK_ROWS, type Dealt, deal } from './deal.ts';
import { summarizer } from './fold-summaries.ts';
import { type Grouping, typesOfGrouping } from './grouping.ts';
import { HashedSlots } from './hashed-slots.ts';
import { KeptValues } from './kept-values.ts';
import { lowerGrouping } from './lower.ts';
import type { SlotPlan } from './plan.ts';
import { type Draft, segmentsOf } from './results.ts';

interface BucketInput {
  readonly dealt: Dealt;
  /** By column. */
  readonly nullable: readonly boolean[];
  readonly plan: SlotPlan;
  readonly program: Program;
  readonly memo: Address;
  /** The place of the first row among all. */
  readonly first: number;
}

/** Hashes each bucket's rows into slots of its own, and writes its groups in key order while those are in the cache. */
export const FOLD_BUCKETS: Task<BucketInput, [bucket: number, Draft][]> = {
  name: 'foldBuckets',
  run(input, context) {
    const { dealt, plan, program, memo } = input;
    const { scope, scratch } = context;
    const runner = new ProgramRunner(program, new Memo(program, memo, scope), context);
    const slots = new HashedSlots(plan, context, scratch);
    const summarize = summarizer(plan, runner, scratch);
    const drafts: [number, Draft][] = [];
    for (const bucket of context.units()) {
      const rows = rowsOfRuns(dealt, bucket).reduce((sum, count) => sum + count);
      if (rows === 0) continue;
      const working = scratch.child();
      const kept = plan.quantiles.map((quantiles) => new KeptValues(quantiles, rows, working));
      let place = input.first;
      for (const block of blocksOfBucket(input, bucket, working.child(), Math.min(rows, CHUNK_ROWS))) {
        slots.fold(runner, block);
        summarize(block.rows, place);
        for (const values of kept) values.add(runner, block.rows);
        place += block.rows;
      }
      for (const values of kept) values.select(plan, slots.address, slots.groups + 1);
      drafts.push([bucket, slots.write(scope, working)]);
      slots.clear();
      working.release();
    }
    return drafts;
  },
};

function rowsOfRuns({ starts, chunks }: Dealt, bucket: number): Int32Array {
  return starts
    .slice(bucket * chunks, (bucket + 1) * chunks)
    .map((start, chunk) => starts[(bucket + 1) * chunks + chunk] - start);
}

/** Copies a bucket's runs together, up to `room` rows at a time, and releases `scope` after the last. */
function* blocksOfBucket(
  { dealt, nullable }: BucketInput,
  bucket: number,
  scope: Scope,
  room: number,
): Iterable<BlockInput> {
  const { arrays, chunks, starts } = dealt;
  const copies = arrays.map(({ width }) => scope.allocate(room * width));
  const [data, validities] = [copies.slice(0, nullable.length), copies.slice(nullable.length)];
  const validity = nullable.map((isNullable) => (isNullable ? (validities.shift() as Address) : 0));
  const widths = arrays.map(({ width }) => width);
  const sizes = rowsOfRuns(dealt, bucket);
  for (let chunk = 0; chunk < chunks; ) {
    const [first, next] = [bucket, bucket + 1].map((own) => starts.subarray(own * chunks + chunk).byteOffset);
    let [rows, runs] = [0, 0];
    for (; chunk < chunks && rows + sizes[chunk] <= room; runs++) rows += sizes[chunk++];
    for (const [n, { address, width }] of arrays.entries())
      joinRuns(scope.arena)({ from: address, width, starts: first, ends: next, runs, to: copies[n] });
    for (let start = 0; start < rows; start += BLOCK_ROWS)
      yield { start, position: 0, rows: Math.min(BLOCK_ROWS, rows - start), data, validity, widths };
  }
  scope.release();
}

export interface Outlook {
  /** The place of the first row among all. */
  readonly first: number;
  /** A guess at the count of groups. */
  readonly groups: number;
}

/** Roughly the nanoseconds that a row takes. */
const ROW_COST = 10;

/** A row for each group of pieces without filters, in key order. */
export function* foldBuckets(
  group: Group,
  grouping: Grouping,
  { first, groups }: Outlook,
  execution: Execution,
  scope: Scope,
): Work<Segment> {
  const [results, working] = [scope.child(), scope.child()];
  const dealt = yield* deal(group, grouping.keys, groups, execution, working);
  const lowering = lowerGroup(group, execution, working);
  const plan = lowerGrouping(lowering, grouping, 0);
  const program = lowering.builder.finish();
  const [memo] = createMemos([program], [blockCount(group.rows)], working);
  const nullable = group.layout.columns.map((column) => column.nullable);
  const outputs = yield* perform({
    task: FOLD_BUCKETS,
    input: { dealt, nullable, plan, program, memo, first },
    units: dealt.buckets,
    cost: group.rows * ROW_COST,
    scope: results,
    local: program.local,
  });
  working.release();
  const drafts = outputs
    .flat()
    .sort(([a], [b]) => a - b)
    .map(([, draft]) => draft);
  const segments = yield* segmentsOf(drafts, results);
  const result = yield* concatSegments(typesOfGrouping(grouping), segments, execution, scope);
  results.release();
  return result;
}
