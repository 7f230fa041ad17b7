import { type Matcher, RE2JS } from 're2js';
import { BodkinError } from '../../errors.ts';
import { Recent } from '../../kernels/recent.ts';
import { hasPrefix } from '../../lowering/compare.ts';
import type { Emitter, Lowered } from '../../lowering/lowered.ts';
import { type Call, type Expr, type Literal, literal } from '../../plan/expression.ts';
import { BOOL, type DataType, INT64, STRING, type Value } from '../../types/data-type.ts';
import { quoted } from '../../types/quoted.ts';
import type { FunctionFamily, Parameter, ScalarOverload } from '../definition.ts';
import { constantOf } from '../signatures.ts';
import { sqlLike } from '../sql/text.ts';
import { automatonOf, FOLLOW_AUTOMATON } from './automaton.ts';
import { EXTRACT, REPLACE_MATCHES } from './backtracking.ts';
import { checkTextLength } from './limit.ts';
import { MARKED_GROUPS, stepsOf } from './regex-steps.ts';
import { HAS_PIECES, LIKE } from './search.ts';

/** Matching takes time in proportion to the text times the pattern, so the pattern is bounded. */
const LONGEST_PATTERN = 10_000;
const LARGEST_PROGRAM = 20_000;

/** Patterns that come from a column are compiled once each, unless there are more than this. */
const PATTERNS_KEPT = 64;

function tooLarge(pattern: string): BodkinError {
  const limit = `It may have ${LONGEST_PATTERN} characters, and ${LARGEST_PROGRAM} steps with its repeats written out.`;
  return new BodkinError('limit_exceeded', `The pattern ${quoted(pattern)} is too large. ${limit}`);
}

const TEXT_AND_PATTERN: readonly Parameter[] = ['text', 'pattern'].map((name) => ({ name, type: STRING }));

function bounded(pattern: string): string {
  if (pattern.length > LONGEST_PATTERN) throw tooLarge(pattern);
  return pattern;
}

/** A function of some text, a regular expression and further arguments. A constant one is checked before any row is read. */
function matching(
  rest: readonly Parameter[],
  returns: DataType,
  run: (text: string, regex: RE2JS, last: never) => Value,
): ScalarOverload {
  return {
    kind: 'scalar',
    params: [...TEXT_AND_PATTERN, ...rest],
    returns: (args) => {
      compileRegex(constantOf<string>(args[1]) ?? '');
      return returns;
    },
    prepare: ({ args }) => {
      const written = constantOf<string>(args[1]);
      const constant = written === undefined ? undefined : compileRegex(written);
      const kept = new Recent<string, RE2JS>(PATTERNS_KEPT);
      return (text: string, pattern: string, last: never) =>
        run(text, constant ?? kept.get(pattern, () => compileRegex(pattern)), last);
    },
  };
}

const MOST_PIECES = 16;

function emitLike(emitter: Emitter, { args: [text, pattern] }: Call): Lowered {
  const written = constantOf<string>(pattern) ?? '';
  const pieces = written.split('%');
  if (/[_\\]/.test(written) || pieces.length < 2 || pieces.length > MOST_PIECES || written.length > LONGEST_PATTERN) {
    return emitter.callRoutine(LIKE, [text, pattern, literal(INT64, BigInt(LONGEST_PATTERN))]);
  }
  const inRange = pieces.length === 2 && pieces[1] === '' ? hasPrefix(emitter, text, pieces[0]) : undefined;
  return inRange ?? emitter.callRoutine(HAS_PIECES, [text, ...pieces.map((piece) => literal(STRING, piece))]);
}

const LIKE_PATTERN: ScalarOverload = {
  kind: 'scalar',
  params: TEXT_AND_PATTERN,
  returns: (args) => {
    bounded(constantOf<string>(args[1]) ?? '');
    return BOOL;
  },
  neverFails: false,
  emit: emitLike,
  prepare: () => (_: string, pattern: string) => {
    throw tooLarge(pattern);
  },
};

function compileRegex(pattern: string): RE2JS {
  let regex: RE2JS;
  bounded(pattern);
  try {
    regex = RE2JS.compile(pattern);
  } catch (error) {
    const cause = (error as Error).message.replace('error parsing regexp: ', '').slice(0, 200);
    const advice = 'The syntax is RE2, which has no lookaround or backreferences.';
    throw new BodkinError('invalid_value', `${quoted(pattern)} is not a regular expression: ${cause}. ${advice}`);
  }
  if (regex.programSize() > LARGEST_PROGRAM) throw tooLarge(pattern);
  return regex;
}

/** A pattern that was folded into a constant may be in a branch that no row takes, so its error waits for a row. */
function compileIfValid(pattern: string): RE2JS | undefined {
  try {
    return compileRegex(pattern);
  } catch {
    return undefined;
  }
}

/** Fewer rows do not repay working out a table. */
const AUTOMATON_FROM_ROWS = 512;
const AUTOMATA = new Recent<string, { readonly table?: Uint8Array }>(PATTERNS_KEPT);

function emitMatches(emitter: Emitter, { args }: Call): Lowered | undefined {
  const pattern = constantOf<string>(args[1]);
  if (pattern === undefined || emitter.rows < AUTOMATON_FROM_ROWS) return undefined;
  const { table } = AUTOMATA.get(pattern, () => {
    const regex = compileIfValid(pattern);
    return { table: regex && automatonOf(regex) };
  });
  return table && emitter.callRoutine(FOLLOW_AUTOMATON, [...args, literal({ kind: 'binary' }, table)]);
}

function checkedGroup(regex: RE2JS, group: number): number {
  if (group >= 0 && group <= regex.groupCount()) return group;
  throw new BodkinError('invalid_value', `The pattern ${quoted(regex.pattern())} has no group ${group}.`);
}

function extract(text: string, regex: RE2JS, group: bigint = 0n): string | null {
  const wanted = checkedGroup(regex, Number(group));
  const matcher = regex.matcher(text);
  return matcher.find() ? matcher.group(wanted) : null;
}

/** The pieces of a replacement: text to copy, and between each two of those a group to fill in. */
function readReplacement(replacement: string): (string | number)[] {
  const pieces: (string | number)[] = [''];
  for (const [n, piece] of replacement.split(/(\$[\d$]|\\[\d\\])/).entries()) {
    if (n % 2 === 0) pieces[pieces.length - 1] += piece;
    else if (piece[0] === piece[1]) pieces[pieces.length - 1] += piece[0];
    else pieces.push(Number(piece[1]), '');
  }
  return pieces;
}

const STEPS = new Recent<string, { readonly steps?: Uint8Array; readonly groups: number }>(PATTERNS_KEPT);

/** The steps of a constant pattern, if they mark all these groups. */
function stepsFor(pattern: Expr, wanted: readonly number[]): Literal | undefined {
  const written = constantOf<string>(pattern);
  if (written === undefined) return undefined;
  const { steps, groups } = STEPS.get(written, () => {
    const regex = compileIfValid(written);
    return regex ? { steps: stepsOf(regex), groups: Math.min(MARKED_GROUPS, regex.groupCount() + 1) } : { groups: 0 };
  });
  return steps && wanted.every((group) => group >= 0 && group < groups)
    ? literal({ kind: 'binary' }, steps)
    : undefined;
}

function emitExtract(
  emitter: Emitter,
  { args: [text, pattern, group = literal(INT64, 0n)] }: Call,
): Lowered | undefined {
  const steps = stepsFor(pattern, [Number(constantOf<bigint>(group) ?? -1)]);
  return steps && emitter.callRoutine(EXTRACT, [text, pattern, group, steps]);
}

function emitReplace(emitter: Emitter, { args }: Call): Lowered | undefined {
  const replacement = constantOf<string>(args[2]);
  if (replacement === undefined) return undefined;
  const pieces = readReplacement(replacement);
  const steps =
    pieces.length <= 2 * MOST_PIECES &&
    stepsFor(
      args[1],
      pieces.filter((piece) => typeof piece === 'number'),
    );
  if (!steps) return undefined;
  const constants = pieces.map((piece) =>
    typeof piece === 'string' ? literal(STRING, piece) : literal(INT64, BigInt(piece)),
  );
  return emitter.callRoutine(REPLACE_MATCHES, [...args, steps, ...constants]);
}

function replaceMatches(text: string, regex: RE2JS, replacement: string): string {
  const pieces = readReplacement(replacement);
  for (const piece of pieces) if (typeof piece === 'number') checkedGroup(regex, piece);
  const matcher: Matcher = regex.matcher(text);
  let result = '';
  let copied = -1;
  while (matcher.find()) {
    // As in RE2, an empty match right after another does not count.
    if (matcher.end() === copied) continue;
    result += text.slice(Math.max(copied, 0), matcher.start());
    for (const piece of pieces) {
      result += typeof piece === 'string' ? piece : (matcher.group(piece) ?? '');
      checkTextLength(result.length);
    }
    copied = matcher.end();
  }
  return result + text.slice(Math.max(copied, 0));
}

export const PATTERNS: FunctionFamily = {
  title: 'Patterns',
  functions: [
    {
      name: 'like',
      description:
        'Whether the whole text fits a pattern in which `%` is any text and `_` any one character. ' +
        'A backslash makes the next character stand for itself.',
      example: { formula: "like('EU-west', 'EU-%')", result: true },
      sql: sqlLike,
      overloads: [LIKE_PATTERN],
    },
    {
      name: 'ilike',
      description: 'As `like`, ignoring case.',
      example: { formula: "ilike('Köln', 'K_LN')", result: true },
      overloads: [
        {
          kind: 'rewrite',
          params: TEXT_AND_PATTERN,
          returns: BOOL,
          rewrite: (args, rewriter) => rewriter.call('like', ...args.map((arg) => rewriter.call('foldCase', arg))),
        },
      ],
    },
    {
      name: 'matches',
      description:
        'Whether the whole text fits a regular expression. The syntax is RE2, which matches in linear time; ' +
        '`(?i)` ignores case.',
      example: { formula: "matches('AB-123', '[A-Z]+-[0-9]+')", result: true },
      overloads: [
        { ...matching([], BOOL, (text, regex) => regex.testExact(text)), neverFails: false, emit: emitMatches },
      ],
    },
    {
      name: 'regexExtract',
      description:
        'The first match of a regular expression, or one of its groups, counted from 1; null without a match.',
      example: { formula: "regexExtract('order 17 of 40', 'of ([0-9]+)', 1)", result: '40' },
      overloads: [
        { ...matching([{ name: 'group', type: INT64, optional: true }], STRING, extract), emit: emitExtract },
      ],
    },
    {
      name: 'regexReplace',
      description:
        'The text with every match of a regular expression replaced. In the replacement, `$1` to `$9` (or `\\1`) are ' +
        'its groups, `$0` is the match, and `$$` is a dollar sign.',
      example: { formula: "regexReplace('Lovelace, Ada', '(.*), (.*)', '$2 $1')", result: 'Ada Lovelace' },
      overloads: [{ ...matching([{ name: 'replacement', type: STRING }], STRING, replaceMatches), emit: emitReplace }],
    },
  ],
};
