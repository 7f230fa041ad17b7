import { type Completion, snippetCompletion } from '@codemirror/autocomplete';
import { fetchOpenApi } from '../session.ts';
import { askedOnce } from './completions.ts';

/** As much of JSON Schema as completion reads. */
export interface Schema {
  readonly $ref?: string;
  readonly type?: string;
  readonly description?: string;
  readonly enum?: readonly string[];
  readonly required?: readonly string[];
  readonly properties?: Readonly<Record<string, Schema>>;
}

export interface PlanGrammar {
  readonly plan: Schema;
  /** Those that are objects, but for a nested plan. */
  readonly sources: readonly Schema[];
  readonly steps: ReadonlyMap<string, Schema>;
}

/** From the server's own description, so a new step needs nothing here. */
export const planGrammar = askedOnce(async (): Promise<PlanGrammar> => {
  const { schemas } = (await fetchOpenApi<{ components: { schemas: Record<string, Schema> } }>()).components;
  const ending = (suffix: string): Schema[] =>
    Object.entries(schemas).flatMap(([name, schema]) => (name.endsWith(suffix) && schema.properties ? schema : []));
  const steps = new Map(ending('Step').map((step) => [step.properties?.op.enum?.[0] ?? '', step]));
  return { plan: schemas.Plan, sources: ending('Source'), steps };
});

/** A whole step, with a blank for each field that it needs. */
export function stepCompletion(op: string, { properties = {}, required = [], description }: Schema): Completion {
  const needed = required.filter((key) => key !== 'op');
  const fields = (needed.length > 0 ? needed : ['columns']).map((key) => `, "${key}": ${blankFor(properties[key])}`);
  return snippetCompletion(`{ "op": "${op}"${fields.join('')} }`, { label: op, type: 'keyword', info: description });
}

function blankFor({ type, $ref }: Schema): string {
  if (type === 'integer') return '#{10}';
  if (type === 'object') return '{ "#{}": "#{}" }';
  return type === 'array' || $ref?.endsWith('/Formulas') ? '["#{}"]' : '"#{}"';
}
