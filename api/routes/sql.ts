import type { z } from 'zod';
import { type Param, parseJson, type Query, readSql, readSqlParams } from '../../engine/index.ts';
import { OPERATIONS } from '../../openapi/operations.ts';
import { sqlRequest } from '../../openapi/sql-schemas.ts';
import { type Question, questionInJson, readText } from '../question.ts';
import { respondWithRows } from '../result.ts';
import type { Call, Router } from '../router.ts';
import { parse } from '../validation.ts';
import { respondWithPlan } from './queries.ts';

export function routeSql(router: Router): void {
  router.handle(OPERATIONS.getSql, async (call) => {
    const { q, params } = call.query;
    if (params !== undefined) parseJson(params);
    const body = `{"sql":${JSON.stringify(q)}${params === undefined ? '' : `,"params":${params}`}}`;
    return respondWithRows(call, await questionOf(body, call));
  });

  router.handle(OPERATIONS.postSql, async (call) =>
    respondWithRows(call, await questionOf(await readText(call.request), call)),
  );

  router.handle(OPERATIONS.explainSql, async (call) =>
    respondWithPlan(call, await questionOf(await readText(call.request), call)),
  );
}

/** A token's pinned params take the place of the caller's. */
function questionOf(body: string, call: Call): Promise<Question> {
  const queryOf = (params?: ReadonlyMap<string, Param>): Promise<Query> => {
    const given = parseJson(body) as z.input<typeof sqlRequest>;
    parse(sqlRequest, given, 'The request');
    return readSql(given.sql, new Map([...(params ?? readSqlParams(given.params)), ...call.caller.params]));
  };
  return questionInJson({ identity: `sql ${body}`, paramsOf: readSqlParams, queryOf }, call);
}
