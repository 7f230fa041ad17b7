import { located } from '../../errors.ts';
import { typeOfText } from '../../functions/coercion.ts';
import { type Literal, literal } from '../../plan/expression.ts';
import { BOOL, DATE, type DataType, FLOAT64, NULL, STRING } from '../../types/data-type.ts';
import { textParser } from '../../types/parse-value.ts';
import { numberLiteral } from '../numbers.ts';
import type { Reader } from './reader.ts';

const END = String.raw`(?![\p{L}\p{N}\p{M}\p{Pc}])`;
const DAY = String.raw`\d{4}-\d\d-\d\d`;
const CLOCK = String.raw`\d\d:\d\d(?::\d\d(?:\.\d+)?)?`;

type Form = readonly [pattern: RegExp, read: (...groups: string[]) => Literal];

function form(pattern: string, read: Form[1]): Form {
  return [new RegExp(pattern, 'iuy'), read];
}

/** In the coarsest unit that holds it, so that a column beside it keeps its own. */
function timeLiteral(text: string, coarsest: DataType): Literal {
  const type = typeOfText(text, coarsest);
  return literal(type, textParser(type)(text));
}

export function timestampLiteral(text: string): Literal {
  return timeLiteral(text, { kind: 'timestamp', unit: 's', zone: 'UTC' });
}

/** The first that matches is meant. */
const FORMS: readonly Form[] = [
  form("'([^']*(?:''[^']*)*)'", (text) => literal(STRING, text.replaceAll("''", "'"))),
  form(`null${END}`, () => literal(NULL, null)),
  form(`(true|false)${END}`, (word) => literal(BOOL, word.toLowerCase() === 'true')),
  form(`(-?)INF${END}`, (sign) => literal(FLOAT64, sign ? -Infinity : Infinity)),
  form(`NaN${END}`, () => literal(FLOAT64, NaN)),
  form(String.raw`([\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})${END}`, (guid) => literal(STRING, guid)),
  // A plus sign that was not escaped in the URL arrives as a space.
  form(String.raw`(${DAY}T${CLOCK}(?:Z|[-+ ]\d\d:\d\d))`, (text) =>
    timestampLiteral(text.toUpperCase().replace(' ', '+')),
  ),
  form(`(${DAY})${END}`, (text) => literal(DATE, textParser(DATE)(text))),
  form(`(${CLOCK})${END}`, (text) => timeLiteral(text, { kind: 'time', unit: 's' })),
  form("duration'([^']*)'", (text) => timeLiteral(text, { kind: 'duration', unit: 's' })),
  form("binary'([^']*)'", (text) => {
    const type = { kind: 'binary' } as const;
    const base64 = text.replaceAll('-', '+').replaceAll('_', '/');
    return literal(type, textParser(type)(base64.padEnd(Math.ceil(text.length / 4) * 4, '=')));
  }),
  form(String.raw`(?:\+|(-))?(\d+(?:\.\d+)?(?:e[-+ ]?\d+)?)${END}`, (sign = '', digits) =>
    numberLiteral(sign + digits.replace(' ', '+')),
  ),
];

/** Takes a literal, if one is next. */
export function readLiteral(reader: Reader): Literal | undefined {
  const { place } = reader;
  try {
    for (const [pattern, read] of FORMS) {
      const found = reader.match(pattern);
      if (found) return read(...found.slice(1));
    }
  } catch (error) {
    throw located(error, place);
  }
  return undefined;
}
