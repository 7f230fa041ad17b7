import type { ValueRoutine } from '../../kernels/value-routine.ts';
import { choose } from '../../lowering/choice.ts';
import { hasPrefix } from '../../lowering/compare.ts';
import type { Emitter, Lowered } from '../../lowering/lowered.ts';
import { type Expr, literal } from '../../plan/expression.ts';
import { BOOL, type DataType, INT64, STRING } from '../../types/data-type.ts';
import type { FunctionFamily, Parameter, ScalarOverload } from '../definition.ts';
import { SPLIT } from '../list-routines.ts';
import { LIST_CONTAINS } from '../lists.ts';
import { constantOf } from '../signatures.ts';
import { sqlFunction } from '../sql/form.ts';
import { sqlCharAt, sqlConcat, sqlIndexOf, sqlReplace, sqlSubstring, sqlTrim } from '../sql/text.ts';
import { CHAR_AT, JOIN, LOWER, PAD_END, PAD_START, REPLACE, SUBSTRING, TRIM, UPPER } from './making.ts';
import { CONTAINS, ENDS_WITH, INDEX_OF, LENGTH, STARTS_WITH } from './search.ts';

const text = (name: string): Parameter => ({ name, type: STRING });
const integer = (name: string): Parameter => ({ name, type: INT64 });
const optional = (param: Parameter): Parameter => ({ ...param, optional: true });

const EMPTY = literal(STRING, '');
const SPACE = literal(STRING, ' ');
const WHITE_SPACE = literal(
  STRING,
  ' \t\n\v\f\r\u00a0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u2028\u2029\u202f\u205f\u3000\ufeff',
);

/** A function of some text and further arguments, which has an answer for all. `last` stands in for one left out. */
function total(rest: readonly Parameter[], returns: DataType, routine: ValueRoutine, last?: Expr): ScalarOverload {
  return {
    kind: 'scalar',
    params: [text('text'), ...rest],
    returns,
    neverFails: true,
    emit: (emitter, { args }) =>
      emitter.callRoutine(routine, last && args.length <= rest.length ? [...args, last] : args),
  };
}

/** The same, for a function that may refuse to grow its text. */
function growing(rest: readonly Parameter[], routine: ValueRoutine, last?: Expr): ScalarOverload {
  return { ...total(rest, STRING, routine, last), neverFails: false };
}

function changingCase(ofAscii: ValueRoutine, ofAny: (whole: string) => string): ScalarOverload {
  return { ...total([], STRING, ofAscii), prepare: () => ofAny };
}

const isOneCharacter = (whole: string): boolean => [...whole].length === 1;

/** Where capitals mislead: the dotless i shares one with i, and the others' have several characters. */
const ODD_FOLDS: Readonly<Record<string, string>> = {
  ı: 'ı',
  '\u1fd3': '\u0390',
  '\u1fe3': '\u03b0',
  '\ufb05': '\ufb06',
};

/** Unicode's simple case folding, by way of capitals. */
export function foldCase(whole: string): string {
  return whole.replace(/\p{Changes_When_Casemapped}/gu, (character) => {
    const capital = character.toUpperCase();
    const small = (isOneCharacter(capital) ? capital : character).toLowerCase();
    return ODD_FOLDS[character] ?? (isOneCharacter(small) ? small : character);
  });
}

/** The whole word is put in small letters, since a sigma's form depends on what is before it. */
function capitalized(word: string): string {
  const [first] = word;
  const capital = first.toUpperCase();
  return (isOneCharacter(capital) ? capital : first) + word.toLowerCase().slice(first.toLowerCase().length);
}

function emitStartsWith(emitter: Emitter, args: readonly Expr[]): Lowered {
  const prefix = constantOf<string>(args[1]);
  return (prefix !== undefined && hasPrefix(emitter, args[0], prefix)) || emitter.callRoutine(STARTS_WITH, args);
}

function emptyIfNull(emitter: Emitter, part: Expr): Expr | Lowered {
  const value = emitter.lower(part);
  return value.valid.length === 0 ? part : { ...choose(emitter, value.valid, value, emitter.lower(EMPTY)), valid: [] };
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
      overloads: [total([], INT64, LENGTH)],
    },
    {
      name: 'isEmpty',
      description: 'Whether the text has no characters. Null is not empty text, and gives null.',
      example: { formula: "isEmpty('')", result: true },
      overloads: [
        {
          kind: 'rewrite',
          params: [text('text')],
          returns: BOOL,
          rewrite: ([whole], rewriter) => rewriter.call('equal', whole, EMPTY),
        },
      ],
    },
    {
      name: 'toUpperCase',
      aliases: ['upper'],
      description: "The text in capitals, by Unicode's rules and no locale's.",
      example: { formula: "upper('Köln')", result: 'KÖLN' },
      overloads: [changingCase(UPPER, (whole) => whole.toUpperCase())],
    },
    {
      name: 'toLowerCase',
      aliases: ['lower'],
      description: "The text in small letters, by Unicode's rules and no locale's.",
      example: { formula: "lower('ÉCOLE')", result: 'école' },
      overloads: [changingCase(LOWER, (whole) => whole.toLowerCase())],
    },
    {
      name: 'initcap',
      description:
        'The text with each word in small letters, but for its first. A word is a run of letters and digits.',
      example: { formula: "initcap('SAINT-étienne 2nd')", result: 'Saint-Étienne 2nd' },
      overloads: [
        {
          kind: 'scalar',
          params: [text('text')],
          returns: STRING,
          neverFails: true,
          prepare: () => (whole: string) => whole.replace(/[\p{L}\p{M}\p{Nd}]+/gu, capitalized),
        },
      ],
    },
    {
      name: 'foldCase',
      description: 'The text in a form that is the same whatever its case, for comparing. It keeps its length.',
      example: { formula: "foldCase('ΟΔΟΣ') == foldCase('οδος')", result: true },
      overloads: [changingCase(LOWER, foldCase)],
    },
    {
      name: 'trim',
      description: 'The text without white space at either end, or without any of `characters`.',
      example: { formula: "trim('  a b ')", result: 'a b' },
      sql: sqlTrim,
      overloads: [total([optional(text('characters'))], STRING, TRIM, WHITE_SPACE)],
    },
    {
      name: 'substring',
      description: 'The text from position `from`, counted from 0, up to but not including `to` or else to its end.',
      example: { formula: "substring('report', 2, 5)", result: 'por' },
      sql: sqlSubstring,
      overloads: [total([integer('from'), optional(integer('to'))], STRING, SUBSTRING)],
    },
    {
      name: 'charAt',
      description: 'The character at a position, counted from 0; null outside the text.',
      example: { formula: "charAt('abc', 1)", result: 'b' },
      sql: sqlCharAt,
      overloads: [total([integer('position')], STRING, CHAR_AT)],
    },
    {
      name: 'indexOf',
      description: 'The first position of `part`, counted from 0, at or after `from`; -1 if there is none.',
      example: { formula: "indexOf('banana', 'na')", result: 2 },
      sql: sqlIndexOf,
      overloads: [total([text('part'), optional(integer('from'))], INT64, INDEX_OF, literal(INT64, 0n))],
    },
    {
      name: 'contains',
      description: 'Whether the text holds `part`, or the list holds `value`.',
      example: { formula: "contains('EU-west', 'west')", result: true },
      sql: ([whole, part]) => `(strpos(${whole}, ${part}) > 0)`,
      overloads: [total([text('part')], BOOL, CONTAINS), LIST_CONTAINS],
    },
    {
      name: 'startsWith',
      description: 'Whether the text begins with `part`.',
      example: { formula: "startsWith('EU-west', 'EU')", result: true },
      sql: sqlFunction('starts_with'),
      overloads: [
        { ...total([text('part')], BOOL, STARTS_WITH), emit: (emitter, { args }) => emitStartsWith(emitter, args) },
      ],
    },
    {
      name: 'endsWith',
      description: 'Whether the text ends with `part`.',
      example: { formula: "endsWith('sales.csv', '.csv')", result: true },
      sql: ([whole, part]) => `starts_with(reverse(${whole}), reverse(${part}))`,
      overloads: [total([text('part')], BOOL, ENDS_WITH)],
    },
    {
      name: 'replace',
      description: 'The text with every `part` replaced. Neither argument is a pattern.',
      example: { formula: "replace('a.b.c', '.', '/')", result: 'a/b/c' },
      sql: sqlReplace,
      overloads: [growing([text('part'), text('replacement')], REPLACE)],
    },
    {
      name: 'split',
      description: 'The pieces between separators. An empty separator gives each character.',
      example: { formula: "split('a/b//c', '/')", result: ['a', 'b', '', 'c'] },
      overloads: [total([text('separator')], { kind: 'list', item: STRING }, SPLIT)],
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
          neverFails: false,
          emit: (emitter, { args }) =>
            emitter.callRoutine(
              JOIN,
              args.map((part) => emptyIfNull(emitter, part)),
            ),
        },
      ],
    },
    {
      name: 'padStart',
      description: 'The text with `fill`, or spaces, before it to make `length` characters. Longer text stays whole.',
      example: { formula: "padStart('42', 5, '0')", result: '00042' },
      overloads: [growing(PAD_PARAMS, PAD_START, SPACE)],
    },
    {
      name: 'padEnd',
      description: 'The text with `fill`, or spaces, after it to make `length` characters. Longer text stays whole.',
      example: { formula: "padEnd('ab', 4, '.')", result: 'ab..' },
      overloads: [growing(PAD_PARAMS, PAD_END, SPACE)],
    },
  ],
};
