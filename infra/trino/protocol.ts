import { z } from 'zod';
import { BodkinError, type ClusterCall, type ErrorCode } from '../../engine/index.ts';
import type { Connection } from './connection.ts';

export interface TypeSignature {
  readonly rawType: string;
  /** A number, a type, or a row's field. */
  readonly arguments: readonly { readonly value: unknown }[];
}

const failureSchema = z.object({ message: z.string().nullish(), errorName: z.string(), errorType: z.string() });

const resultsSchema = z.object({
  id: z.string(),
  nextUri: z.url().nullish(),
  columns: z.array(z.object({ name: z.string(), typeSignature: z.custom<TypeSignature>() })).nullish(),
  data: z.custom<unknown[][]>(Array.isArray).nullish(),
  error: failureSchema.nullish(),
});

export type QueryResults = z.infer<typeof resultsSchema>;

/** Each answer to a statement, up to the last. A query that is left before then, for any reason, is cancelled. */
export async function* resultsOf(
  connection: Connection,
  sql: string,
  call: ClusterCall,
): AsyncGenerator<QueryResults, void> {
  let nextUri: string | null | undefined;
  try {
    do {
      const results = parse(await (nextUri ? connection.get(nextUri, call.signal) : connection.post(sql, call.signal)));
      nextUri = results.nextUri;
      if (results.error) throw faultOf(results.error, results.id, call);
      yield results;
    } while (nextUri);
  } finally {
    if (nextUri) await connection.cancel(nextUri);
  }
}

function parse(text: string): QueryResults {
  try {
    return resultsSchema.parse(JSON.parse(text));
  } catch {
    throw notTrino();
  }
}

export function notTrino(): BodkinError {
  return new BodkinError('source_unavailable', "The Trino cluster's answer does not follow its protocol.");
}

/** Only numbers are ever cast there, so a cast that fails is out of range. */
const OVERFLOWS = ['NUMERIC_VALUE_OUT_OF_RANGE', 'INVALID_CAST_ARGUMENT'];
const MISSING = ['CATALOG_NOT_FOUND', 'SCHEMA_NOT_FOUND', 'TABLE_NOT_FOUND'];

function faultOf(
  { message, errorName, errorType }: z.infer<typeof failureSchema>,
  id: string,
  { quotes }: ClusterCall,
): BodkinError {
  if (OVERFLOWS.includes(errorName)) {
    return new BodkinError(
      'overflow',
      `Overflow: a value is out of range for its type.${quotes === 'none' ? '' : ` Trino says: ${message}`}`,
    );
  }
  let code: ErrorCode = errorType === 'INSUFFICIENT_RESOURCES' ? 'limit_exceeded' : 'source_unavailable';
  if (errorName === 'QUERY_QUEUE_FULL') code = 'overloaded';
  if (quotes === 'all' && MISSING.includes(errorName)) code = 'not_found';
  const detail = quotes === 'all' ? `: ${message}` : `. Its query ${id} has the details.`;
  return new BodkinError(code, `Trino failed with ${errorName}${detail}`);
}
