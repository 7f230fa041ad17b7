import { z } from 'zod';
import { JsonNumber } from './json.ts';

const count = z.preprocess((json) => (json instanceof JsonNumber ? Number(json) : json), z.int().min(0));
const names = z.array(z.string());
const value = z.unknown().meta({ description: 'A JSON value. Numbers keep their exact digits.' });

const computed = z.strictObject({ formula: z.string() }).meta({
  id: 'Computed',
  description: 'A formula that reads no column.',
  example: { formula: 'lowerBin(now(), HOUR)' },
});
const setting = z.preprocess(
  (json) => (json instanceof JsonNumber || json instanceof Date || typeof json === 'bigint' ? Number(json) : json),
  z.union([z.string(), z.number(), computed], 'Expected text, a number, or {"formula": "…"}'),
);

const formulas = z
  .union([names, z.record(z.string(), z.string())], 'Expected a list of "Name = formula", or an object of formulas')
  .meta({
    id: 'Formulas',
    description: 'A list of "Name = formula" and bare names, or an object from name to formula.',
    example: ['region', 'total = price * qty'],
  });

const orderings = names.meta({ description: 'Names or formulas. A leading "-" makes the whole key descending.' });

export const paramsSchema = z
  .record(z.string(), value)
  .meta({ id: 'Params', description: 'Values that formulas read by name, or as $name.', example: { minPrice: 100 } });

export const functionSchema = z
  .strictObject({ args: names.optional(), body: z.string() })
  .meta({ id: 'PlanFunction', description: 'A named formula.', example: { args: ['x'], body: 'x / 1.2' } });

const functionsSchema = z.record(z.string(), functionSchema);

const tableSource = z
  .strictObject({ table: z.string(), version: count.optional(), params: paramsSchema.optional() })
  .meta({ id: 'TableSource', description: 'A table as it is now or as it was, or a view with its params.' });

const valuesSource = z
  .strictObject({
    values: z.union(
      [z.record(z.string(), z.array(value)), z.array(z.record(z.string(), value))],
      'Expected an object of columns, or a list of row objects',
    ),
    types: z.record(z.string(), z.string()).optional(),
  })
  .meta({
    id: 'ValuesSource',
    description: 'Inline columns, or a list of rows. With `types`, a string may stand for a number or a time.',
  });

const emptySource = z
  .strictObject({ empty: count })
  .meta({ id: 'EmptySource', description: 'This many rows, with no columns.' });

const timeTableSource = z
  .strictObject({ timeTable: z.strictObject({ period: z.string(), start: z.string(), end: z.string().optional() }) })
  .meta({
    id: 'TimeTableSource',
    description: 'A Timestamp column: a row at `start` and each period after it, before `end`, which defaults to now.',
  });

export type SourceJson =
  | string
  | z.input<typeof tableSource | typeof valuesSource | typeof emptySource | typeof timeTableSource>
  | Plan
  | (SourceJson | null)[];

/** A plan as JSON writes it. */
export interface Plan {
  from: SourceJson;
  steps?: StepJson[];
  params?: z.input<typeof paramsSchema>;
  functions?: z.input<typeof functionsSchema>;
}

const source: z.ZodType<unknown, SourceJson> = z
  .lazy(() =>
    z.union(
      [z.string(), tableSource, valuesSource, emptySource, timeTableSource, planSchema, mergedSources],
      'Expected a table name, a list of sources, or an object with one of "table", "values", "empty", "timeTable" and "from"',
    ),
  )
  .meta({ id: 'Source', description: 'A table or view by name, inline rows, a nested plan, or a list to merge.' });

const mergedSources: z.ZodType<unknown, (SourceJson | null)[]> = z.array(z.union([source, z.null()]));

function step<const Op extends string, Shape extends z.ZodRawShape>(op: Op, description: string, shape: Shape) {
  const id = `${op[0].toUpperCase()}${op.slice(1)}Step`;
  return z.strictObject({ op: z.literal(op), ...shape }).meta({ id, description });
}

const JOIN_KINDS = ['inner', 'left', 'right', 'full', 'semi', 'anti', 'cross', 'asof'] as const;

const stepSchema = z
  .discriminatedUnion('op', [
    step('select', 'Keeps only the listed columns; with none, all.', { columns: formulas.optional() }),
    step('view', 'Keeps only the listed columns, computed for the rows that are read.', { columns: formulas }),
    step('update', 'Adds or replaces columns.', { columns: formulas }),
    step('updateView', 'Adds or replaces columns, computed for the rows that are read.', { columns: formulas }),
    step('lazyUpdate', 'Adds or replaces columns, computed once for each distinct input.', { columns: formulas }),
    step('filter', 'Keeps the rows for which a formula is true.', { where: z.string() }),
    step('agg', 'Gives one row a group, in key order.', { columns: formulas, by: formulas.optional() }),
    step('merge', 'Stacks tables below this one. Columns match by name.', { with: mergedSources }),
    step('mergeSorted', 'Merges, then sorts by one column.', { with: mergedSources, by: z.string() }),
    step('sort', 'A stable sort, with nulls last.', { by: orderings }),
    step('head', 'Keeps the first rows, after skipping `offset`.', { n: count, offset: count.optional() }),
    step('tail', 'Keeps the last rows.', { n: count }),
    step('drop', 'Removes columns.', { columns: names }),
    step('distinct', 'Gives the distinct rows of these columns, or of all, in order.', { columns: names.optional() }),
    step('rename', 'Renames columns, from old name to new.', { columns: z.record(z.string(), z.string()) }),
    step('join', 'Matches rows with those of another table.', {
      with: source,
      on: names
        .meta({ description: 'Keys, each "id" or "left = right". The last of an asof join may be an inequality.' })
        .optional(),
      how: z.enum(JOIN_KINDS).meta({ description: 'inner by default.' }).optional(),
      suffix: z.string().min(1).meta({ description: 'Added to a right column whose name is taken.' }).optional(),
    }),
    step('window', 'Adds columns computed over each group, and keeps the rows and their order.', {
      columns: formulas,
      by: names.optional(),
      orderBy: orderings.optional(),
    }),
    step('fillGaps', 'Adds a row for each missing bucket, from `start` up to but not including `end`.', {
      column: z.string(),
      every: setting,
      by: names.optional(),
      start: setting.optional(),
      end: setting.optional(),
      zone: z.string().optional(),
      fill: z.record(z.string(), value).meta({ description: 'Values for the added rows; null otherwise.' }).optional(),
    }),
    step('unpivot', 'Turns columns into rows, each with the name of a column and its value.', {
      columns: names.meta({ description: 'The columns to stack. By default, all that "keep" leaves.' }).optional(),
      keep: names.meta({ description: 'The columns to repeat. By default, all that "columns" leaves.' }).optional(),
      name: z.string().min(1).meta({ description: 'The new column of names. "name" by default.' }).optional(),
      value: z.string().min(1).meta({ description: 'The new column of values. "value" by default.' }).optional(),
    }),
  ])
  .meta({ id: 'Step', description: 'One operation on the table so far.' });

export type StepJson = z.input<typeof stepSchema>;

export const planSchema: z.ZodType<unknown, Plan> = z
  .strictObject({
    from: source,
    steps: z.array(stepSchema).optional(),
    params: paramsSchema.optional(),
    functions: functionsSchema.optional(),
  })
  .meta({
    id: 'Plan',
    description: 'A source, and the steps to apply to it in order.',
    example: {
      from: 'orders',
      steps: [
        { op: 'filter', where: 'price >= minPrice' },
        { op: 'agg', by: ['region'], columns: { revenue: 'sum(price * qty)' } },
      ],
      params: { minPrice: 100 },
    },
  });
