import { BodkinError } from '../errors.ts';
import { parseJson } from '../frontends/plan/json.ts';
import { readParams } from '../frontends/plan/values.ts';
import type { Param } from '../frontends/query.ts';
import { type Literal, literal } from '../plan/expression.ts';
import { unknownName } from '../suggestions.ts';
import { type DataType, STRING, typeName, type Value } from '../types/data-type.ts';
import { textFormatter } from '../types/format-value.ts';
import { textParser } from '../types/parse-value.ts';

export interface DeclaredParam {
  readonly type: DataType;
  readonly default: Param | undefined;
  readonly example: Param | undefined;
}

type Params = ReadonlyMap<string, Param>;
type Declarer = { readonly params: ReadonlyMap<string, DeclaredParam> };

const MILLIS: DataType = { kind: 'timestamp', unit: 'ms', zone: 'UTC' };

/** Text that a value of each kind can be read from. Any other kind takes "1". */
const SAMPLES: Partial<Record<DataType['kind'], string>> = {
  bool: 'true',
  binary: '',
  decimal: '0',
  date: '2000-01-01',
  timestamp: '2000-01-01T00:00:00',
  time: '00:00:00',
  duration: 'PT1H',
};

/** A formula may read text as a zone, a time or a duration, and then binds only if it is one. */
export const SAMPLE_TEXTS = ['UTC', '2000-01-01', 'PT1H'];

export function isParamType(type: DataType): boolean {
  return !['list', 'struct', 'null'].includes((type.kind === 'list' ? type.item : type).kind);
}

/** A value of its declared type for each of a view's params. One that is pinned wins over one that is given. */
export function paramsFor(view: Declarer, given: Params | undefined, pinned: Params): Map<string, Param> {
  for (const name of given?.keys() ?? []) {
    if (!view.params.has(name)) throw unknownName('param', name, view.params.keys(), {});
  }
  const params = new Map<string, Param>();
  for (const [name, declared] of view.params) {
    const chosen = pinned.get(name) ?? given?.get(name);
    const param = chosen ? typedParam(name, declared.type, chosen) : declared.default;
    if (!param) {
      throw new BodkinError('invalid_request', `The param "${name}", of type ${typeName(declared.type)}, is required.`);
    }
    params.set(name, param);
  }
  return params;
}

/** Values to bind a view with when no caller gives any. `text` stands in for a string. */
export function sampleParams(view: Declarer, text = SAMPLE_TEXTS[0]): Map<string, Param> {
  const sampleOf = (name: string, type: DataType): Param => {
    const { kind } = type.kind === 'list' ? type.item : type;
    return typedParam(name, type, { value: literal(STRING, kind === 'string' ? text : (SAMPLES[kind] ?? '1')) });
  };
  return new Map(
    Array.from(view.params, ([name, param]) => [name, param.example ?? param.default ?? sampleOf(name, param.type)]),
  );
}

/** A param from a query string, where it may come several times. `items` are its parts, should it be a list. */
export function textParam(texts: readonly string[], items: readonly string[]): Param {
  const value = texts.length === 1 ? literal(STRING, texts[0]) : literal({ kind: 'list', item: STRING }, texts);
  return { value, items: items.map((item) => literal(STRING, item)) };
}

export function typedParam(name: string, type: DataType, given: Param): Param {
  const typed = (as: DataType, value: Value): Literal => ({ kind: 'literal', type: as, value, param: name });
  try {
    if (type.kind !== 'list' || given.value.value === null) return { value: typed(type, converted(given.value, type)) };
    const values = itemsOf(given, type.item).map((item) => converted(item, type.item));
    return { value: typed(type, values), items: values.map((value) => typed(type.item, value)) };
  } catch (error) {
    if (!(error instanceof BodkinError)) throw error;
    throw new BodkinError('invalid_value', `In the param "${name}": ${error.message}`);
  }
}

function itemsOf({ value, items }: Param, type: DataType): readonly Literal[] {
  if (!items) return [value];
  if (typeof value.value !== 'string') return items;
  const text = value.value;
  if (/^\[.*\]$/s.test(text)) return readParams({ list: parseJson(text) }, '').get('list')?.items ?? [];
  // Only text can hold a comma, so any other list is also split at those that were escaped.
  return type.kind === 'string' || text === '' ? items : text.split(',').map((item) => literal(STRING, item));
}

function converted(given: Literal, type: DataType): Value {
  if (given.value === null) return null;
  if (given.type.kind === 'list' || given.type.kind === 'struct') {
    throw new BodkinError('invalid_value', `It takes one ${typeName(type)}, and not several values.`);
  }
  const text = given.digits ?? textFormatter(given.type)(given.value);
  return textParser(type)(type.kind === 'timestamp' || type.kind === 'date' ? isoOf(text, type) : text);
}

/** Digits alone are milliseconds since 1970. A space before an offset is a plus sign that a URL did not escape. */
function isoOf(text: string, type: DataType): string {
  if (!/^-?\d{1,15}$/.test(text)) return text.replace(/(T\d\d:[\d:.]+) (\d\d(?::?\d\d)?)$/, '$1+$2');
  const iso = textFormatter(MILLIS)(BigInt(text));
  if (type.kind === 'date') return iso.slice(0, iso.indexOf('T'));
  return 'zone' in type && type.zone ? iso : iso.replace(/Z$|\+00:00$/, '');
}
