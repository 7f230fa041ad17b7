import { isInteger, isSafeNumber, LosslessNumber, parse, stringify } from 'lossless-json';
import type { Call } from './connection.ts';
import type { Result, Row } from './contract.ts';

type Revive = (value: unknown) => unknown;

/** `JSON.stringify` would throw at a bigint, and write NaN as null. */
export function exactJson(value: unknown): string {
  return stringify(value, (key, member) => {
    if (typeof member !== 'number' || Number.isFinite(member)) return member;
    throw new TypeError(`JSON cannot hold the ${member} in "${key}".`);
  }) as string;
}

/** A result's value as people read it, with all its digits. */
export function valueText(value: unknown): string {
  if (typeof value !== 'object') return String(value);
  return stringify(value, (_, member) =>
    member === Infinity || member === -Infinity ? String(member) : member,
  ) as string;
}

/** Text is taken to be JSON already. */
export function jsonBody(value: unknown): Pick<Call, 'headers' | 'body'> {
  return {
    headers: { 'content-type': 'application/json' },
    body: typeof value === 'string' ? value : exactJson(value),
  };
}

/** Reads JSON whose numbers have no declared type. One that a double would round keeps its digits. */
export function parseExact<Value>(text: string): Value {
  return parse(text, undefined, (digits) => {
    if (isSafeNumber(digits)) return Number(digits);
    return isInteger(digits) ? BigInt(digits) : new LosslessNumber(digits);
  }) as Value;
}

/** Reads a result that was asked for with `numbers=string`. Its decimals stay text. */
export function parseResult<Shape>(text: string): Result<Shape> {
  const result: Result = JSON.parse(text);
  for (const { name, type } of result.columns) {
    const revive = reviverFor(type);
    if (revive) for (const row of result.rows) row[name] = revive(row[name]);
  }
  return result as Result<Shape>;
}

/** Undefined if values of the type are right as JSON has them. */
function reviverFor(type: string): Revive | undefined {
  if (/^u?int64$/.test(type)) return (value) => (typeof value === 'string' ? wholeNumber(value) : value);
  if (/^float\d+$/.test(type)) return (value) => (typeof value === 'string' ? Number(value) : value);
  const [, kind, inner] = /^(list|struct)<(.*)>$/s.exec(type) ?? [];
  if (kind === 'list') {
    const item = reviverFor(inner);
    return item && ((list) => (Array.isArray(list) ? list.map(item) : list));
  }
  return kind === 'struct' ? structReviver(inner) : undefined;
}

function wholeNumber(digits: string): number | bigint {
  const number = Number(digits);
  return Number.isSafeInteger(number) ? number : BigInt(digits);
}

function structReviver(fields: string): Revive {
  const revivers = new Map(fieldsOf(fields).map(([name, type]) => [name, reviverFor(type)]));
  return (value) => {
    const struct = value as Row | null;
    for (const [name, revive] of revivers) {
      if (revive && struct && Object.hasOwn(struct, name)) struct[name] = revive(struct[name]);
    }
    return struct;
  };
}

/** Splits `a: int64, b: list<string>`. A name runs to its colon, and a type to a comma outside its brackets. */
function fieldsOf(text: string): [name: string, type: string][] {
  const fields: [string, string][] = [];
  for (let start = 0, colon = text.indexOf(': '); colon >= 0; colon = text.indexOf(': ', start)) {
    let end = colon;
    for (let depth = 0; end < text.length && (depth > 0 || !text.startsWith(', ', end)); end++) {
      depth += text[end] === '<' ? 1 : text[end] === '>' ? -1 : 0;
    }
    fields.push([text.slice(start, colon), text.slice(colon + 2, end)]);
    start = end + 2;
  }
  return fields;
}
