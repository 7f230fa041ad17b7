import type { RouteConfig } from '@hono/zod-openapi';
import { z } from 'zod';
import { FILE_TYPES, planSchema, RESULT_FORMATS, textOptionsSchema } from '../engine/index.ts';
import * as schemas from './schemas.ts';
import { sqlOptions, sqlRequest } from './sql-schemas.ts';
import { mintedToken, tokenRequest } from './token-schemas.ts';

/** One operation of the API. The app routes and validates by it, and the OpenAPI document is made from it. */
export interface Operation extends RouteConfig {
  readonly request?: RouteConfig['request'] & { readonly query?: z.ZodObject; readonly headers?: z.ZodObject };
}

const TOKEN_IF_ANY: Operation['security'] = [{}, { bearer: [] }, { basic: [] }];

const BYTES = { schema: { type: 'string', format: 'binary' } } as const;

export function json(description: string, schema: z.ZodType): RouteConfig['responses'][string] {
  return { description, content: { 'application/json': { schema } } };
}

const planBody = {
  required: true,
  content: {
    'application/json': { schema: planSchema },
    'multipart/form-data': {
      schema: z
        .object({ plan: planSchema })
        .catchall(z.string().meta({ format: 'binary' }))
        .describe('Every part but `plan` is a table for this request alone.'),
    },
  },
};

const sqlBody = { required: true, content: { 'application/json': { schema: sqlRequest } } };

const fileBody = {
  required: true,
  description: 'A file, maybe gzipped. It is recognized by its first bytes, and then by its `Content-Type`.',
  content: Object.fromEntries([...FILE_TYPES.values(), 'application/octet-stream'].map((type) => [type, BYTES])),
};

export const rows = {
  description: 'The rows. A failure after the first byte aborts the transfer.',
  headers: z.object({
    Link: z.string().optional().describe('The next page, as `rel="next"`.'),
    ETag: z.string().optional().describe('For `If-None-Match`. A result that reads the clock or a file has none.'),
  }),
  content: Object.fromEntries(
    RESULT_FORMATS.map(({ name, mediaType }) => [mediaType, name === 'json' ? { schema: schemas.jsonResult } : BYTES]),
  ),
};

const table = {
  ...json('The table.', schemas.tableInfo),
  headers: z.object({ ETag: z.string().describe('The version, for `If-Match`.') }),
};

const appended = {
  ...table,
  headers: table.headers.extend({
    'Idempotent-Replayed': z
      .literal('true')
      .optional()
      .describe('This is the answer to an earlier request with the key.'),
  }),
};

export const nothingMerged = { description: 'The plan merges nothing but nulls.' };

export const OPERATIONS = {
  query: {
    method: 'post',
    path: '/v1/query',
    tags: ['Queries'],
    summary: 'Run a plan',
    request: { query: schemas.resultOptions.extend(textOptionsSchema.shape), body: planBody },
    responses: { 200: rows, 204: nothingMerged, 304: schemas.notModified },
  },
  explain: {
    method: 'post',
    path: '/v1/explain',
    tags: ['Queries'],
    summary: "Show a plan's columns and its optimized form, without running it",
    request: { query: textOptionsSchema, body: planBody },
    responses: { 200: json('The explanation.', schemas.explanation), 204: nothingMerged },
  },
  getSql: {
    method: 'get',
    path: '/v1/sql',
    tags: ['Queries'],
    summary: 'Run a SELECT from the URL',
    request: { query: sqlOptions },
    responses: { 200: rows, 304: schemas.notModified },
  },
  postSql: {
    method: 'post',
    path: '/v1/sql',
    tags: ['Queries'],
    summary: 'Run a SELECT',
    request: { query: schemas.resultOptions, body: sqlBody },
    responses: { 200: rows, 304: schemas.notModified },
  },
  explainSql: {
    method: 'post',
    path: '/v1/sql/explain',
    tags: ['Queries'],
    summary: "Show a SELECT's columns and its optimized plan, without running it",
    request: { body: sqlBody },
    responses: { 200: json('The explanation.', schemas.explanation) },
  },
  listFunctions: {
    method: 'get',
    path: '/v1/functions',
    tags: ['Queries'],
    summary: 'List the functions that formulas may call',
    security: [],
    responses: { 200: json('Every function.', schemas.functionList) },
  },
  listTables: {
    method: 'get',
    path: '/v1/tables',
    tags: ['Tables'],
    summary: 'List the tables',
    responses: { 200: json('Every table, by name.', schemas.tableList) },
  },
  putTable: {
    method: 'put',
    path: '/v1/tables/{name}',
    tags: ['Tables'],
    summary: 'Create or replace a table',
    request: { params: schemas.tableParams, query: textOptionsSchema, headers: schemas.writeHeaders, body: fileBody },
    responses: { 200: table },
  },
  describeTable: {
    method: 'get',
    path: '/v1/tables/{name}',
    tags: ['Tables'],
    summary: 'Describe a table',
    request: { params: schemas.tableParams, query: schemas.versionOption },
    responses: { 200: table },
  },
  dropTable: {
    method: 'delete',
    path: '/v1/tables/{name}',
    tags: ['Tables'],
    summary: 'Drop a table with all its versions',
    request: { params: schemas.tableParams, headers: schemas.writeHeaders.pick({ 'If-Match': true }) },
    responses: { 204: { description: 'The table is gone.' } },
  },
  readRows: {
    method: 'get',
    path: '/v1/tables/{name}/rows',
    tags: ['Tables'],
    summary: "Read a table's rows",
    request: { params: schemas.tableParams, query: schemas.resultOptions.extend(schemas.versionOption.shape) },
    responses: { 200: rows, 304: schemas.notModified },
  },
  appendRows: {
    method: 'post',
    path: '/v1/tables/{name}/rows',
    tags: ['Tables'],
    summary: 'Append rows, matching columns by name',
    request: { params: schemas.tableParams, query: textOptionsSchema, headers: schemas.appendHeaders, body: fileBody },
    responses: { 200: appended },
  },
  registerSource: {
    method: 'put',
    path: '/v1/tables/{name}/source',
    tags: ['Tables'],
    summary: 'Register a file or a Trino table that stays where it is',
    request: {
      params: schemas.tableParams,
      query: textOptionsSchema,
      headers: schemas.writeHeaders,
      body: { required: true, content: { 'application/json': { schema: schemas.sourceRequest } } },
    },
    responses: { 200: table },
  },
  listVersions: {
    method: 'get',
    path: '/v1/tables/{name}/versions',
    tags: ['Tables'],
    summary: "List a table's kept versions",
    request: { params: schemas.tableParams, query: schemas.historyOptions },
    responses: { 200: json('The versions.', schemas.versionList) },
  },
  mintToken: {
    method: 'post',
    path: '/v1/tokens',
    tags: ['Service'],
    summary: 'Mint a token',
    request: { body: { required: true, content: { 'application/json': { schema: tokenRequest } } } },
    responses: { 200: json('The token.', mintedToken) },
  },
  metrics: {
    method: 'get',
    path: '/metrics',
    tags: ['Service'],
    summary: "Get this replica's metrics; with an admin token, its memory too",
    security: TOKEN_IF_ANY,
    responses: { 200: { description: "Prometheus's text format.", content: { 'text/plain': { schema: z.string() } } } },
  },
  health: {
    method: 'get',
    path: '/healthz',
    tags: ['Service'],
    summary: 'Check that the server answers',
    security: [],
    responses: { 200: json('It does.', schemas.health) },
  },
  openApi: {
    method: 'get',
    path: '/openapi.json',
    tags: ['Service'],
    summary: 'Get this document',
    security: TOKEN_IF_ANY,
    responses: { 200: json('OpenAPI 3.1.', z.record(z.string(), z.unknown())) },
  },
} satisfies Record<string, Operation>;
