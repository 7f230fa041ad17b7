import { z } from 'zod';
import { ERROR_CODES, OPERATIONS, RESULT_FORMATS } from '../engine/index.ts';

const wholeNumber = z.coerce.number().int().min(1);

export const tableParams = z.object({
  name: z.string().describe('Up to 80 bytes, with no slash and no dot at the start.'),
});

export const resultOptions = z.object({
  format: z
    .enum(RESULT_FORMATS.map(({ name }) => name))
    .optional()
    .describe('Overrides `Accept`. The default is `json`.'),
  numbers: z
    .enum(['number', 'string'])
    .optional()
    .describe('With `string`, JSON has int64, uint64 and decimal values as strings.'),
  limit: wholeNumber.optional().describe('The most rows in a page. While rows remain, the result has `next`.'),
  cursor: z.string().optional().describe('The `next` of the page before. It reads the same table versions.'),
});

export const versionOption = z.object({
  version: wholeNumber.optional().describe('A kept version. The default is the newest.'),
});

export const historyOptions = z.object({
  limit: wholeNumber.max(1000).default(100).describe('The most versions to give.'),
  before: wholeNumber.optional().describe('Gives only versions older than this one.'),
});

export const writeHeaders = z.object({
  'If-Match': z.string().optional().describe('Writes only if the table is at this version, such as `"3"`.'),
  'If-None-Match': z.literal('*').optional().describe('Writes only if there is no such table.'),
});

export const appendHeaders = writeHeaders.pick({ 'If-Match': true }).extend({
  'Idempotency-Key': z
    .string()
    .min(1)
    .max(1024)
    .optional()
    .describe('A repeat of the request with this key, within 24 hours, adds nothing and gets the first answer.'),
});

export const sourceRequest = z
  .strictObject({
    url: z
      .url({ protocol: /^https?$/ })
      .optional()
      .describe('A file, under a prefix that `--allow-source` names.'),
    trino: z.string().max(1024).optional().describe('`catalog.schema.table`, on the cluster that `--trino-url` names.'),
  })
  .refine(({ url, trino }) => (url === undefined) !== (trino === undefined), 'Give either "url" or "trino".')
  .meta({ id: 'SourceRequest', example: { url: 'https://data.example.com/public/orders.parquet' } });

const columns = z.array(
  z
    .object({ name: z.string(), type: z.string().meta({ example: 'decimal(9,2)' }) })
    .meta({ id: 'Column', description: 'A name and a type.' }),
);

export const tableInfo = z
  .object({
    name: z.string(),
    version: z.int(),
    rowCount: z.int().optional().describe('Absent for a Trino table.'),
    columns,
    source: z.string().optional().describe('The file or Trino table that holds the rows, if the store does not.'),
  })
  .meta({ id: 'Table' });

const unreadableFile = z
  .object({ name: z.string(), error: z.string() })
  .meta({ id: 'UnreadableFile', description: 'A file of the `--data` folder that cannot be read as a table.' });

export const tableList = z.object({ tables: z.array(z.union([tableInfo, unreadableFile])) }).meta({ id: 'Tables' });

export const versionList = z
  .object({
    name: z.string(),
    versions: z.array(
      z.object({
        version: z.int(),
        operation: z.enum(OPERATIONS),
        committedAt: z.iso.datetime(),
        rowCount: z.int().optional().describe('Absent if the token filters the table.'),
      }),
    ),
  })
  .meta({ id: 'Versions', description: 'Kept versions, newest first.' });

export const jsonResult = z
  .object({
    columns,
    rows: z.array(z.record(z.string(), z.unknown())),
    rowCount: z.int(),
    stats: z.object({
      rowsScanned: z.int(),
      blocksSkipped: z.int(),
      bytesLoaded: z.int(),
      rowsComputed: z.int().optional().describe("Rows that were read to compute a view's kept columns."),
      rowsReused: z.int().optional().describe("Rows that a view's kept columns and partial results stood in for."),
      cached: z.literal(true).optional().describe('The rows came from the result cache.'),
    }),
    next: z.string().optional().describe('The cursor of the next page, while rows remain.'),
  })
  .meta({ id: 'Result' });

export const notModified = { description: 'The `If-None-Match` names this result, which was not computed.' };

export const explanation = z
  .object({ columns, plan: z.string().describe('The optimized plan.') })
  .meta({ id: 'Explanation' });

export const functionList = z
  .object({
    functions: z.array(
      z.object({
        name: z.string(),
        aliases: z.array(z.string()),
        family: z.string(),
        description: z.string(),
        signatures: z.array(z.string()),
        example: z.object({
          formula: z.string(),
          given: z.record(z.string(), z.unknown()).optional(),
          result: z.unknown(),
        }),
      }),
    ),
  })
  .meta({ id: 'Functions' });

export const health = z.object({ status: z.literal('ok') }).meta({ id: 'Health' });

export const problem = z
  .object({
    title: z.string(),
    status: z.int(),
    code: z.enum(ERROR_CODES),
    detail: z.string().describe('What went wrong, and what to change.'),
    pointer: z.string().optional().describe('A JSON pointer into the plan.'),
    position: z.int().optional().describe('The offset in the formula, from 0.'),
    line: z.int().optional().describe("The file's line, from 1."),
    column: z.string().optional().describe("The name of the file's column."),
  })
  .meta({
    id: 'Problem',
    description: 'An error, as RFC 9457 describes.',
    example: {
      title: 'Not found',
      status: 404,
      code: 'not_found',
      detail: 'There is no table "order". Did you mean "orders"?',
      pointer: '/from',
    },
  });
