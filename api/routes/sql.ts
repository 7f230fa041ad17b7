import type { z } from 'zod';
import { parseJson, readSql, readSqlParams } from '../../engine/index.ts';
import { OPERATIONS } from '../../openapi/operations.ts';
import { sqlRequest } from '../../openapi/sql-schemas.ts';
import { type Question, readText } from '../question.ts';
import { respondWithRows } from '../result.ts';
import type { Call, Router } from '../router.ts';
import { parse } from '../validation.ts';
import { respondWithPlan } from './queries.ts';

export function routeSql(router: Router): void {
  router.handle(OPERATIONS.getSql, async (call) => {
    const { q, params } = call.query;
    return respondWithRows(call, await questionOf(`{"sql":${JSON.stringify(q)}}`, call, params));
  });

  router.handle(OPERATIONS.postSql, async (call) =>
    respondWithRows(call, await questionOf(await readText(call.request), call)),
  );

  router.handle(OPERATIONS.explainSql, async (call) =>
    respondWithPlan(call, await questionOf(await readText(call.request), call)),
  );
}

/** A token's pinned params take the place of the caller's. */
async function questionOf(body: string, { catalog: { plans }, caller }: Call, paramsText?: string): Promise<Question> {
  const identity = `sql ${body.length} ${body}${paramsText ?? ''}`;
  const key = caller.params.size > 0 ? caller.key + identity : identity;
  const cached = plans.query(key);
  if (cached) return { query: cached, identity };
  const json = parseJson(body);
  const given = (paramsText === undefined ? json : { ...(json as object), params: parseJson(paramsText) }) as z.input<
    typeof sqlRequest
  >;
  parse(sqlRequest, given, 'The request');
  const query = await readSql(given.sql, new Map([...readSqlParams(given.params), ...caller.params]));
  return { query: plans.addQuery(key, query), identity };
}
