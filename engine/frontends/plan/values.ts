import { BodkinError, type Place, placing } from '../../errors.ts';
import { checkLimit } from '../../limits.ts';
import { type Literal, literal } from '../../plan/expression.ts';
import { unknownName } from '../../suggestions.ts';
import { type DataType, FLOAT64, INT64, isNumeric, STRING, typeName, type Value } from '../../types/data-type.ts';
import { parseType } from '../../types/parse-type.ts';
import { textParser } from '../../types/parse-value.ts';
import { fromPlain } from '../../types/plain.ts';
import { floatLiteral, numberLiteral } from '../numbers.ts';
import type { InlineTable, Param } from '../query.ts';
import { digitsOf, inferType, type JsonRow, sortOf, valuesByKey } from './infer-type.ts';
import { entriesOf, JsonNumber, pointerTo } from './json.ts';

/** One value, with the type that it has by itself. */
export function readLiteral(json: unknown, pointer: string): Literal {
  if (json instanceof JsonNumber || typeof json === 'bigint') return numberLiteral(digitsOf(json));
  if (typeof json === 'number') {
    if (Number.isSafeInteger(json)) return literal(INT64, BigInt(json));
    return Number.isFinite(json) ? floatLiteral(String(json)) : literal(FLOAT64, json);
  }
  if (typeof json === 'string') return literal(STRING, json);
  return placing({ pointer }, () => {
    const type = inferType([json]);
    return literal(type, valueReader(type)(json));
  });
}

export function readParams(json: JsonRow, pointer: string): Map<string, Param> {
  const params = new Map<string, Param>();
  for (const [param, given] of entriesOf(json)) {
    const at = pointerTo(pointer, param);
    const read = (each: unknown): Literal => {
      const { type, value, digits } = readLiteral(each, at);
      return { kind: 'literal', type, value, digits, param };
    };
    params.set(param, { value: read(given), items: Array.isArray(given) ? given.map(read) : undefined });
  }
  return params;
}

/** Columns by name, or a list of rows. `pointer` is that of the source. */
export function readInlineTable(
  json: JsonRow | readonly JsonRow[],
  types: Readonly<Record<string, string>>,
  pointer: string,
): InlineTable {
  const typeNames = new Map(entriesOf(types));
  const byRow = Array.isArray(json);
  const columns = byRow ? columnsOfRows(json, typeNames.keys(), pointer) : new Map(entriesOf(json as JsonRow));
  const [first] = columns.values();
  const rows = byRow ? json.length : Array.isArray(first) ? first.length : 0;
  const typePlace = (name: string): Place => ({ pointer: pointerTo(`${pointer}/types`, name) });
  for (const name of typeNames.keys()) {
    if (!columns.has(name)) throw unknownName('column', name, columns.keys(), typePlace(name));
  }

  const read = Array.from(columns, ([name, cells]) => {
    const columnPointer = byRow ? `${pointer}/values` : pointerTo(`${pointer}/values`, name);
    if (!Array.isArray(cells) || cells.length !== rows) {
      const message = `The column "${name}" must be a list of ${rows} values, as the first column is.`;
      throw new BodkinError('invalid_request', message, { pointer: columnPointer });
    }
    const given = typeNames.get(name);
    const type = given === undefined ? undefined : placing(typePlace(name), () => parseType(String(given)));
    return readColumn(name, cells, type, columnPointer);
  });
  return { rows, fields: read.map(({ name, type }) => ({ name, type })), values: read.map(({ values }) => values) };
}

function columnsOfRows(rows: readonly JsonRow[], typed: Iterable<string>, pointer: string): Map<string, unknown> {
  const names = rows.length > 0 ? [...valuesByKey(rows).keys()] : [...typed];
  checkLimit('inlineCells', names.length * rows.length, { pointer });
  return new Map(names.map((name) => [name, rows.map((row) => memberOf(row, name))]));
}

function readColumn(
  name: string,
  cells: readonly unknown[],
  given: DataType | undefined,
  pointer: string,
): { name: string; type: DataType; values: Value[] } {
  try {
    const type = given ?? inferType(cells);
    return { name, type, values: Array.from(cells, valueReader(type)) };
  } catch (error) {
    if (!(error instanceof BodkinError)) throw error;
    throw new BodkinError(error.code, `In the column "${name}": ${error.message}`, { pointer });
  }
}

/** As `fromPlain`, but a number is read by its digits, and nothing is dropped or taken for another kind of value. */
function valueReader(type: DataType): (json: unknown) => Value {
  const read = presentReader(type);
  return (json) => {
    if (json === null || json === undefined) return null;
    const value = read(json);
    if (value === undefined) throw new BodkinError('invalid_value', `This ${sortOf(json)} is no ${typeName(type)}.`);
    return value;
  };
}

function presentReader(type: DataType): (json: unknown) => Value | undefined {
  if (type.kind === 'list') {
    const item = valueReader(type.item);
    return (json) =>
      Array.isArray(json) && json.length === (type.size ?? json.length) ? Array.from(json, item) : undefined;
  }
  if (type.kind === 'struct') {
    const fields = new Map(type.fields.map((field) => [field.name, valueReader(field.type)]));
    return (json) =>
      sortOf(json) === 'object' && Object.keys(json as JsonRow).every((key) => fields.has(key))
        ? Array.from(fields, ([name, read]) => read(memberOf(json as JsonRow, name)))
        : undefined;
  }
  const parse = textParser(type);
  if (isNumeric(type)) {
    return (json) =>
      typeof json === 'string' ? parse(json) : sortOf(json) === 'number' ? parse(digitsOf(json as number)) : undefined;
  }
  const take = fromPlain(type);
  return (json) => (sortOf(json) === 'number' ? undefined : take(json));
}

function memberOf(object: JsonRow, key: string): unknown {
  return Object.hasOwn(object, key) ? object[key] : null;
}
