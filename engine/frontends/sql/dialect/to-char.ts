import type { Place } from '../../../errors.ts';
import { quoted } from '../../../types/quoted.ts';
import { mistake, refusal } from '../syntax.ts';
import { call, constant, type Term } from '../term.ts';
import { textOf } from './definition.ts';

/** Some of a pattern for `formatTime`, or else a way to write what that has no code for. */
type Piece = string | ((time: Term) => Term);

/** What a code stands for. After `FM` it is not `padded`. */
type Code = (padded: boolean) => Piece;

/** That of September and of Wednesday. */
const LONGEST_NAME = 9;

function formatted(time: Term, pattern: string): Term {
  return call('formatTime', [time, constant(pattern)]);
}

/** A name's code has the case of its result. */
function names(code: string, pattern: string, width = 0): [string, Code][] {
  const cased =
    (entry?: string): Code =>
    (padded) => {
      if (!entry && !(padded && width)) return pattern;
      return (time) => {
        const name = entry ? call(entry, [formatted(time, pattern)]) : formatted(time, pattern);
        return padded && width ? call('padEnd', [name, constant(width)]) : name;
      };
    };
  return [
    [code, cased()],
    [code.toUpperCase(), cased('upper')],
    [code.toLowerCase(), cased('lower')],
  ];
}

/** A number's code is all in capitals or all in small letters. */
function numbers(code: string, write: Code): [string, Code][] {
  return [code, code.toLowerCase()].map((spelling) => [spelling, write]);
}

function computed(code: string, digits: number, compute: (time: Term) => Term): [string, Code][] {
  return numbers(code, (padded) => (time) => {
    const text = call('add', [constant(''), compute(time)]);
    return padded ? call('padStart', [text, constant(digits), constant('0')]) : text;
  });
}

/** Counts the sevens of days, from 1. */
function weekOf(day: Term): Term {
  return call('quotient', [call('add', [day, constant(6)]), constant(7)]);
}

const PADDED = { YYYY: 'Y', IYYY: 'G', YY: 'y', MM: 'm', IW: 'V', DDD: 'j', DD: 'd', MI: 'M', SS: 'S' };
const HOURS = { HH24: 'H', HH12: 'I', HH: 'I' };
const FIXED = { Q: 'q', ID: 'u', MS: 'g', US: 'f' };

const CODES = new Map<string, Code>([
  ...Object.entries({ ...PADDED, ...HOURS }).flatMap(([code, letter]) =>
    numbers(code, (padded) => (padded ? `%${letter}` : `%-${letter}`)),
  ),
  ...Object.entries(FIXED).flatMap(([code, letter]) => numbers(code, () => `%${letter}`)),
  ...computed('D', 1, (time) => call('add', [call('remainder', [call('weekday', [time]), constant(7)]), constant(1)])),
  ...computed('WW', 2, (time) => weekOf(call('dayOfYear', [time]))),
  ...computed('W', 1, (time) => weekOf(call('day', [time]))),
  ...names('Month', '%B', LONGEST_NAME),
  ...names('Mon', '%b'),
  ...names('Day', '%A', LONGEST_NAME),
  ...names('Dy', '%a'),
  ...['AM', 'PM'].flatMap((code): [string, Code][] => [
    [code, () => '%p'],
    [code.toLowerCase(), () => (time) => call('lower', [formatted(time, '%p')])],
  ]),
]);

/** Text in quotes, a code, other letters, or other signs. `SSSS` and `IDDD` are missing codes, not pairs. */
const TEMPLATE = new RegExp(
  `"([^"]*)"|(FM|fm)?(?!SSSS|ssss|IDDD|iddd)(${[...CODES.keys()].sort((a, b) => b.length - a.length).join('|')})|[A-Za-z]+|([^A-Za-z])`,
  'g',
);

/** `to_char` of a date or timestamp. Neighbouring pieces of a pattern share one call. */
export function toChar([time, template]: readonly Term[], place: Place): Term {
  const at = { ...time, place };
  const terms: Term[] = [];
  let pattern = '';
  const endPattern = (): void => {
    const hasCodes = pattern.replaceAll('%%', '').includes('%');
    if (pattern) terms.push(hasCodes ? formatted(at, pattern) : constant(pattern.replaceAll('%%', '%')));
    pattern = '';
  };
  for (const [written, text, trimmed, code, sign] of textOf(template, 'A format').matchAll(TEMPLATE)) {
    const piece = code ? CODES.get(code)?.(!trimmed) : (text ?? sign)?.replaceAll('%', '%%');
    if (piece === undefined) throw refusal(`${quoted(written)} in the format of to_char`, template.place);
    if (typeof piece === 'string') pattern += piece;
    else {
      endPattern();
      terms.push(piece(at));
    }
  }
  endPattern();
  if (terms.every(({ kind }) => kind === 'constant')) throw mistake('This format has no codes.', template.place);
  return terms.reduce((text, next) => call('add', [text, next]));
}
