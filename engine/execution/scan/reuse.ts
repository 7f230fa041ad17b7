import type { Scope } from '../../columns/scope.ts';
import type { ColumnLayout } from '../../lowering/inputs.ts';
import { ProgramBuilder } from '../../lowering/program-builder.ts';
import { type ColumnId, type Expr, type Literal, nodesOf } from '../../plan/expression.ts';
import type { Runtime } from '../../scheduling/runtime.ts';
import { originOf, Template } from '../../templates/template.ts';
import { isTracing, StandIn } from '../../templates/trace.ts';
import type { Group } from './layouts.ts';

/** What a program is made for. */
export interface Purpose extends Pick<Group, 'pipeline' | 'layout' | 'rows'> {
  readonly formulas: readonly Expr[];
  /** Everything else that the program depends on. */
  readonly details: string;
}

interface Known {
  readonly identities: readonly unknown[];
  readonly text: string;
  readonly template: Template<unknown>;
}

/** By a formula of their plan, so that they go when it does; and by an input, which tells the tables of a merge apart. */
const KNOWN = new WeakMap<object, Map<ColumnId | undefined, Known[]>>();
const KEPT_PER_FORMULA = 16;
/** A program for fewer rows is made for the next power of two, so that it serves other counts too. */
const FEW_ROWS = 4096;

/**
 * What `lower` makes with a new builder; or what it made when the same prepared plan last ran over the same layout,
 * with this run's params filled in. Lowering takes as long as scanning a million rows.
 */
export function lowerOnce<Result>(
  { pipeline, layout, rows: given, formulas, details }: Purpose,
  runtime: Runtime,
  scope: Scope,
  lower: (builder: ProgramBuilder) => Result,
): Result {
  const rows = given > 0 && given < FEW_ROWS ? 2 ** Math.ceil(Math.log2(given)) : given;
  const end = pipeline.positions.length > 0 ? layout.end : 0;
  // A constant that is folded during binding is not met again.
  if (isTracing()) return lower(new ProgramBuilder(runtime, scope, rows));
  const exprs = [...formulas, ...pipeline.filters, ...pipeline.definitions.map(({ formula }) => formula)];
  const identities: unknown[] = exprs.map((expr) => originOf(expr) ?? expr);
  const filledIn = exprs.filter((expr, n) => expr !== identities[n]);
  const params = [...nodesOf(filledIn)].filter((expr): expr is Literal => expr instanceof StandIn);
  const anchor = (identities[0] as object | undefined) ?? pipeline.inputs;

  let text = `${details} ${rows} ${end} ${pipeline.inputs.length} ${pipeline.filters.length} ${formulas.length}`;
  identities.push(runtime);
  for (const column of pipeline.inputs) identities.push(column);
  for (const { column } of pipeline.definitions) identities.push(column);
  for (const { column, offset } of pipeline.positions) identities.push(column, offset);
  for (const column of layout.columns) {
    identities.push(column.dictionary);
    text += textOf(column);
  }

  const values = params.map(StandIn.valueIn);
  const [byInput, input] = [KNOWN.get(anchor), pipeline.inputs[0]?.id];
  const known = byInput?.get(input) ?? [];
  const same = known.find(
    (other) =>
      other.text === text &&
      other.identities.length === identities.length &&
      other.identities.every((identity, n) => identity === identities[n]) &&
      other.template.fill(values),
  );
  if (same) return same.template.latest as Result;

  const builder = new ProgramBuilder(runtime, scope, rows);
  const template = new Template(params, values, () => lower(builder));
  const latest = [{ identities, text, template }, ...known.slice(0, KEPT_PER_FORMULA - 1)];
  if (!builder.hasTables) KNOWN.set(anchor, (byInput ?? new Map()).set(input, latest));
  return template.latest;
}

function textOf({ encoding, nullable }: ColumnLayout): string {
  if (encoding.form === 'coded') return `,${encoding.lane} ${nullable}`;
  const detail = encoding.form === 'whole' ? encoding.scale : encoding.hasNaN;
  return `,${encoding.lane} ${nullable} ${encoding.low} ${encoding.high} ${detail}`;
}
