import type { Task } from '../scheduling/task.ts';
import { DEAL_CHUNKS } from './aggregate/deal.ts';
import { FOLD_BUCKETS } from './aggregate/fold-buckets.ts';
import { FOLD_ROWS } from './aggregate/fold-rows.ts';
import { WRITE_HASHED } from './aggregate/hashed-slots.ts';
import { FINISH_MOMENTS } from './aggregate/moments.ts';
import { KEEP_RANGES, SELECT_KEPT } from './aggregate/one-group-quantiles.ts';
import { MERGE_SLOTS, WRITE_SLOTS } from './aggregate/read-slots.ts';
import { ADD_DIGITS } from './aggregate/results.ts';
import { CODE_NUMBERS } from './concat.ts';
import { ENCODE_AFRESH } from './encode-afresh.ts';
import { PLACE_BUCKETS } from './fill-gaps.ts';
import { GATHER_ROWS } from './gathering/moves.ts';
import { DEAL_TO_REGIONS, RESTORE_ORDER } from './gathering/regions.ts';
import { SETTLE_COLUMN } from './intern.ts';
import { INDEX_KEYS, NUMBER_ROWS } from './join/build.ts';
import { DEAL_KEYS, FIND_DEALT } from './join/dealt-keys.ts';
import { FIND_ENTRIES, FIND_FEW_ENTRIES } from './join/find-entries.ts';
import { LIST_KEY_ROWS } from './join/key-rows.ts';
import { MATCH_ROWS, PAIR_ROWS } from './join/match.ts';
import { BUCKET_VALUES } from './join/nearest.ts';
import { COLLECT_KEYS } from './join/sieves.ts';
import { SIFT_ROWS } from './join/sift-scan.ts';
import { LIST_ROWS } from './select.ts';
import { FIND_BEST } from './sort/best-rows.ts';
import { FIND_STARTS, LABEL_ROWS } from './sort/groups.ts';
import { KEEP_LEADERS, MARK_LEADERS } from './sort/leaders.ts';
import { MARK_TIES, MERGE_RUNS } from './sort/merge-runs.ts';
import { COUNT_BINS, DEAL_ROWS } from './sort/partition.ts';
import { FIND_BREAKS } from './sort/presorted.ts';
import { MOVE_BY_SLOTS } from './sort/slots.ts';
import { SORT_BUCKETS } from './sort/sort-pairs.ts';
import { KEEP_USED_ENTRIES, MERGE_ENTRIES, PLACE_ENTRIES } from './unify.ts';
import { RUN_FRAMES } from './window/frames.ts';
import { WRITE_COLUMNS } from './write.ts';

export const EXECUTION_TASKS: readonly Task<unknown, unknown>[] = [
  LIST_ROWS,
  WRITE_COLUMNS,
  GATHER_ROWS,
  DEAL_TO_REGIONS,
  RESTORE_ORDER,
  SETTLE_COLUMN,
  KEEP_USED_ENTRIES,
  MERGE_ENTRIES,
  FIND_ENTRIES,
  FIND_FEW_ENTRIES,
  PLACE_ENTRIES,
  CODE_NUMBERS,
  ENCODE_AFRESH,
  FOLD_ROWS,
  FIND_BEST,
  KEEP_LEADERS,
  MARK_LEADERS,
  FIND_BREAKS,
  MERGE_RUNS,
  MARK_TIES,
  DEAL_CHUNKS,
  FOLD_BUCKETS,
  MERGE_SLOTS,
  WRITE_SLOTS,
  KEEP_RANGES,
  SELECT_KEPT,
  WRITE_HASHED,
  ADD_DIGITS,
  FINISH_MOMENTS,
  COUNT_BINS,
  DEAL_ROWS,
  MOVE_BY_SLOTS,
  SORT_BUCKETS,
  FIND_STARTS,
  LABEL_ROWS,
  INDEX_KEYS,
  NUMBER_ROWS,
  LIST_KEY_ROWS,
  MATCH_ROWS,
  PAIR_ROWS,
  DEAL_KEYS,
  FIND_DEALT,
  COLLECT_KEYS,
  SIFT_ROWS,
  BUCKET_VALUES,
  RUN_FRAMES,
  PLACE_BUCKETS,
];
