import { constantOf } from '../signatures.ts';
import { MOST_ARGUMENTS, type SqlForm } from './form.ts';
import { sqlText } from './values.ts';

/** What JavaScript trims. Trino's own white space is Java's. */
const WHITE_SPACE = String.raw`U&'\0009\000A\000B\000C\000D\0020\00A0\1680\2000\2001\2002\2003\2004\2005\2006\2007\2008\2009\200A\2028\2029\202F\205F\3000\FEFF'`;

/** Past any text's end, and far from overflow. */
const FURTHEST = 2 ** 30;

function clamped(position: string, least = 0): string {
  return `least(greatest(${position}, ${least}), ${FURTHEST})`;
}

export const sqlTrim: SqlForm = ([text, characters = WHITE_SPACE]) => `trim(BOTH ${characters} FROM ${text})`;

export const sqlSubstring: SqlForm = ([text, from, to]) =>
  `substr(${text}, ${clamped(from)} + 1${to ? `, ${clamped(to)} - ${clamped(from)}` : ''})`;

/** Position 0, which stands for all below the first, gives empty text. */
export const sqlCharAt: SqlForm = ([text, at]) => `nullif(substr(${text}, ${clamped(at, -1)} + 1, 1), '')`;

export const sqlIndexOf: SqlForm = ([text, part, from]) => (from ? undefined : `(strpos(${text}, ${part}) - 1)`);

/** Trino would put the replacement between all the characters, for an empty part. */
export const sqlReplace: SqlForm = ([text, part, replacement]) =>
  `replace(${text}, ${part}, IF(${part} = '', substr(${replacement}, 0), ${replacement}))`;

export const sqlConcat: SqlForm = (parts) =>
  parts.length < MOST_ARGUMENTS ? `concat(${parts.map((part) => `coalesce(${part}, '')`).join(', ')}, '')` : undefined;

/** Trino refuses a backslash before any character but the three that need one. */
export const sqlLike: SqlForm = ([text], { args }) => {
  const pattern = constantOf<string>(args[1])?.replace(/\\(.?)/gsu, (_, escaped) =>
    /^[%_\\]?$/.test(escaped) ? `\\${escaped || '\\'}` : escaped,
  );
  return pattern === undefined ? undefined : `(${text} LIKE ${sqlText(pattern)} ESCAPE '\\')`;
};
