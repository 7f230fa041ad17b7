import { readValues } from '../columns/read.ts';
import type { Expr } from '../plan/expression.ts';
import { Execution } from '../scheduling/execution.ts';
import type { Runtime } from '../scheduling/runtime.ts';
import type { Value } from '../types/data-type.ts';
import { collect } from './collect.ts';
import { relationOver } from './relation.ts';

/** The value of a formula that reads no column. */
export function evaluateConstant(formula: Expr, runtime: Runtime): Value {
  const execution = new Execution(runtime);
  try {
    const oneRow = relationOver([], [{ rows: 1, columns: [] }]);
    const [{ columns }] = execution.runSync(collect(oneRow, [formula], execution, execution.scope));
    return readValues(runtime.arena, formula.type, columns[0], 1)[0];
  } finally {
    execution.close();
  }
}
