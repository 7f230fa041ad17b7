import {
  BodkinError,
  clusterRegistration,
  type Expectation,
  parseJson,
  type TableWriter,
  type TextOptions,
  textOptionsSchema,
  type Upload,
  type Written,
} from '../../engine/index.ts';
import { OPERATIONS } from '../../openapi/operations.ts';
import { sourceRequest } from '../../openapi/schemas.ts';
import { HttpError } from '../problem.ts';
import { readText } from '../question.ts';
import type { Call, Router } from '../router.ts';
import { parse } from '../validation.ts';
import { describeStored, respondWithTable, tableOf } from './table-reads.ts';

interface Conditions {
  readonly 'If-Match'?: string;
  readonly 'If-None-Match'?: '*';
}

type WriteCall = Call & { readonly headers: Conditions };

export function routeTableWrites(router: Router): void {
  router.handle(OPERATIONS.putTable, async (call) => {
    const upload = uploadOf(call.request, call.query);
    return respond(call, await write(call, (writer) => writer.replace(upload)));
  });

  router.handle(OPERATIONS.appendRows, async (call) => {
    const upload = uploadOf(call.request, call.query);
    return respond(call, await write(call, (writer) => writer.append(upload, call.headers['Idempotency-Key'])));
  });

  router.handle(OPERATIONS.registerSource, async (call) => {
    call.caller.requireAdmin();
    const { url, trino } = parse(sourceRequest, parseJson(await readText(call.request)), 'The source');
    const given = Object.entries(call.context.req.query());
    const options = Object.fromEntries(given.filter(([name]) => Object.hasOwn(textOptionsSchema.shape, name)));
    const source = url === undefined ? clusterRegistration(trino ?? '') : { url, options };
    return respond(call, await write(call, (writer) => writer.register(source)));
  });

  router.handle(OPERATIONS.dropTable, async (call) => {
    await write(call, (writer) => writer.drop());
    return call.context.body(null, 204);
  });
}

export async function write<Result>(
  call: WriteCall,
  action: (writer: TableWriter) => Promise<Result>,
): Promise<Result> {
  const { caller, catalog, headers, request } = call;
  const name = tableOf(call);
  caller.require('write', name);
  const written = await catalog
    .write(name, { expected: expectationOf(headers), signal: request.signal }, action)
    .catch((error) => Promise.reject(caller.censor(error, name)));
  catalog.sweepIfDue();
  return written;
}

function respond(call: Call, written: Written): Response {
  return respondWithTable(
    describeStored(tableOf(call), written),
    written.replayed ? { 'idempotent-replayed': 'true' } : {},
  );
}

function uploadOf(request: Request, text: TextOptions): Upload {
  const contentType = request.headers.get('content-type') ?? undefined;
  if (contentType?.toLowerCase().startsWith('multipart/')) {
    throw new HttpError(415, 'unsupported', 'Send the file itself as the body, as `curl -T FILE` does, not as a form.');
  }
  const encoding = request.headers.get('content-encoding') ?? 'identity';
  if (!/^(identity|(x-)?gzip)$/i.test(encoding)) {
    throw new HttpError(415, 'unsupported', `A body may be compressed with gzip, but not with ${encoding}.`);
  }
  return { body: request.body ?? new Blob().stream(), contentType, text };
}

function expectationOf({ 'If-Match': match, 'If-None-Match': noneMatch }: Conditions): Expectation | undefined {
  if (match === undefined) return noneMatch && 'absent';
  if (noneMatch) throw new BodkinError('invalid_request', 'Send If-Match or If-None-Match, not both.');
  if (match === '*') return 'present';
  // A proxy that compresses a response marks its ETag weak. The version is the same.
  return match.split(',').map((tag) => Number(/^\s*(?:W\/)?"?(\d+)"?\s*$/.exec(tag)?.[1]));
}
