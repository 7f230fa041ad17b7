import { BodkinError } from '../../errors.ts';
import { literal } from '../../plan/expression.ts';
import { suggestion } from '../../suggestions.ts';
import { decimal, MAX_PRECISION, STRING } from '../../types/data-type.ts';
import { parseType } from '../../types/parse-type.ts';
import type { Name, Rewrite } from '../query.ts';
import { timestampLiteral } from './literals.ts';
import { applied, type Meaning, type Term } from './operators.ts';

const SECOND = literal({ kind: 'duration', unit: 's' }, 1n);

/** The third argument is a length, where the registry's is an end. */
const substring: Rewrite = ([text, from, length], { call }) =>
  length ? call('substring', text, from, call('add', from, length)) : call('substring', text, from);

/** Unlike the registry's `concat`, it gives null for a null. */
const concat: Rewrite = ([a, b], { call, cast }) => call('add', cast(a, STRING), cast(b, STRING));

const timeOfDay: Rewrite = ([time], { cast }) =>
  cast(time, { kind: 'time', unit: 'unit' in time.type ? time.type.unit : 's' });

/** Each canonical function, with the numbers of arguments that it takes. */
const FUNCTIONS = new Map<string, readonly [Meaning, ...counts: number[]]>([
  ['contains', ['contains', 2]],
  ['startswith', ['startsWith', 2]],
  ['endswith', ['endsWith', 2]],
  ['length', ['length', 1]],
  ['indexof', ['indexOf', 2]],
  ['substring', [substring, 2, 3]],
  ['tolower', ['toLowerCase', 1]],
  ['toupper', ['toUpperCase', 1]],
  ['trim', ['trim', 1]],
  ['concat', [concat, 2]],
  ['year', ['year', 1]],
  ['month', ['month', 1]],
  ['day', ['day', 1]],
  ['hour', ['hour', 1]],
  ['minute', ['minute', 1]],
  ['second', ['second', 1]],
  ['date', ['date', 1]],
  ['time', [timeOfDay, 1]],
  ['totalseconds', [([span], { call }) => call('divide', span, SECOND), 1]],
  ['now', ['now', 0]],
  ['mindatetime', [() => timestampLiteral('0001-01-01T00:00:00Z'), 0]],
  ['maxdatetime', [() => timestampLiteral('9999-12-31T23:59:59Z'), 0]],
  ['round', ['round', 1]],
  ['floor', ['floor', 1]],
  ['ceiling', ['ceil', 1]],
]);

/** Looks a function up before its arguments are read, since those of an unknown one may have any syntax. */
export function functionNamed({ name, place }: Name): (args: readonly Term[]) => Term {
  const found = FUNCTIONS.get(name.toLowerCase());
  if (!found) {
    const message = `The function "${name}" is not supported.${suggestion(name, FUNCTIONS.keys())}`;
    throw new BodkinError('unknown_name', message, place);
  }
  const [meaning, ...counts] = found;
  return (args) => {
    if (counts.includes(args.length)) return applied(meaning, name, args, place);
    throw new BodkinError('invalid_formula', `${name} takes ${counts.join(' or ')} arguments.`, place);
  };
}

const CAST_TYPES = new Map([
  ['Boolean', 'bool'],
  ['Byte', 'uint8'],
  ['SByte', 'int8'],
  ['Int16', 'int16'],
  ['Int32', 'int32'],
  ['Int64', 'int64'],
  ['Single', 'float32'],
  ['Double', 'float64'],
  ['String', 'string'],
  ['Date', 'date'],
  ['TimeOfDay', 'time(us)'],
  ['Duration', 'duration(us)'],
  ['DateTimeOffset', 'timestamp(us,UTC)'],
]);

/** For floats and text, which bring no scale of their own. */
const USUAL_DECIMAL = decimal(MAX_PRECISION, 12);

/** A cast that fails gives null, and one to an integer rounds. */
export function castOf(input: Term, { name, place }: Name): Term {
  const short = name.replace(/^Edm\./, '');
  const spelling = CAST_TYPES.get(short);
  if (!spelling && short !== 'Decimal') {
    throw new BodkinError('unknown_name', `A cast to "${name}" is not supported.`, place);
  }
  const rewrite: Rewrite = ([value], { call, cast }) => {
    const { kind } = value.type;
    if (!spelling)
      return kind === 'decimal' ? value : cast(value, kind === 'int' ? decimal(20, 0) : USUAL_DECIMAL, 'try');
    const type = parseType(spelling);
    if ('unit' in type && kind === type.kind) return value;
    const isRounded = type.kind === 'int' && (kind === 'float' || kind === 'decimal');
    return cast(isRounded ? call('round', value) : value, type, 'try');
  };
  return applied(rewrite, 'cast', [input], place);
}
