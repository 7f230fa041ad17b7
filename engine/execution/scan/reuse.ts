import type { Scope } from '../../columns/scope.ts';
import type { ColumnLayout } from '../../lowering/inputs.ts';
import { ProgramBuilder } from '../../lowering/program-builder.ts';
import type { Expr } from '../../plan/expression.ts';
import type { Runtime } from '../../scheduling/runtime.ts';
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
  readonly result: unknown;
}

/** By a formula of their plan, so that they go when it does. */
const KNOWN = new WeakMap<object, Known[]>();
const KEPT_PER_FORMULA = 16;

/**
 * What `lower` makes with a new builder; or what it made when the same prepared plan last ran over the same layout.
 * Lowering takes as long as scanning a million rows.
 */
export function lowerOnce<Result>(
  { pipeline, layout, rows, formulas, details }: Purpose,
  runtime: Runtime,
  scope: Scope,
  lower: (builder: ProgramBuilder) => Result,
): Result {
  const identities: unknown[] = [runtime, ...pipeline.inputs, ...pipeline.filters, ...formulas];
  let text = `${details} ${rows} ${layout.end} ${pipeline.inputs.length} ${pipeline.filters.length} ${formulas.length}`;
  for (const { column, formula } of pipeline.definitions) identities.push(column, formula);
  for (const { column, offset } of pipeline.positions) identities.push(column, offset);
  for (const column of layout.columns) {
    identities.push(column.dictionary);
    text += textOf(column);
  }

  const anchor = formulas[0] ?? pipeline.filters[0] ?? pipeline.inputs;
  const known = KNOWN.get(anchor) ?? [];
  const same = known.find(
    (other) =>
      other.text === text &&
      other.identities.length === identities.length &&
      other.identities.every((identity, n) => identity === identities[n]),
  );
  if (same) return same.result as Result;

  const builder = new ProgramBuilder(runtime, scope, rows);
  const result = lower(builder);
  if (!builder.hasTables) KNOWN.set(anchor, [{ identities, text, result }, ...known.slice(0, KEPT_PER_FORMULA - 1)]);
  return result;
}

function textOf({ encoding, nullable }: ColumnLayout): string {
  if (encoding.form === 'coded') return `,${encoding.lane} ${nullable}`;
  const detail = encoding.form === 'whole' ? encoding.scale : encoding.hasNaN;
  return `,${encoding.lane} ${nullable} ${encoding.low} ${encoding.high} ${detail}`;
}
