import { BodkinError } from '../../errors.ts';
import {
  BOOL,
  DATE,
  type DataType,
  decimal,
  type Field,
  FLOAT64,
  INT64,
  isNumeric,
  MAX_PRECISION,
  STRING,
} from '../../types/data-type.ts';
import { quoted } from '../../types/quoted.ts';
import { ANY_MARK, ANY_ORDER, childTypes, type Evidence, Fits, ITEM, noEvidence, openFits, Shows } from './evidence.ts';
import { DATE_ORDERS, type DateOrder, type DecimalMark, type TextOptions } from './options.ts';

/** How the cells of a column become values. */
export interface Reading extends Field {
  readonly decimal: DecimalMark;
  readonly dateOrder: DateOrder;
  /** Of a struct's fields, or of a list's item. */
  readonly children: readonly Reading[];
}

export interface InferenceOptions extends Pick<TextOptions, 'decimal' | 'dateOrder'> {
  /** The types that the caller or the table has fixed. */
  readonly stated: ReadonlyMap<string, DataType>;
  /** JSON, or CSV with commas: formats that writers of decimal commas avoid. */
  readonly expectsPoints: boolean;
}

/** The options, and the spellings that some column of the file leaves no doubt about, as `Fits`. */
interface Conventions extends InferenceOptions {
  readonly marks: number;
  readonly orders: number;
}

/** Decides how each column is read, or refuses a file that can be read two ways. */
export function inferReadings(columns: ReadonlyMap<string, Evidence>, options: InferenceOptions): Reading[] {
  const conventions = { ...options, marks: provenAmong(columns, ANY_MARK), orders: provenAmong(columns, ANY_ORDER) };
  return [...columns].map(([name, evidence]) => readingOf(name, name, evidence, options.stated.get(name), conventions));
}

function provenAmong(columns: ReadonlyMap<string, Evidence>, choices: number): number {
  let proven = 0;
  for (const { fits, shows, children } of columns.values()) {
    if (shows & Shows.proof && isOneBit(fits & choices)) proven |= fits & choices;
    proven |= provenAmong(children, choices);
  }
  return proven;
}

function isOneBit(bits: number): boolean {
  return bits !== 0 && (bits & (bits - 1)) === 0;
}

function readingOf(
  name: string,
  column: string,
  evidence: Evidence,
  stated: DataType | undefined,
  conventions: Conventions,
): Reading {
  const fits = evidence.shows & Shows.proof || stated ? openFits(evidence, stated) : 0;
  const reading: Reading = { name, type: stated ?? STRING, decimal: '.', dateOrder: 'ymd', children: [] };

  if (stated ? isNumeric(stated) : fits & ANY_MARK) {
    const mark = decimalMarkOf(column, evidence, conventions);
    if (!stated && !suitsFile(evidence, mark, conventions)) return reading;
    return { ...reading, type: stated ?? numberType(evidence, mark), decimal: mark };
  }
  if (fits & ANY_ORDER) {
    return { ...reading, type: stated ?? dateType(evidence), dateOrder: dateOrderOf(column, evidence, conventions) };
  }
  if (fits & (Fits.list | Fits.struct)) {
    const types = childTypes(stated);
    const names = stated ? [...types.keys()] : fits & Fits.list ? [ITEM] : [...evidence.children.keys()];
    const children = names.map((child) =>
      readingOf(child, column, evidence.children.get(child) ?? noEvidence(), types.get(child), conventions),
    );
    return { ...reading, type: stated ?? nestedType(fits, children), children };
  }
  if (stated) return reading;
  if (fits & Fits.time) return { ...reading, type: { kind: 'time', unit: unitOf(evidence) } };
  return fits & Fits.bool ? { ...reading, type: BOOL } : reading;
}

function nestedType(fits: number, children: readonly Reading[]): DataType {
  if (fits & Fits.list) return { kind: 'list', item: children[0].type };
  return children.length === 0
    ? STRING
    : { kind: 'struct', fields: children.map(({ name, type }) => ({ name, type })) };
}

function decimalMarkOf(column: string, evidence: Evidence, conventions: Conventions): DecimalMark {
  const { fits, shows, twoWays } = evidence;
  const { marks, expectsPoints } = conventions;
  if (conventions.decimal) return conventions.decimal;
  if ((fits & ANY_MARK) !== ANY_MARK) return fits & Fits.comma ? ',' : '.';
  if (!twoWays || marks === Fits.point) return '.';
  // Between commas, "1,2" may be a list, so it does not make thousands of 1.234.
  const hasOnlyPoints = expectsPoints && !(shows & Shows.unclearComma);
  if (marks === Fits.comma && !hasOnlyPoints) return ',';
  if (hasOnlyPoints && marks !== Fits.comma) return '.';
  const message =
    `${quoted(twoWays.text)} in column ${quoted(column)} on line ${twoWays.line} may have a decimal mark or a ` +
    'thousands mark, and the rest of the file does not settle it. Add ?decimal=point or ?decimal=comma.';
  throw new BodkinError('invalid_file', message, { line: twoWays.line, column });
}

/** In a file that has commas between its cells and points in its numbers, `1,2` is text. */
function suitsFile({ fits }: Evidence, mark: DecimalMark, conventions: Conventions): boolean {
  if (mark === '.') return (fits & Fits.point) !== 0;
  const isOutvoted = !conventions.decimal && conventions.expectsPoints && conventions.marks === ANY_MARK;
  return (fits & Fits.comma) !== 0 && !isOutvoted;
}

function numberType({ fits, wholeDigits, scale }: Evidence, mark: DecimalMark): DataType {
  if (fits & (mark === '.' ? Fits.pointWhole : Fits.commaWhole)) {
    if (fits & Fits.int64) return INT64;
    return wholeDigits <= MAX_PRECISION ? decimal(MAX_PRECISION, 0) : STRING;
  }
  if (fits & Fits.float64) return FLOAT64;
  if (fits & Fits.decimal && wholeDigits + scale <= MAX_PRECISION) return decimal(MAX_PRECISION, scale);
  return fits & Fits.longFloat64 ? FLOAT64 : STRING;
}

function dateOrderOf(column: string, { fits, shows, twoWays }: Evidence, conventions: Conventions): DateOrder {
  const possible = DATE_ORDERS.filter((order) => fits & Fits[order]);
  const asked = conventions.dateOrder;
  // A cell that contradicts the option is refused when it is read, where it would otherwise turn other dates round.
  if (asked && (possible.includes(asked) || (asked !== 'ymd' && shows & Shows.swappableDate))) return asked;
  if (possible.length === 1 || !twoWays) return possible[0];
  if (!(shows & Shows.slashedDate) && possible.includes('dmy')) return 'dmy';
  const proven = possible.filter((order) => conventions.orders & Fits[order]);
  if (proven.length === 1) return proven[0];
  const message =
    `The date ${quoted(twoWays.text)} in column ${quoted(column)} on line ${twoWays.line} can be read in more than ` +
    `one way, and the rest of the file does not settle it. Add ${possible.map((order) => `?dateOrder=${order}`).join(' or ')}.`;
  throw new BodkinError('invalid_file', message, { line: twoWays.line, column });
}

function dateType(evidence: Evidence): DataType {
  if (!(evidence.shows & Shows.timeOfDay)) return DATE;
  const unit = unitOf(evidence);
  if (unit === 'ns' && !(evidence.fits & Fits.nanoseconds)) return STRING;
  return evidence.shows & Shows.offset ? { kind: 'timestamp', unit, zone: 'UTC' } : { kind: 'timestamp', unit };
}

function unitOf({ shows }: Evidence): 'us' | 'ns' {
  return shows & Shows.nanoseconds ? 'ns' : 'us';
}
