import type { z } from 'zod';
import {
  BodkinError,
  ClusterTimeoutError,
  type ErrorCode,
  PreconditionError,
  StoreError,
  TooLargeError,
} from '../engine/index.ts';
import type { problem } from '../openapi/schemas.ts';

const STATUS: Readonly<Record<ErrorCode, number>> = {
  invalid_request: 400,
  syntax_error: 400,
  unknown_name: 400,
  invalid_formula: 400,
  invalid_file: 400,
  unauthorized: 401,
  forbidden: 403,
  not_found: 404,
  conflict: 409,
  schema_mismatch: 422,
  invalid_value: 422,
  overflow: 422,
  limit_exceeded: 422,
  unsupported: 422,
  internal: 500,
  source_unavailable: 502,
  overloaded: 503,
};

/** A fault of HTTP itself, which has a status of its own. */
export class HttpError extends BodkinError {
  readonly status: number;
  readonly headers: Readonly<Record<string, string>>;

  constructor(status: number, code: ErrorCode, message: string, headers: Record<string, string> = {}) {
    super(code, message);
    this.status = status;
    this.headers = headers;
  }
}

/** Whether the server or its store failed, and not the request. Such a fault belongs in the log. */
export function isServerFault(error: unknown): boolean {
  return !(error instanceof BodkinError) || error instanceof StoreError || error.code === 'internal';
}

export function problemResponse(error: unknown): Response {
  const { body, headers } = describeProblem(error);
  return new Response(JSON.stringify(body), { status: body.status, headers });
}

/** An error that is not Bodkin's own shows nothing of itself. */
export function describeProblem(error: unknown): { body: z.infer<typeof problem>; headers: Record<string, string> } {
  const fault = error instanceof BodkinError ? error : new BodkinError('internal', 'The server failed. See its log.');
  const { code, message, place } = fault;
  const status = statusOf(fault);
  const title = code[0].toUpperCase() + code.slice(1).replace('_', ' ');
  const body: z.infer<typeof problem> = { title, status, code, detail: message, ...place };
  const headers = {
    'content-type': 'application/problem+json',
    ...(status === 401 && { 'www-authenticate': 'Basic realm="Bodkin", Bearer' }),
    ...(status === 503 && { 'retry-after': '1' }),
    ...(fault instanceof HttpError && fault.headers),
  };
  return { body, headers };
}

function statusOf(error: BodkinError): number {
  if (error instanceof HttpError) return error.status;
  if (error instanceof PreconditionError) return 412;
  if (error instanceof TooLargeError) return 413;
  if (error instanceof ClusterTimeoutError) return 504;
  return error instanceof StoreError ? 503 : STATUS[error.code];
}
