export { parseJson } from './json.ts';
export { readPlan, readSteps } from './read.ts';
export { type Plan, planSchema } from './schema.ts';
