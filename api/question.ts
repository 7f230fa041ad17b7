import {
  isMultipartRequest,
  MaxTotalSizeExceededError,
  MultipartParseError,
  type MultipartPart,
  parseMultipartRequest,
} from '@remix-run/multipart-parser';
import {
  BodkinError,
  contentTypeOf,
  cutMember,
  type OpenQuery,
  type Param,
  parseJson,
  type Query,
  readParams,
  readPlan,
  type TextOptions,
  TooLargeError,
  type Upload,
} from '../engine/index.ts';
import type { Asker } from './visible-rows.ts';

const MAX_JSON_BYTES = 16 * 2 ** 20;
const MAX_PARTS = 256;

/** What a request asks, whatever route or front end it came by. */
export interface Question extends Partial<OpenQuery> {
  readonly query: Query;
  /** The same for the same query, and for no other. It is also the `form`, unless that is given. */
  readonly identity: string;
  /** Tables for this request alone. They hide stored ones. */
  readonly uploads?: ReadonlyMap<string, GivenTable>;
  /** The query is that of this view, so the tables that it names need no scope. */
  readonly view?: { readonly name: string; readonly params: ReadonlyMap<string, Param> };
}

export type GivenTable = Omit<Upload, 'body'> & { readonly content: Blob };

/** Reads a plan, alone or with its tables as multipart/form-data. Those are held in memory. */
export async function readQuestion(request: Request, text: TextOptions, asker: Asker): Promise<Question> {
  if (!isMultipartRequest(request)) return planQuestion(await readText(request), asker);
  const parts = await readParts(request, asker.catalog.runtime.arena.capacityBytes / 8);
  const plan = parts.get('plan');
  if (!plan) throw new BodkinError('invalid_request', 'A multipart query needs a part named "plan".');
  if (plan.size > MAX_JSON_BYTES) throw jsonTooLarge();
  parts.delete('plan');
  const uploads = [...parts].map(([name, part]) => {
    const contentType = contentTypeOf(part.filename ?? '') ?? part.mediaType;
    return [name, { content: new Blob(part.content as Uint8Array<ArrayBuffer>[]), contentType, text }] as const;
  });
  return { uploads: new Map(uploads), ...(await planQuestion(plan.text, asker)) };
}

/** A JSON body, of any declared type, since curl and browsers call it a form or text by default. */
export async function readText(request: Request): Promise<string> {
  const declared = request.headers.get('content-length');
  if (Number(declared) > MAX_JSON_BYTES) throw jsonTooLarge();
  if (declared !== null || !request.body) return request.text();
  const chunks: Uint8Array<ArrayBuffer>[] = [];
  let bytes = 0;
  for await (const chunk of request.body.values({ preventCancel: true })) {
    chunks.push(chunk);
    bytes += chunk.length;
    if (bytes > MAX_JSON_BYTES) throw jsonTooLarge();
  }
  return new Blob(chunks).text();
}

function planQuestion(text: string, asker: Asker): Promise<Question> {
  return questionInJson(
    {
      identity: `plan ${text}`,
      paramsOf: (json) => readParams(json, '/params'),
      queryOf: (params) => readPlan(parseJson(text), asker.caller.params, '', params),
    },
    asker,
  );
}

/** How a front end reads a request that is a JSON object, whose "params" may differ between two runs of one query. */
interface JsonQuestion {
  /** A word or two, and then the request. */
  readonly identity: string;
  paramsOf(json: Record<string, unknown>): Map<string, Param>;
  /** Reads the whole request, and raises any fault in it. Without `params`, it reads those too. */
  queryOf(params?: ReadonlyMap<string, Param>): Query | Promise<Query>;
}

/** Only the params are read of a request whose rest is known. */
export async function questionInJson(reader: JsonQuestion, { catalog, caller }: Asker): Promise<Question> {
  const { identity } = reader;
  const { rest, params } = paramsApart(reader) ?? { rest: identity };
  const key = caller.params.size > 0 ? caller.key + rest : rest;
  const read = (open: ReadonlyMap<string, Param>): Query | Promise<Query> => reader.queryOf(params && open);
  return { identity, ...(await catalog.plans.queries.get(key, params ?? new Map(), read)) };
}

function paramsApart({ identity, paramsOf }: JsonQuestion): { rest: string; params: Map<string, Param> } | undefined {
  const cut = cutMember(identity, 'params');
  try {
    return cut && { rest: cut.rest, params: paramsOf(parseJson(cut.member) as Record<string, unknown>) };
  } catch (error) {
    // Reading the whole request will tell where the fault lies.
    if (error instanceof BodkinError) return undefined;
    throw error;
  }
}

async function readParts(request: Request, maxBytes: number): Promise<Map<string, MultipartPart>> {
  const parts = new Map<string, MultipartPart>();
  try {
    const limits = { maxFileSize: Infinity, maxTotalSize: maxBytes, maxParts: MAX_PARTS };
    for await (const part of parseMultipartRequest(request, limits)) {
      if (!part.name || parts.has(part.name)) {
        throw new BodkinError('invalid_request', 'Each part of a multipart query needs a name of its own.');
      }
      parts.set(part.name, part);
    }
  } catch (error) {
    if (error instanceof MaxTotalSizeExceededError) {
      throw new TooLargeError('A multipart query', maxBytes, 'Upload its tables first, or raise --memory.');
    }
    if (!(error instanceof MultipartParseError)) throw error;
    throw new BodkinError('invalid_request', `The multipart body cannot be read: ${error.message}.`);
  }
  return parts;
}

function jsonTooLarge(): TooLargeError {
  return new TooLargeError('A JSON request', MAX_JSON_BYTES, 'Send large data as a table.');
}
