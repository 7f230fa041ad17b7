import { z } from 'zod';
import { BodkinError } from '../../errors.ts';
import type { DataType } from '../../types/data-type.ts';
import { parseType } from '../../types/parse-type.ts';

export const DATE_ORDERS = ['dmy', 'mdy', 'ymd'] as const;
export type DateOrder = (typeof DATE_ORDERS)[number];
export type DecimalMark = '.' | ',';

/** What a caller may say about a text file. Each option replaces what the file would otherwise have to show. */
export interface TextOptions {
  readonly types?: ReadonlyMap<string, DataType>;
  readonly dateOrder?: DateOrder;
  readonly decimal?: DecimalMark;
  /** One ASCII character. */
  readonly separator?: string;
  /** The line that holds the column names, from 1; or 0 if none does. */
  readonly headerRow?: number;
  /** The first and last lines on which a row of data may start. */
  readonly firstRow?: number;
  readonly lastRow?: number;
  readonly shortRows?: 'refuse' | 'pad';
  readonly repeatedHeader?: 'skip' | 'keep';
  /** A sheet's name, or its position from 1. */
  readonly sheet?: string;
  /** A label that `TextDecoder` knows. */
  readonly encoding?: string;
}

const NAMED_MARKS = new Map([
  ['comma', ','],
  ['point', '.'],
  ['semicolon', ';'],
  ['tab', '\t'],
  ['\\t', '\t'],
  ['pipe', '|'],
  ['space', ' '],
]);

const mark = z.string().transform((text) => NAMED_MARKS.get(text.toLowerCase()) ?? text);
const lineNumber = z
  .string()
  .regex(/^\d{1,15}$/, 'Expected a line number')
  .transform(Number);

/** Turns the options of a query string into `TextOptions`. */
export const textOptionsSchema = z.object({
  types: z
    .string()
    .transform(readTypes)
    .optional()
    .describe('Types for some columns, as `zip:string,price:decimal(9,2)` or as a JSON object.'),
  dateOrder: z
    .string()
    .toLowerCase()
    .pipe(z.enum(DATE_ORDERS))
    .optional()
    .describe('How to read dates such as 01/02/2024: `dmy`, `mdy` or `ymd`.'),
  decimal: mark
    .pipe(z.enum(['.', ',']))
    .optional()
    .describe('The decimal mark: `point` or `comma`.'),
  separator: mark
    .refine((text) => /^[^"\r\n\u0080-\uffff]$/.test(text), 'Expected one ASCII character, or a name such as tab')
    .optional()
    .describe('What separates cells: `comma`, `semicolon`, `tab`, `pipe`, `space` or any one ASCII character.'),
  headerRow: lineNumber.optional().describe('The line that holds the column names, from 1. With 0, none does.'),
  firstRow: lineNumber.optional().describe('The first line of data, to pass over a row of units.'),
  lastRow: lineNumber.optional().describe('The last line of data, to leave out totals and footnotes.'),
  shortRows: z
    .enum(['refuse', 'pad'])
    .optional()
    .describe('With `pad`, a CSV row that has too few cells ends in nulls.'),
  repeatedHeader: z
    .enum(['skip', 'keep'])
    .optional()
    .describe('Whether a row that repeats the column names is left out, or is data.'),
  sheet: z.string().optional().describe('The sheet of a workbook: its name, or its position from 1.'),
  encoding: z.string().optional().describe('The encoding of the text, such as `windows-1250` or `shift_jis`.'),
}) satisfies z.ZodType<TextOptions>;

function readTypes(text: string, context: z.RefinementCtx): Map<string, DataType> {
  try {
    const pairs = text.trimStart().startsWith('{') ? Object.entries(JSON.parse(text)) : namedTypes(text);
    return new Map(pairs.map(([name, type]) => [name, parseType(String(type))]));
  } catch (error) {
    if (!(error instanceof BodkinError || error instanceof SyntaxError)) throw error;
    context.addIssue({ code: 'custom', message: error.message });
    return z.NEVER;
  }
}

/** Splits `name:type,name:type`. A name ends at its first colon, and a type at the first comma outside brackets. */
function namedTypes(text: string): [string, string][] {
  const pairs: [string, string][] = [];
  for (let start = 0; start < text.length; ) {
    const colon = text.indexOf(':', start);
    if (colon < 0) throw new SyntaxError(`Expected name:type, not "${text.slice(start)}".`);
    let end = colon;
    for (let depth = 0; end < text.length && (depth > 0 || text[end] !== ','); end++) {
      if ('(<'.includes(text[end])) depth++;
      if (')>'.includes(text[end])) depth--;
    }
    pairs.push([text.slice(start, colon).trim(), text.slice(colon + 1, end).trim()]);
    start = end + 1;
  }
  return pairs;
}
