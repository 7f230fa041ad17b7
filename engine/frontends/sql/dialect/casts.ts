import type { TypeName } from 'libpg-query';
import type { Place } from '../../../errors.ts';
import type { Rewriter } from '../../../functions/definition.ts';
import { type Expr, literal } from '../../../plan/expression.ts';
import {
  BOOL,
  DATE,
  type DataType,
  decimal,
  FLOAT64,
  INT32,
  INT64,
  isNumeric,
  MAX_PRECISION,
  STRING,
  TIMESTAMP,
  typeName,
} from '../../../types/data-type.ts';
import { powerOfTen } from '../../../types/exact.ts';
import { floatLiteral } from '../../numbers.ts';
import type { Rewrite } from '../../query.ts';
import { bodiesOf, builtInName, mistake, refusal } from '../syntax.ts';
import { literalOf, rewritten, type Term } from '../term.ts';
import { countedUnits, INTERVAL, LOCAL_TIMESTAMP, readInterval } from './intervals.ts';
import { widthOfType } from './widths.ts';

const TYPES = new Map<string, DataType>([
  ['bool', BOOL],
  ['int2', { kind: 'int', bits: 16, signed: true }],
  ['int4', INT32],
  ['int8', INT64],
  ['float4', { kind: 'float', bits: 32 }],
  ['float8', FLOAT64],
  ['double', FLOAT64],
  ['text', STRING],
  ['varchar', STRING],
  ['date', DATE],
  ['time', { kind: 'time', unit: 'us' }],
  ['timestamp', LOCAL_TIMESTAMP],
  ['timestamptz', TIMESTAMP],
  ['interval', INTERVAL],
]);

/** PostgreSQL's bit for each unit that may follow an interval. */
const INTERVAL_UNITS = new Map([
  [2, 'month'],
  [4, 'year'],
  [8, 'day'],
  [1024, 'hour'],
  [2048, 'minute'],
  [4096, 'second'],
]);

export function castTo(term: Term, written: TypeName, place: Place): Term {
  const name = builtInName(written.names);
  const sizes = bodiesOf(written.typmods, 'A_Const').flatMap(({ ival }) => (ival ? [ival.ival ?? 0] : []));
  const shown = `${name}${sizes.length > 0 ? `(${sizes.join()})` : ''}${written.arrayBounds ? '[]' : ''}`;
  const casting = (rewrite: Rewrite): Term => rewritten(`::${shown}`, rewrite, [term], place);
  if (written.arrayBounds || written.setof || sizes.length !== (written.typmods?.length ?? 0))
    throw refusal(`The type ${shown}`, place);
  const [size, scale = 0] = sizes;
  if (
    name === 'interval' &&
    term.kind === 'constant' &&
    term.value.value !== null &&
    term.value.type.kind === 'string'
  ) {
    if (size === undefined || (sizes.length === 1 && INTERVAL_UNITS.has(size)))
      return readInterval(term.value, INTERVAL_UNITS.get(size), place);
    throw refusal('An interval with a precision or a range of units', place);
  }
  const counted = name === 'interval' && size === undefined && countedUnits(term, place);
  if (counted) return counted;
  if (name === 'numeric' && size === undefined) return casting(toNumeric);
  if (name === 'numeric' && sizes.length <= 2 && size >= 1 && size <= MAX_PRECISION && scale >= 0 && scale <= size) {
    return casting(([value], rewriter) => rewriter.cast(value, decimal(size, scale)));
  }
  if (name === 'varchar' && sizes.length === 1 && size > 0) {
    return casting(([value], rewriter) =>
      rewriter.call('substring', asText(value, rewriter), literalOf(0), literalOf(size)),
    );
  }
  const type = TYPES.get(name);
  if (type?.kind === 'timestamp' && sizes.length === 1 && size >= 0 && size <= 6) {
    return casting(([value], rewriter) => roundedTime(converted(value, type, rewriter), size, rewriter));
  }
  if (!type || sizes.length > 0) throw refusal(`The type ${shown.replace('bpchar', 'char')}`, place);
  return { ...casting(([value], rewriter) => converted(value, type, rewriter)), width: widthOfType(type) };
}

/** A `numeric` of no stated size keeps a number as it is, and reads other text as a float. */
function toNumeric([value]: readonly Expr[], rewriter: Rewriter): Expr {
  if (value.type.kind === 'int') return rewriter.cast(value, decimal(20, 0));
  if (isNumeric(value.type)) return value;
  const float = rewriter.cast(value, FLOAT64);
  const text = value.kind === 'literal' && float.kind === 'literal' && Number.isFinite(float.value) && value.value;
  return typeof text === 'string'
    ? { ...floatLiteral(text.trim()), param: float.kind === 'literal' ? float.param : undefined }
    : float;
}

function converted(value: Expr, type: DataType, rewriter: Rewriter): Expr {
  const from = value.type;
  if (type.kind === 'int' && (from.kind === 'decimal' || from.kind === 'float')) {
    const isExact = from.kind === 'decimal' || (value.kind === 'literal' && value.digits !== undefined);
    return rewriter.cast(isExact ? rewriter.call('round', value) : roundedToEven(value, rewriter), type);
  }
  if (type.kind === 'timestamp' && from.kind === 'timestamp') {
    if (type.zone) return from.zone ? value : rewriter.cast(value, { ...from, zone: type.zone });
    return from.zone ? rewriter.call('wallClock', value) : value;
  }
  return type.kind === 'string' ? asText(value, rewriter) : rewriter.cast(value, type);
}

/** What turns a time in ISO 8601 into PostgreSQL's text, in order. */
const TIME_EDITS = [
  ['T', ' '],
  ['Z$', '+00'],
  [String.raw`(?:\.0+|(\.\d*[1-9])0+)([-+]|$)`, '$1$2'],
  [String.raw`([-+]\d\d):00$`, '$1'],
];

/** PostgreSQL writes a time with a space before it, and without idle zeros. */
export function asText(value: Expr, { call, cast }: Rewriter): Expr {
  const text = cast(value, STRING);
  if (value.type.kind !== 'timestamp' && value.type.kind !== 'time') return text;
  return TIME_EDITS.reduce((edited, edit) => call('regexReplace', edited, ...edit.map(literalOf)), text);
}

/** To so many decimals of a second. */
function roundedTime(time: Expr, digits: number, { call }: Rewriter): Expr {
  const step = powerOfTen(6 - digits);
  return call('lowerBin', call('add', time, literal(INTERVAL, step / 2n)), literal(INTERVAL, step));
}

function roundedToEven(value: Expr, { call }: Rewriter): Expr {
  const isHalf = call('equal', call('subtract', value, call('floor', value)), floatLiteral('0.5'));
  const even = call('multiply', call('round', call('divide', value, literalOf(2))), literalOf(2));
  return call('ifElse', isHalf, even, call('round', value));
}

/** A number of rows that is written out or is a param, maybe under a cast; undefined for null. */
export function foldedCount(term: Term, what: string): number | undefined {
  if (term.kind === 'call' && /^::int\d$/.test(term.name)) return foldedCount(term.args[0], what);
  if (term.kind !== 'constant') throw refusal(`An expression in ${what}`, term.place, 'Write a number or a param.');
  const { value, type } = term.value;
  if (value === null) return undefined;
  if ((type.kind === 'int' || type.kind === 'string') && /^\d+$/.test(String(value)))
    return Math.min(Number(value), Number.MAX_SAFE_INTEGER);
  throw mistake(`${what} takes a whole number from 0 up, which this ${typeName(type)} is not.`, term.place);
}
