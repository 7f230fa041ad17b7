import { streamPlan } from './execution/execute.ts';
import { writeResult } from './formats/write.ts';
import { readPlan } from './frontends/plan/read.ts';
import { type Prepared, prepare } from './prepare.ts';
import { Execution } from './scheduling/execution.ts';
import type { Runtime } from './scheduling/runtime.ts';

/** Enough rows to reach the pool, and the steps that most first queries have. It needs next to no memory. */
const PLAN = {
  from: { empty: 1_000_000 },
  steps: [
    { op: 'update', columns: ['n = i'] },
    { op: 'filter', where: 'n > 9' },
    { op: 'agg', by: ['key = n % 8'], columns: ['total = sum(n * 0.5)', 'mean = avg(n)', 'rows = count()'] },
    { op: 'sort', by: ['-total'] },
    { op: 'head', n: 3 },
  ],
};

/** Runs one query, so that a caller's first does not wait for threads to start and for the usual loops to compile. */
export async function warmUp(runtime: Runtime): Promise<void> {
  const execution = new Execution(runtime);
  try {
    const { plan, fields } = prepare(readPlan(PLAN), runtime, noTable) as Prepared;
    for await (const _ of writeResult('json', { fields, batches: streamPlan(plan, execution) }, {}, execution));
  } finally {
    execution.close();
  }
}

function noTable(): never {
  throw new Error('The plan names no table.');
}
