import { BOOL, type DataType, INT64, STRING } from '../types/data-type.ts';
import { countCodePoints, offsetOf, sliceCodePoints } from './code-points.ts';
import type { FunctionFamily, Parameter, RowFunction, ScalarOverload } from './definition.ts';
import { LIST_CONTAINS } from './lists.ts';
import { sqlFunction } from './sql/form.ts';
import { sqlCharAt, sqlConcat, sqlIndexOf, sqlReplace, sqlSubstring, sqlTrim } from './sql/text.ts';
import { checkTextLength } from './text-limit.ts';

const text = (name: string): Parameter => ({ name, type: STRING });
const integer = (name: string): Parameter => ({ name, type: INT64 });
const optional = (param: Parameter): Parameter => ({ ...param, optional: true });

/** A function of some text and further arguments, which may refuse to grow it. */
function growing(rest: readonly Parameter[], returns: DataType, run: RowFunction): ScalarOverload {
  return { kind: 'scalar', params: [text('text'), ...rest], returns, prepare: () => run };
}

/** A function of some text and further arguments, which has an answer for all of them. */
function total(rest: readonly Parameter[], returns: DataType, run: RowFunction): ScalarOverload {
  return { ...growing(rest, returns, run), neverFails: true };
}

function indexOf(whole: string, part: string, from: bigint = 0n): bigint {
  const unit = whole.indexOf(part, offsetOf(whole, Number(from)));
  return BigInt(unit < 0 ? -1 : countCodePoints(whole.slice(0, unit)));
}

function trim(whole: string, characters?: string): string {
  if (characters === undefined) return whole.trim();
  const unwanted = new Set(characters);
  const points = [...whole];
  const isKept = (point: string): boolean => !unwanted.has(point);
  return points.slice(points.findIndex(isKept), points.findLastIndex(isKept) + 1).join('');
}

function replace(whole: string, part: string, replacement: string): string {
  if (part === '') return whole;
  const pieces = whole.split(part);
  if (replacement.length > part.length) {
    checkTextLength(whole.length + (pieces.length - 1) * (replacement.length - part.length));
  }
  return pieces.join(replacement);
}

function concat(...parts: (string | null)[]): string {
  checkTextLength(parts.reduce((length, part) => length + (part?.length ?? 0), 0));
  return parts.join('');
}

function padding(whole: string, length: bigint, fill = ' '): string {
  const missing = Number(length) - countCodePoints(whole);
  if (missing <= 0 || fill === '') return '';
  checkTextLength(Number(length));
  return sliceCodePoints(fill.repeat(Math.ceil(missing / countCodePoints(fill))), 0, missing);
}

const PAD_PARAMS: readonly Parameter[] = [integer('length'), optional(text('fill'))];

export const TEXT: FunctionFamily = {
  title: 'Text',
  functions: [
    {
      name: 'length',
      description: 'The number of code points in the text.',
      example: { formula: "length('a😀b')", result: 3 },
      sql: sqlFunction('length'),
      overloads: [total([], INT64, (whole: string) => BigInt(countCodePoints(whole)))],
    },
    {
      name: 'isEmpty',
      description: 'Whether the text has no characters. Null is not empty text, and gives null.',
      example: { formula: "isEmpty('')", result: true },
      sql: ([whole]) => `(${whole} = '')`,
      overloads: [total([], BOOL, (whole: string) => whole === '')],
    },
    {
      name: 'toUpperCase',
      aliases: ['upper'],
      description: "The text in capitals, by Unicode's rules and no locale's.",
      example: { formula: "upper('Köln')", result: 'KÖLN' },
      overloads: [total([], STRING, (whole: string) => whole.toUpperCase())],
    },
    {
      name: 'toLowerCase',
      aliases: ['lower'],
      description: "The text in small letters, by Unicode's rules and no locale's.",
      example: { formula: "lower('ÉCOLE')", result: 'école' },
      overloads: [total([], STRING, (whole: string) => whole.toLowerCase())],
    },
    {
      name: 'trim',
      description: 'The text without white space at either end, or without any of `characters`.',
      example: { formula: "trim('  a b ')", result: 'a b' },
      sql: sqlTrim,
      overloads: [total([optional(text('characters'))], STRING, trim)],
    },
    {
      name: 'substring',
      description: 'The text from position `from`, counted from 0, up to but not including `to` or else to its end.',
      example: { formula: "substring('report', 2, 5)", result: 'por' },
      sql: sqlSubstring,
      overloads: [
        total([integer('from'), optional(integer('to'))], STRING, (whole: string, from: bigint, to?: bigint) =>
          sliceCodePoints(whole, Number(from), Number(to ?? whole.length)),
        ),
      ],
    },
    {
      name: 'charAt',
      description: 'The character at a position, counted from 0; null outside the text.',
      example: { formula: "charAt('abc', 1)", result: 'b' },
      sql: sqlCharAt,
      overloads: [
        total(
          [integer('position')],
          STRING,
          (whole: string, at: bigint) => sliceCodePoints(whole, Number(at), Number(at) + 1) || null,
        ),
      ],
    },
    {
      name: 'indexOf',
      description: 'The first position of `part`, counted from 0, at or after `from`; -1 if there is none.',
      example: { formula: "indexOf('banana', 'na')", result: 2 },
      sql: sqlIndexOf,
      overloads: [total([text('part'), optional(integer('from'))], INT64, indexOf)],
    },
    {
      name: 'contains',
      description: 'Whether the text holds `part`, or the list holds `value`.',
      example: { formula: "contains('EU-west', 'west')", result: true },
      sql: ([whole, part]) => `(strpos(${whole}, ${part}) > 0)`,
      overloads: [total([text('part')], BOOL, (whole: string, part: string) => whole.includes(part)), LIST_CONTAINS],
    },
    {
      name: 'startsWith',
      description: 'Whether the text begins with `part`.',
      example: { formula: "startsWith('EU-west', 'EU')", result: true },
      sql: sqlFunction('starts_with'),
      overloads: [total([text('part')], BOOL, (whole: string, part: string) => whole.startsWith(part))],
    },
    {
      name: 'endsWith',
      description: 'Whether the text ends with `part`.',
      example: { formula: "endsWith('sales.csv', '.csv')", result: true },
      sql: ([whole, part]) => `starts_with(reverse(${whole}), reverse(${part}))`,
      overloads: [total([text('part')], BOOL, (whole: string, part: string) => whole.endsWith(part))],
    },
    {
      name: 'replace',
      description: 'The text with every `part` replaced. Neither argument is a pattern.',
      example: { formula: "replace('a.b.c', '.', '/')", result: 'a/b/c' },
      sql: sqlReplace,
      overloads: [growing([text('part'), text('replacement')], STRING, replace)],
    },
    {
      name: 'split',
      description: 'The pieces between separators. An empty separator gives each character.',
      example: { formula: "split('a/b//c', '/')", result: ['a', 'b', '', 'c'] },
      overloads: [
        total([text('separator')], { kind: 'list', item: STRING }, (whole: string, separator: string) =>
          separator === '' ? [...whole] : whole.split(separator),
        ),
      ],
    },
    {
      name: 'concat',
      description: 'Its arguments as text, one after another. Unlike `+`, it skips nulls.',
      example: { formula: "concat('Q', 1, null, '!')", result: 'Q1!' },
      sql: sqlConcat,
      overloads: [
        {
          kind: 'scalar',
          params: [{ name: 'value', type: 'any', repeats: true }],
          unify: (args) => args.map(() => STRING),
          returns: STRING,
          takesNulls: true,
          prepare: () => concat,
        },
      ],
    },
    {
      name: 'padStart',
      description: 'The text with `fill`, or spaces, before it to make `length` characters. Longer text stays whole.',
      example: { formula: "padStart('42', 5, '0')", result: '00042' },
      overloads: [
        growing(
          PAD_PARAMS,
          STRING,
          (whole: string, length: bigint, fill?: string) => padding(whole, length, fill) + whole,
        ),
      ],
    },
    {
      name: 'padEnd',
      description: 'The text with `fill`, or spaces, after it to make `length` characters. Longer text stays whole.',
      example: { formula: "padEnd('ab', 4, '.')", result: 'ab..' },
      overloads: [
        growing(
          PAD_PARAMS,
          STRING,
          (whole: string, length: bigint, fill?: string) => whole + padding(whole, length, fill),
        ),
      ],
    },
  ],
};
