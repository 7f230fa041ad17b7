import { distance } from 'fastest-levenshtein';
import type { z } from 'zod';
import { BodkinError, nearestName } from '../engine/index.ts';

/** What each schema makes of a request with no options. */
const DEFAULTS = new WeakMap<z.ZodObject, unknown>();

export function parse<Schema extends z.ZodType>(schema: Schema, given: unknown, what: string): z.output<Schema> {
  const { data, error } = schema.safeParse(given);
  if (!error) return data as z.output<Schema>;
  const [{ path, message }] = error.issues;
  throw new BodkinError(
    'invalid_request',
    `${what}${path.length ? ` "${path.join('.')}"` : ''}: ${message}.`.replace(/\.\.$/, '.'),
  );
}

/** Tools add options of their own, which pass. One that is a slip for a real option would silently change nothing. */
export function readQuery(schema: z.ZodObject, given: Record<string, string>): unknown {
  const names = Object.keys(given);
  if (names.length === 0 && DEFAULTS.has(schema)) return DEFAULTS.get(schema);
  // A loose schema's route reads the other names itself.
  for (const name of schema.def.catchall ? [] : names) {
    if (Object.hasOwn(schema.shape, name)) continue;
    const nearest = nearestName(name, Object.keys(schema.shape));
    if (nearest && distance(name.toLowerCase(), nearest.toLowerCase()) <= 1) {
      throw new BodkinError('invalid_request', `There is no option "${name}". Did you mean "${nearest}"?`);
    }
  }
  const options = parse(schema, given, 'The option');
  if (names.length === 0) DEFAULTS.set(schema, Object.freeze(options));
  return options;
}

export function readHeaders(schema: z.ZodObject, headers: Headers): unknown {
  const given = Object.keys(schema.shape).map((name) => [name, headers.get(name) ?? undefined]);
  return parse(schema, Object.fromEntries(given), 'The header');
}
