import { castLiteral } from '../../../binder/casts.ts';
import { BodkinError } from '../../../errors.ts';
import { commonTypeOf } from '../../../functions/coercion.ts';
import type { Expr, Literal } from '../../../plan/expression.ts';
import { type DataType, typeName } from '../../../types/data-type.ts';
import type { Block, SetOperation } from '../block.ts';
import { call, chained, column, constant, rewritten, type Term } from '../term.ts';
import { isPlain } from './correlation.ts';
import type { Planner } from './planner.ts';
import { type Definition, kept, Rows } from './rows.ts';

export function planSet(set: SetOperation, domain: Rows | undefined, planner: Planner): Rows {
  const { kind, all, place } = set;
  const { names: supply, given } = planner.context;
  const outputs = set.outputs.map((output) => output.column);
  const written = kind === 'UNION' && all && !domain ? set.arms.map(constantsOf) : [undefined];
  if (written.every((row) => row !== undefined)) return inline(set, written);

  const planned = set.arms.map((arm) => planner.plan(arm, { domain }));
  const types = typesOf(
    set,
    set.arms.map((arm, n) => {
      const fields = new Map(given.inspector.shapeOf(planned[n].source).fields.map(({ name, type }) => [name, type]));
      return arm.outputs.map(
        ({ term, column: name }): Expr =>
          term.kind === 'constant' ? term.value : { kind: 'column', id: 0, name, type: fields.get(name) as DataType },
      );
    }),
  );
  const names = [...(domain?.columns ?? []), ...outputs];
  const [copy, side] = [supply.fresh('copy'), supply.fresh('side')];
  const arms = planned.map((arm, n) => {
    const cast = set.arms[n].outputs.map(({ term, column: name }, at): Definition => {
      const value = term.kind === 'constant' ? term : column(name, term.place);
      return [outputs[at], rewritten('cast', ([x], rewriter) => rewriter.cast(x, types[at]), [value], term.place)];
    });
    const rows = arm.select([...kept(domain?.columns ?? []), ...cast]);
    if (kind === 'UNION') return rows;
    // Numbering the copies of a row makes each a row of its own.
    const numbered = all
      ? rows.window(
          [[copy, call('rowNumber', [])]],
          names.map((name) => column(name)),
          [],
        )
      : rows;
    return numbered.define([[side, constant(n)]]);
  });
  const count = arms.reduce((sum, arm) => sum + arm.count, 0);
  const stacked = new Rows({ kind: 'merge', sources: arms.map(({ source }) => source), place }, arms[0].columns, count);
  if (kind === 'UNION') return all ? stacked : stacked.distinct(names);

  const isOn = (end: string, n: number): Term => call('equal', [call(end, [column(side)]), constant(n)]);
  const isKept = kind === 'EXCEPT' ? isOn('max', 0) : chained('and', [isOn('min', 0), isOn('max', 1)]);
  const verdict = supply.fresh('kept');
  return stacked.aggregate(kept(all ? [...names, copy] : names), [[verdict, isKept]]).filter([column(verdict)]);
}

/** The one row of a block that has nothing but constants. */
function constantsOf(block: Block): Literal[] | undefined {
  if (block.kind !== 'select' || block.from.length + block.where.length > 0 || block.groupBy || !isPlain(block))
    return undefined;
  const row = block.outputs.flatMap(({ term }) => (term.kind === 'constant' ? [term.value] : []));
  return row.length === block.outputs.length ? row : undefined;
}

function inline(set: SetOperation, rows: readonly (readonly Literal[])[]): Rows {
  const { outputs, place } = set;
  const fields = typesOf(set, rows).map((type, n) => ({ name: outputs[n].column, type }));
  const values = fields.map(({ type }, n) => rows.map((row) => castLiteral(row[n], type, 'strict', place).value));
  return new Rows(
    { kind: 'values', rows: rows.length, fields, values, place },
    fields.map(({ name }) => name),
    rows.length,
  );
}

function typesOf({ outputs, place }: SetOperation, arms: readonly (readonly Expr[])[]): DataType[] {
  return outputs.map(({ name }, n) => {
    const type = commonTypeOf(arms.map((arm) => arm[n]));
    if (type) return type;
    const types = [...new Set(arms.map((arm) => typeName(arm[n].type)))].join(' and ');
    throw new BodkinError(
      'schema_mismatch',
      `The column "${name}" cannot hold both ${types}. Cast one of them.`,
      place,
    );
  });
}
