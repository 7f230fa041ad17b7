import { z } from 'zod';
import {
  type DataType,
  type Field,
  type Manifest,
  typeName,
  type ViewDefinition,
  viewOf,
  viewSchema,
} from '../engine/index.ts';
import { json, nothingMerged, type Operation, rows } from './operations.ts';
import * as schemas from './schemas.ts';

/** Stands for a view's own params, which its own operation lists. */
const ANY_PARAMS = {
  name: 'params',
  in: 'query',
  description: "The view's params, each under its own name, as in `?minPrice=50`.",
  style: 'form',
  explode: true,
  schema: { type: 'object', additionalProperties: true },
} as const;

export const viewInfo = viewSchema
  .extend({ name: z.string(), version: z.int(), columns: schemas.tableInfo.shape.columns })
  .meta({ id: 'View', description: 'Only an admin who asks for one view sees its `plan` or `sql`.' });

const view = {
  ...json('The view.', viewInfo),
  headers: z.object({ ETag: z.string().describe('The version, for `If-Match`.') }),
};

const LIVE = {
  'text/event-stream': {
    schema: { type: 'string', description: 'A `result` event with the JSON result, now and after every change.' },
  },
} as const;

export const VIEW_OPERATIONS = {
  listViews: {
    method: 'get',
    path: '/v1/views',
    tags: ['Views'],
    summary: 'List the views',
    responses: { 200: json('Every view that the token may read, by name.', z.object({ views: z.array(viewInfo) })) },
  },
  putView: {
    method: 'put',
    path: '/v1/views/{name}',
    tags: ['Views'],
    summary: 'Check a view and save it',
    request: {
      params: schemas.tableParams,
      headers: schemas.writeHeaders,
      body: { required: true, content: { 'application/json': { schema: viewSchema } } },
    },
    responses: { 200: view },
  },
  describeView: {
    method: 'get',
    path: '/v1/views/{name}',
    tags: ['Views'],
    summary: 'Describe a view',
    request: { params: schemas.tableParams },
    responses: { 200: view },
  },
  dropView: {
    method: 'delete',
    path: '/v1/views/{name}',
    tags: ['Views'],
    summary: 'Drop a view',
    request: { params: schemas.tableParams, headers: schemas.writeHeaders.pick({ 'If-Match': true }) },
    responses: { 204: { description: 'The view is gone.' } },
  },
  readView: {
    method: 'get',
    path: '/v1/views/{name}/rows',
    tags: ['Views'],
    summary: 'Run a view, with its params from the query string',
    parameters: [ANY_PARAMS],
    request: { params: schemas.tableParams, query: schemas.resultOptions.loose() },
    responses: {
      200: { ...rows, content: { ...rows.content, ...LIVE } },
      204: nothingMerged,
      304: schemas.notModified,
    },
  },
} satisfies Record<string, Operation>;

export interface DescribedView {
  readonly name: string;
  readonly manifest: Manifest;
  readonly fields: readonly Field[];
}

/** What the operation of each view is made from. */
interface Template {
  readonly parameters: readonly { readonly name: string }[];
  readonly responses: Record<number, { readonly content?: object }>;
}

export interface Document {
  readonly paths: Record<string, { readonly get?: unknown }>;
  readonly components: { readonly schemas: Record<string, { readonly properties?: object }> };
}

/** The document with an operation for each of these views. Params that are `pinned` are not the caller's to give. */
export function withViews(document: Document, views: readonly DescribedView[], pinned: ReadonlySet<string>): Document {
  const template = document.paths[VIEW_OPERATIONS.readView.path].get as Template;
  const result = document.components.schemas.Result;
  const options = template.parameters.filter(({ name }) => name in schemas.resultOptions.shape);
  const paths = { ...document.paths };
  for (const { name, manifest, fields } of views) {
    const definition = viewOf(manifest);
    const properties = { ...result.properties, rows: { type: 'array', items: objectOf(fields) } };
    const content = { ...template.responses[200].content, 'application/json': { schema: { ...result, properties } } };
    const get = {
      // Any other character is written as its number, so that no two views share an id.
      operationId: `view_${name.replace(/[^A-Za-z0-9_]/gu, (other) => `-${other.codePointAt(0)}-`)}`,
      tags: ['Saved views'],
      summary: name,
      description: definition.json.description,
      parameters: [...parametersOf(definition, pinned), ...options],
      responses: { ...template.responses, 200: { ...template.responses[200], content } },
    };
    paths[`/v1/views/${encodeURIComponent(name)}/rows`] = { get };
  }
  return { ...document, paths };
}

function parametersOf(
  { json: { params = {} }, params: declared }: ViewDefinition,
  pinned: ReadonlySet<string>,
): object[] {
  return [...declared]
    .filter(([name]) => !pinned.has(name))
    .map(([name, param]) => ({
      name,
      in: 'query',
      required: !param.default,
      description: params[name].description,
      schema: { ...schemaOf(param.type), default: plain(params[name].default ?? undefined) },
      example: plain(params[name].example),
      ...(param.type.kind === 'list' && { style: 'form', explode: true }),
    }));
}

/** A number with more digits than a double has is shown rounded. */
function plain(value: unknown): unknown {
  return Array.isArray(value) ? value.map(plain) : value?.valueOf();
}

function objectOf(fields: readonly Field[]): object {
  const properties = Object.fromEntries(fields.map(({ name, type }) => [name, nullable(type)]));
  return { type: 'object', properties, required: fields.map(({ name }) => name) };
}

/** A float's infinities are text. */
function nullable(type: DataType): object {
  const schema = schemaOf(type, nullable);
  const infinite = type.kind === 'float' && { type: ['number', 'string', 'null'], pattern: '^-?Infinity$' };
  return { ...schema, type: [...new Set([schema.type, 'null'])], ...infinite };
}

function schemaOf(type: DataType, itemOf: (item: DataType) => object = schemaOf): { type: string } {
  const typed = (name: string, more?: object): { type: string; title: string } => ({
    type: name,
    ...more,
    title: typeName(type),
  });
  switch (type.kind) {
    case 'null':
      return typed('null');
    case 'bool':
      return typed('boolean');
    case 'int':
      return typed('integer', { format: typeName(type) });
    case 'float':
      return typed('number', { format: type.bits === 64 ? 'double' : 'float' });
    case 'decimal':
      return typed('number', { format: 'decimal' });
    case 'binary':
      return typed('string', { contentEncoding: 'base64' });
    case 'date':
    case 'duration':
      return typed('string', { format: type.kind });
    case 'timestamp':
      return typed('string', { format: type.zone ? 'date-time' : 'date-time-local' });
    case 'list':
      return typed('array', { items: itemOf(type.item) });
    case 'struct':
      return typed('object', objectOf(type.fields));
    default:
      return typed('string');
  }
}
