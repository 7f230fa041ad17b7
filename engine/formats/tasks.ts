import type { Task } from '../scheduling/task.ts';
import { decodeArrowColumn, expandArrowBuffer } from './arrow/read-tasks.ts';
import { encodeArrowBatch } from './arrow/writer.ts';
import { encodeTextRows } from './output/text-writer.ts';
import { decodeParquetColumn } from './parquet/decode-column.ts';
import { encodeParquetPages } from './parquet/encode-pages.ts';
import { listParquetPages } from './parquet/page-index.ts';
import { TEXT_TASKS } from './text/index.ts';

export const FORMAT_TASKS: readonly Task<never, unknown>[] = [
  decodeArrowColumn,
  expandArrowBuffer,
  decodeParquetColumn,
  listParquetPages,
  encodeArrowBatch,
  encodeParquetPages,
  encodeTextRows,
  ...TEXT_TASKS,
];
