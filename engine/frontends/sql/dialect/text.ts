import { BodkinError, type Place } from '../../../errors.ts';
import type { Rewriter } from '../../../functions/definition.ts';
import type { Expr } from '../../../plan/expression.ts';
import { STRING } from '../../../types/data-type.ts';
import type { Rewrite } from '../../query.ts';
import { refusal } from '../syntax.ts';
import { call, constant, literalOf, rewritten, type Term } from '../term.ts';
import { type Entry, renamed, taking, textOf, typed } from './definition.ts';

const [ZERO, ONE, EMPTY] = [0, 1, ''].map(literalOf);

export function concatenated(left: Term, right: Term, place: Place): Term {
  const rewrite: Rewrite = (args, { call, cast }) => {
    if (args.some(({ type }) => type.kind === 'list' || type.kind === 'binary')) throw refusal('|| on lists or bytes');
    return call('add', ...args.map((arg) => cast(arg, STRING)));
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

const concatWith: Rewrite = ([separator, ...values], { call, cast }) => {
  const each = values.map((value) => call('add', separator, cast(value, STRING)));
  return call('substring', call('concat', ...each), call('length', separator));
};

function regexpReplace([text, pattern, replacement, flagged]: readonly Term[], place: Place): Term {
  const flags = flagged ? textOf(flagged, 'A flag') : '';
  if (/[^gi]/.test(flags)) throw refusal('A flag other than g and i', place);
  const prefix = `(?s${flags.includes('i') ? 'i' : ''})`;
  const written = textOf(replacement, 'A replacement').replace(
    /\\\\|\\&|\$/g,
    (found) => ({ '\\&': '$0', $: '$$' })[found] ?? found,
  );
  if (flags.includes('g')) return call('regexReplace', [text, between(prefix, pattern, ''), constant(written)], place);
  // The first match takes the rest of the text with it, and puts it back.
  const rest = groupsIn(textOf(pattern, 'Without the flag g, a pattern')) + 1;
  if (rest > 9) throw refusal('Without the flag g, a pattern of more than 8 groups', place);
  return call('regexReplace', [text, between(`${prefix}(?:`, pattern, ')(.*)'), constant(`${written}$${rest}`)], place);
}

/** Escapes, character classes and `(?` open no group. */
function groupsIn(pattern: string): number {
  return [...pattern.matchAll(/\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\])*\]?|\(\?|\(/gs)].filter(([token]) => token === '(')
    .length;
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
  typed('concat_ws', [2, 100], concatWith),
  renamed('starts_with', [2], 'startsWith'),
  taking('regexp_like', [2], ([text, pattern], place) => searched('~', text, pattern, place)),
  taking('regexp_replace', [3, 4], regexpReplace),
  taking('like_escape', [2], likeEscape),
];
