import { describeFunctions, explainPlan, type TextOptions } from '../../engine/index.ts';
import { OPERATIONS } from '../../openapi/operations.ts';
import { bindQuestion } from '../bind-question.ts';
import { describeColumns } from '../columns.ts';
import { type Question, readQuestion } from '../question.ts';
import { respondWithRows } from '../result.ts';
import type { Call, Router } from '../router.ts';

export function routeQueries(router: Router): void {
  router.handle(OPERATIONS.query, async (call) => respondWithRows(call, await questionOf(call, call.query)));

  router.handle(OPERATIONS.explain, async (call) => respondWithPlan(call, await questionOf(call, call.query)));

  router.handle(OPERATIONS.listFunctions, ({ context, catalog }) =>
    context.json({ functions: describeFunctions(catalog.runtime.registry) }),
  );
}

export async function respondWithPlan(call: Call, question: Question): Promise<Response> {
  const { catalog, context, request } = call;
  const { prepared, readsViews } = await catalog.within(request.signal, (session) =>
    bindQuestion(question, undefined, call, session),
  );
  if (!prepared) return context.body(null, 204);
  const isHidden = readsViews && !call.caller.isAdmin;
  const plan = isHidden ? 'Only an admin may see the plan of a query that reads a view.' : explainPlan(prepared.plan);
  return context.json({ columns: describeColumns(prepared.fields), plan });
}

function questionOf(call: Call, text: TextOptions): Promise<Question> {
  return readQuestion(call.request, text, call);
}
