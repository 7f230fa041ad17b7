import { BodkinError, type Place } from '../../../errors.ts';
import type { Rewriter } from '../../../functions/definition.ts';
import type { Expr } from '../../../plan/expression.ts';
import type { Rewrite } from '../../query.ts';
import { refusal } from '../syntax.ts';
import { call, constant, literalOf, rewritten, type Term } from '../term.ts';
import { asText } from './casts.ts';
import { type Entry, renamed, taking, textOf, typed } from './definition.ts';

const [ZERO, ONE, EMPTY] = [0, 1, ''].map(literalOf);

/** A rewrite passes its arguments on the stack. */
const MOST_JOINED = 10_000;

export function concatenated(left: Term, right: Term, place: Place): Term {
  const rewrite: Rewrite = (args, rewriter) => {
    if (args.some(({ type }) => type.kind === 'list' || type.kind === 'binary')) throw refusal('|| on lists or bytes');
    return rewriter.call('add', ...args.map((arg) => asText(arg, rewriter)));
  };
  return rewritten('||', rewrite, [left, right], place, '||');
}

/**
 * `~~` is LIKE and `~` a search by regular expression. A `!` before either negates it, and a `*` after ignores case.
 */
export function searched(symbol: string, text: Term, pattern: Term, place: Place): Term {
  const anyCase = symbol.endsWith('*');
  const test = symbol.includes('~~')
    ? call(anyCase ? 'ilike' : 'like', [text, pattern], place)
    : call('matches', [text, between(`(?s${anyCase ? 'i' : ''}).*(?:`, pattern, ').*')], place);
  return symbol.startsWith('!') ? call('not', [test]) : test;
}

function between(before: string, text: Term, after: string): Term {
  if (text.kind !== 'constant' || typeof text.value.value !== 'string') {
    return call('add', [call('add', [constant(before), text]), constant(after)], text.place);
  }
  return constant({ ...text.value, value: before + text.value.value + after }, text.place);
}

function atLeastZero(count: Expr, { call }: Rewriter): Expr {
  return call('ifElse', call('less', count, ZERO), ZERO, count);
}

const substring: Rewrite = ([text, start, length], rewriter) => {
  const { call } = rewriter;
  if (start.type.kind === 'string') throw refusal('substring with a pattern', {}, 'Use regexExtract.');
  const from = call('subtract', start, ONE);
  if (!length) return call('substring', text, atLeastZero(from, rewriter));
  const isValid = call(
    'ensure',
    call('greaterOrEqual', length, ZERO),
    literalOf('A substring cannot have a negative length.'),
  );
  const to = call('ifElse', isValid, call('add', from, length), literalOf(null));
  return call('substring', text, atLeastZero(from, rewriter), atLeastZero(to, rewriter));
};

/** Where `left` or `right` cuts: `count` characters from one end, or from the other if it is negative. */
function cut(text: Expr, count: Expr, fromEnd: Expr, rewriter: Rewriter): Expr {
  const { call } = rewriter;
  return call('ifElse', fromEnd, atLeastZero(call('add', call('length', text), count), rewriter), count);
}

function padding(entry: string): Rewrite {
  return (args, rewriter) =>
    rewriter.call('substring', rewriter.call(entry, ...args), ZERO, atLeastZero(args[1], rewriter));
}

function trimming(name: string, pattern: (set: string) => string): Entry {
  return taking(name, [1, 2], ([text, characters], place) => {
    const points = Array.from(
      characters ? textOf(characters, 'A set of characters') : ' ',
      (each) => `\\x{${each.codePointAt(0)?.toString(16)}}`,
    );
    return points.length === 0
      ? text
      : call('regexReplace', [text, constant(pattern(`[${points.join('')}]+`)), constant('')], place);
  });
}

const splitPart: Rewrite = ([text, separator, n], { call }) => {
  const parts = call('split', text, separator);
  const index = call('ifElse', call('less', n, ZERO), call('add', call('size', parts), n), call('subtract', n, ONE));
  const whole = call('ifElse', call('equal', call('abs', n), ONE), text, EMPTY);
  const part = call(
    'ifElse',
    call('equal', separator, EMPTY),
    whole,
    call('coalesce', call('at', parts, index), EMPTY),
  );
  const isValid = call('ensure', call('notEqual', n, ZERO), literalOf('The parts of split_part count from 1.'));
  return call('ifElse', call('and', isValid, call('not', call('isNull', parts))), part, literalOf(null));
};

const concatAll: Rewrite = (values, rewriter) =>
  rewriter.call('concat', ...values.map((value) => asText(value, rewriter)));

const concatWith: Rewrite = (args, rewriter) => {
  const { call } = rewriter;
  const [separator, ...values] = args.map((arg) => asText(arg, rewriter));
  const each = values.map((value) => call('add', separator, value));
  return call('substring', call('concat', ...each), call('length', separator));
};

function regexpReplace([text, pattern, replacement, flagged]: readonly Term[], place: Place): Term {
  const flags = flagged ? textOf(flagged, 'A flag') : '';
  if (/[^gi]/.test(flags)) throw refusal('A flag other than g and i', place);
  const prefix = `(?s${flags.includes('i') ? 'i' : ''})`;
  const written = textOf(replacement, 'A replacement');
  if (flags.includes('g')) {
    const everyMatch = withGroups(written, (group) => `$${group}`);
    return call('regexReplace', [text, between(prefix, pattern, ''), constant(everyMatch)], place);
  }
  // The first match takes the rest of the text with it, and puts it back. So `\&` needs a group of its own.
  const groups = groupsIn(textOf(pattern, 'Without the flag g, a pattern'));
  const added = written.includes('\\&') ? 1 : 0;
  const rest = groups + added + 1;
  if (rest > 9) throw refusal(`Without the flag g, a pattern of more than ${8 - added} groups`, place);
  const firstMatch = withGroups(written, (group) => (group > groups ? '' : `$${group + added}`));
  const withRest = between(`${prefix}${added ? '(' : '(?:'}`, pattern, ')(.*)');
  return call('regexReplace', [text, withRest, constant(`${firstMatch}$${rest}`)], place);
}

/** A replacement as `regexReplace` reads it. Group 0 is the whole match. */
function withGroups(replacement: string, write: (group: number) => string): string {
  return replacement.replace(/\\([1-9&])|\\\\?|\$/g, (found, group?: string) =>
    group ? write(group === '&' ? 0 : Number(group)) : found === '$' ? '$$' : '\\\\',
  );
}

/** Escapes, character classes and `(?` open no group, unless that names one. */
function groupsIn(pattern: string): number {
  const tokens = pattern.match(/\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\])*\]?|\(\?(?!P?<)|\(/gs) ?? [];
  return tokens.filter((token) => token === '(').length;
}

/** Rewrites a LIKE pattern, so that the backslash is its escape. */
function likeEscape([pattern, escaping]: readonly Term[], place: Place): Term {
  const [mark, extra] = textOf(escaping, 'An ESCAPE');
  if (extra) throw new BodkinError('invalid_value', 'ESCAPE takes one character.', place);
  let [result, escaped] = ['', false];
  for (const character of textOf(pattern, 'With ESCAPE, a pattern')) {
    result +=
      escaped || (character === '\\' && character !== mark) ? `\\${character}` : character === mark ? '' : character;
    escaped = !escaped && character === mark;
  }
  if (escaped) throw new BodkinError('invalid_value', 'A LIKE pattern cannot end with its escape.', place);
  return constant(result, place);
}

export const TEXT_FUNCTIONS: readonly Entry[] = [
  ...['char_length', 'character_length'].map((name) => renamed(name, [1], 'length')),
  ...['substring', 'substr'].map((name) => typed(name, [2, 3], substring)),
  ...['position', 'strpos'].map((name) =>
    typed(name, [2], (args, { call }) => call('add', call('indexOf', ...args), ONE)),
  ),
  typed('left', [2], ([text, n], rewriter) =>
    rewriter.call('substring', text, ZERO, cut(text, n, rewriter.call('less', n, ZERO), rewriter)),
  ),
  typed('right', [2], ([text, n], rewriter) =>
    rewriter.call(
      'substring',
      text,
      cut(text, rewriter.call('negate', n), rewriter.call('greaterOrEqual', n, ZERO), rewriter),
    ),
  ),
  typed('lpad', [2, 3], padding('padStart')),
  typed('rpad', [2, 3], padding('padEnd')),
  taking('btrim', [1, 2], ([text, characters = constant(' ')], place) => call('trim', [text, characters], place)),
  trimming('ltrim', (set) => `^${set}`),
  trimming('rtrim', (set) => `${set}$`),
  typed('split_part', [3], splitPart),
  typed('concat', [1, MOST_JOINED], concatAll),
  typed('concat_ws', [2, MOST_JOINED], concatWith),
  renamed('starts_with', [2], 'startsWith'),
  taking('regexp_like', [2, 3], ([text, pattern, flagged], place) => {
    const flags = flagged ? textOf(flagged, 'A flag') : '';
    if (/[^i]/.test(flags)) throw refusal('A flag other than i', place);
    return searched(flags ? '~*' : '~', text, pattern, place);
  }),
  taking('regexp_replace', [3, 4], regexpReplace),
  taking('like_escape', [2], likeEscape),
];
