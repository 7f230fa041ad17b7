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
  type Param,
  parseJson,
  type Query,
  readPlan,
  type TextOptions,
  TooLargeError,
  type Upload,
} from '../engine/index.ts';
import type { Asker } from './visible-rows.ts';

const MAX_JSON_BYTES = 16 * 2 ** 20;
const MAX_PARTS = 256;

/** What a request asks, whatever route or front end it came by. */
export interface Question {
  readonly query: Query;
  /** The same for the same query, and for no other: it keys ETags and caches. */
  readonly identity: string;
  /** Tables for this request alone. They hide stored ones. */
  readonly uploads?: ReadonlyMap<string, GivenTable>;
  /** The query is that of this view, so the tables that it names need no scope. */
  readonly view?: { readonly name: string; readonly params: ReadonlyMap<string, Param> };
}

export type GivenTable = Omit<Upload, 'body'> & { readonly content: Blob };

/** Reads a plan, alone or with its tables as multipart/form-data. Those are held in memory. */
export async function readQuestion(request: Request, text: TextOptions, asker: Asker): Promise<Question> {
  if (!isMultipartRequest(request)) return questionOf(await readText(request), asker);
  const parts = await readParts(request, asker.catalog.runtime.arena.capacityBytes / 8);
  const plan = parts.get('plan');
  if (!plan) throw new BodkinError('invalid_request', 'A multipart query needs a part named "plan".');
  if (plan.size > MAX_JSON_BYTES) throw jsonTooLarge();
  parts.delete('plan');
  const uploads = [...parts].map(([name, part]) => {
    const contentType = contentTypeOf(part.filename ?? '') ?? part.mediaType;
    return [name, { content: new Blob(part.content as Uint8Array<ArrayBuffer>[]), contentType, text }] as const;
  });
  return { ...questionOf(plan.text, asker), uploads: new Map(uploads) };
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

function questionOf(plan: string, { catalog: { plans }, caller }: Asker): Question {
  const identity = `plan ${plan}`;
  const key = caller.params.size > 0 ? caller.key + identity : identity;
  return { query: plans.query(key) ?? plans.addQuery(key, readPlan(parseJson(plan), caller.params)), identity };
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
