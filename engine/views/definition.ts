import { z } from 'zod';
import { BodkinError, placing } from '../errors.ts';
import { entriesOf, parseJson, pointerTo } from '../frontends/plan/json.ts';
import { readPlan } from '../frontends/plan/read.ts';
import { planSchema } from '../frontends/plan/schema.ts';
import { validate } from '../frontends/plan/validate.ts';
import { readParams } from '../frontends/plan/values.ts';
import type { Param, Query } from '../frontends/query.ts';
import { readSql } from '../frontends/sql/index.ts';
import { parseType } from '../types/parse-type.ts';
import { type DeclaredParam, isParamType, typedParam } from './params.ts';

const paramSchema = z
  .strictObject({
    type: z.string().meta({ description: 'A type of single values, or a list of one.', example: 'list<string>' }),
    default: z.unknown().optional().describe('Without one, the param is required. It may be null.'),
    example: z.unknown().optional().describe('A value to check the view with, and to show in its OpenAPI operation.'),
    description: z.string().optional(),
  })
  .meta({ id: 'ViewParam' });

export const viewSchema = z
  .strictObject({
    plan: planSchema.optional(),
    sql: z.string().optional().describe('A SELECT, in place of `plan`. It reads a param as `$name`.'),
    params: z.record(z.string(), paramSchema).optional(),
    description: z.string().optional(),
  })
  .meta({ id: 'ViewDefinition' });

type ViewJson = z.input<typeof viewSchema>;
type ParamJson = z.input<typeof paramSchema>;

export interface ViewDefinition {
  /** As it was saved. */
  readonly json: ViewJson;
  /** That of its text. */
  readonly length: number;
  readonly params: ReadonlyMap<string, DeclaredParam>;
}

/** They share a query string with a view's params. */
export const RESERVED_PARAMS = ['format', 'numbers', 'limit', 'cursor', 'token'];

/** Reads the JSON that saves a view. It checks the shape and the params, but not the query. */
export function definitionOf(text: string): ViewDefinition {
  const json = parseJson(text);
  validate(viewSchema, json);
  if ((json.plan === undefined) === (json.sql === undefined)) {
    throw new BodkinError('invalid_request', 'A view has either "plan" or "sql".');
  }
  const params = new Map(entriesOf<ParamJson>(json.params ?? {}).map(([name, param]) => [name, declare(name, param)]));
  for (const name of Object.keys(json.plan?.params ?? {})) {
    if (!params.has(name)) continue;
    const message = `The plan's own param "${name}" would hide the view's. Give the view's a default instead.`;
    throw new BodkinError('invalid_request', message, { pointer: pointerTo('/plan/params', name) });
  }
  return { json, length: text.length, params };
}

const definitions = new WeakMap<object, ViewDefinition>();

/** The definition in a view's manifest. */
export function viewOf(manifest: { readonly view?: string }): ViewDefinition {
  const definition = definitions.get(manifest) ?? definitionOf(manifest.view ?? '');
  definitions.set(manifest, definition);
  return definition;
}

/** The view's query, with a value for each of its params. */
export async function queryOf({ json }: ViewDefinition, params: ReadonlyMap<string, Param>): Promise<Query> {
  return json.sql === undefined ? readPlan(json.plan, params, '/plan') : readSql(json.sql, params);
}

function declare(name: string, json: ParamJson): DeclaredParam {
  const pointer = pointerTo('/params', name);
  if (!/^[\p{L}\d][\p{L}\d_]*$/u.test(name)) {
    const message = "A param's name has letters, digits and underscores, and starts with no underscore.";
    throw new BodkinError('invalid_request', message, { pointer });
  }
  if (RESERVED_PARAMS.includes(name)) {
    throw new BodkinError('invalid_request', `"${name}" is an option of a result. Rename the param.`, { pointer });
  }
  const type = placing({ pointer: `${pointer}/type` }, () => parseType(json.type));
  if (!isParamType(type)) {
    const message = 'A param is a single value, or a list of single values.';
    throw new BodkinError('invalid_request', message, { pointer: `${pointer}/type` });
  }
  const read = (key: 'default' | 'example'): Param | undefined => {
    const given = json[key] === undefined ? undefined : readParams({ [key]: json[key] }, pointer).get(key);
    return given && placing({ pointer: `${pointer}/${key}` }, () => typedParam(name, type, given));
  };
  return { type, default: read('default'), example: read('example') };
}
