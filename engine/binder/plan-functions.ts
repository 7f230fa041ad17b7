import { BodkinError } from '../errors.ts';
import type { Environment, Formula, PlanFunction } from '../frontends/query.ts';
import type { Registry } from '../functions/registry.ts';
import { checkLimit } from '../limits.ts';

type Functions = Environment['functions'];

/** Refuses functions that take a built-in's name or are recursive, whether or not anything calls them. */
export function checkPlanFunctions(functions: Functions, registry: Registry): void {
  const checked = new Set<PlanFunction>();
  const check = (planFunction: PlanFunction, callers: readonly PlanFunction[]): void => {
    const { name, body, place } = planFunction;
    if (checked.has(planFunction)) return;
    if (registry.isTaken(name))
      throw new BodkinError('invalid_formula', `"${name}" is a built-in function. Choose another name.`, place);
    const chain = [...callers, planFunction];
    if (callers.includes(planFunction)) {
      const cycle = chain.slice(callers.indexOf(planFunction)).map((each) => each.name);
      throw new BodkinError('invalid_formula', `A function may not be recursive: ${cycle.join(' calls ')}.`, place);
    }
    checkLimit('functionDepth', chain.length, place);
    for (const callee of calleesOf(body, functions)) check(callee, chain);
    checked.add(planFunction);
  };
  for (const planFunction of functions.values()) check(planFunction, []);
}

function calleesOf(body: Formula, functions: Functions): Set<PlanFunction> {
  const callees = new Set<PlanFunction>();
  const formulas = [body];
  for (const formula of formulas) {
    const callee = formula.kind === 'call' && functions.get(formula.name.toLowerCase());
    if (callee) callees.add(callee);
    for (const part of partsOf(formula)) formulas.push(part);
  }
  return callees;
}

function partsOf(formula: Formula): readonly Formula[] {
  switch (formula.kind) {
    case 'call':
      return formula.args;
    case 'cast':
      return [formula.input];
    case 'in':
      return [formula.input, ...formula.items];
    case 'ambiguous':
      return [formula.read(() => false)];
    default:
      return [];
  }
}
