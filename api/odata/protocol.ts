import { BodkinError } from '../../engine/index.ts';
import { textResponse } from '../json-response.ts';
import { describeProblem, HttpError } from '../problem.ts';

/** What every OData response has. */
export const ODATA_HEADERS = { 'odata-version': '4.0', 'cache-control': 'private, no-cache' } as const;

const PAGE_ROWS = 20_000;
const MAX_PAGE_ROWS = 100_000;

/** How the caller wants JSON written. */
export interface JsonStyle {
  readonly hasContext: boolean;
  /** For a reader that has only floats. */
  readonly numbersAsStrings: boolean;
  readonly contentType: string;
}

export function jsonStyleOf(request: Request, format: string | undefined): JsonStyle {
  if (format !== undefined && !/^(application\/)?json(;|$)/i.test(format)) {
    throw new HttpError(406, 'unsupported', `$format takes json here, and not "${format}".`);
  }
  const ranges = (format ?? request.headers.get('accept') ?? '').toLowerCase().split(',');
  const wanted = ranges.find((range) => range.includes('json')) ?? '';
  const hasContext = !wanted.includes('metadata=none');
  const numbersAsStrings = wanted.includes('ieee754compatible=true');
  const contentType = `application/json;odata.metadata=${hasContext ? 'minimal' : 'none'}${numbersAsStrings ? ';IEEE754Compatible=true' : ''}`;
  return { hasContext, numbersAsStrings, contentType };
}

/** The rows to a page, and whether the `Prefer` header set them. */
export function pageSizeOf(request: Request): { rows: number; isPreferred: boolean } {
  const preferred = Number(/\bmaxpagesize\s*=\s*"?(\d+)/i.exec(request.headers.get('prefer') ?? '')?.[1]);
  return { rows: preferred > 0 ? Math.min(preferred, MAX_PAGE_ROWS) : PAGE_ROWS, isPreferred: preferred > 0 };
}

/** The system query options and parameter aliases in a URL, by name. */
export function optionsInUrl(url: URL): Map<string, string> {
  const options = new Map<string, string>();
  for (const [written, text] of url.searchParams) {
    if (!/^[$@]/.test(written)) continue;
    const name = written.startsWith('$') ? written.toLowerCase() : written;
    if (options.has(name)) throw new BodkinError('invalid_request', 'It is given twice.', { pointer: name });
    options.set(name, text);
  }
  return options;
}

export function odataResponse(text: string, contentType: string): Response {
  return textResponse(text, { ...ODATA_HEADERS, 'content-type': contentType });
}

/** A fault in OData's shape. Tools show only the message, so that says where the fault lies. */
export function odataErrorResponse(error: unknown): Response {
  const { body, headers } = describeProblem(error);
  const { status, code, detail, pointer: target, position } = body;
  const where = position === undefined ? '' : `, at character ${position + 1}`;
  const message = target && !detail.includes(`"${target}"`) ? `In ${target}${where}: ${detail}` : detail;
  return new Response(JSON.stringify({ error: { code, message, target } }), {
    status,
    headers: { ...headers, ...ODATA_HEADERS, 'content-type': 'application/json', 'content-language': 'en' },
  });
}
