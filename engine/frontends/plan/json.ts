import { BodkinError } from '../../errors.ts';
import { checkLimit } from '../../limits.ts';

/** A JSON number that a double would not give back as it was written, such as 9007199254740993 or 1.0. */
export class JsonNumber {
  readonly digits: string;

  constructor(digits: string) {
    this.digits = digits;
  }

  valueOf(): number {
    return Number(this.digits);
  }
}

type JsonObject = Record<string, unknown>;

/** JavaScript lists keys such as "2024" first, but columns keep the order in which they were written. */
const WRITTEN_ORDER = new WeakMap<object, readonly string[]>();

/** Parses JSON, and keeps what `JSON.parse` loses: exact digits, the order of keys, and keys that are repeated. */
export function parseJson(text: string): unknown {
  try {
    JSON.parse(text);
  } catch (error) {
    throw new BodkinError('invalid_request', `This is not JSON: ${(error as Error).message}`);
  }
  return new ValidJson(text).value(0);
}

/**
 * Cuts the object or list under one key out of the text of an object, whose rest keeps the brackets. It checks nothing:
 * the whole is valid if the member is, and the rest ever was with another.
 */
export function cutMember(text: string, key: string): { member: string; start: number; rest: string } | undefined {
  const quoted = `"${key}"`;
  let [depth, start, isNext] = [0, -1, false];
  for (let at = text.includes(quoted) ? 0 : text.length; at < text.length; at++) {
    const character = text[at];
    if (character === '"') {
      if (depth === 1) isNext = text.startsWith(quoted, at);
      for (at++; at < text.length && text[at] !== '"'; at++) if (text[at] === '\\') at++;
    } else if (character === '{' || character === '[') {
      if (depth++ === 1 && isNext) start = at;
    } else if ((character === '}' || character === ']') && --depth === 1 && start >= 0) {
      return { member: text.slice(start, at + 1), start, rest: text.slice(0, start + 1) + text.slice(at) };
    }
  }
  return undefined;
}

/** An object's entries, in the order in which `parseJson` met them. */
export function entriesOf<Item>(object: Readonly<Record<string, Item>>): [string, Item][] {
  return WRITTEN_ORDER.get(object)?.map((key) => [key, object[key]]) ?? Object.entries(object);
}

/** The JSON pointer to a member. */
export function pointerTo(parent: string, key: PropertyKey): string {
  return `${parent}/${typeof key === 'string' ? key.replaceAll('~', '~0').replaceAll('/', '~1') : String(key)}`;
}

/** Refuses a value that is too deep to walk by recursion, or that holds itself. */
export function checkJsonDepth(json: unknown, depth = 0): void {
  if (typeof json !== 'object' || json === null || ArrayBuffer.isView(json)) return;
  checkLimit('jsonDepth', depth);
  for (const member of Array.isArray(json) ? json : Object.values(json)) checkJsonDepth(member, depth + 1);
}

const SEPARATORS = /[\s,:]*/y;
const BARE_VALUE = /[^\s,\]}]+/y;

/** Walks text that is known to be valid, so it needs no grammar. */
class ValidJson {
  readonly #text: string;
  #at = 0;

  constructor(text: string) {
    this.#text = text;
  }

  value(depth: number): unknown {
    const first = this.#peek();
    if (first === '"') return this.#string();
    if (first !== '[' && first !== '{') return this.#bare();
    checkLimit('jsonDepth', depth);
    this.#at++;
    const container = first === '[' ? this.#items(depth + 1) : this.#members(depth + 1);
    this.#at++;
    return container;
  }

  #peek(): string {
    SEPARATORS.lastIndex = this.#at;
    SEPARATORS.test(this.#text);
    this.#at = SEPARATORS.lastIndex;
    return this.#text[this.#at];
  }

  #items(depth: number): unknown[] {
    const items: unknown[] = [];
    while (this.#peek() !== ']') items.push(this.value(depth));
    return items;
  }

  #members(depth: number): JsonObject {
    const object: JsonObject = {};
    const keys: string[] = [];
    while (this.#peek() !== '}') {
      const key = this.#string();
      if (Object.hasOwn(object, key)) throw new BodkinError('invalid_request', `The key "${key}" appears twice.`);
      const value = this.value(depth);
      if (key !== '__proto__') object[key] = value;
      else Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
      keys.push(key);
    }
    if (keys.some((key) => key >= '0' && key < ':')) WRITTEN_ORDER.set(object, keys);
    return object;
  }

  #string(): string {
    const start = this.#at;
    let escaped = false;
    for (this.#at++; this.#text[this.#at] !== '"'; this.#at++) {
      if (this.#text[this.#at] !== '\\') continue;
      escaped = true;
      this.#at++;
    }
    this.#at++;
    return escaped ? JSON.parse(this.#text.slice(start, this.#at)) : this.#text.slice(start + 1, this.#at - 1);
  }

  #bare(): unknown {
    BARE_VALUE.lastIndex = this.#at;
    BARE_VALUE.test(this.#text);
    const written = this.#text.slice(this.#at, BARE_VALUE.lastIndex);
    this.#at = BARE_VALUE.lastIndex;
    const number = Number(written);
    if (Number.isNaN(number)) return JSON.parse(written);
    return String(number) === written && Math.abs(number) <= Number.MAX_SAFE_INTEGER ? number : new JsonNumber(written);
  }
}
