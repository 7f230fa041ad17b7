import { BodkinError } from '../../errors.ts';
import { columnNameOf } from '../../frontends/formula/operators.ts';
import type { Formula, JoinCondition, StepOf } from '../../frontends/query.ts';
import { commonTypeOf } from '../../functions/coercion.ts';
import { type ColumnRef, type Expr, literal } from '../../plan/expression.ts';
import type { JoinKey, JoinNode } from '../../plan/node.ts';
import { type DataType, isCounted, typeName, type Value } from '../../types/data-type.ts';
import type { Binding } from '../binding.ts';
import { bindCall, type CallSite } from '../calls.ts';
import { bindCast } from '../casts.ts';
import { FormulaBinder, type StepContext } from '../formula-binder.ts';
import { NodeBuilder } from '../node-builder.ts';
import { type Columns, type Relation, relationOf } from '../relation.ts';
import { bindCondition } from './rows.ts';

type JoinStep = StepOf<'join'>;

export function bindJoin(left: Relation, right: Relation, step: JoinStep, context: StepContext): Relation {
  checkConditions(step);
  const { how, on, place } = step;
  const [leftBinder, rightBinder] = [left, right].map(
    ({ node, columns }) => new FormulaBinder(context, node, { columns }),
  );
  const shared = new Map<string, JoinKey>();
  const keys = on.flatMap((condition) => {
    const sides = { left: leftBinder.bind(condition.left), right: rightBinder.bind(condition.right) };
    const key = unified(sides, condition, context.binding);
    const name = nameIn(left.columns, condition.left);
    if (name !== undefined && name === nameIn(right.columns, condition.right)) shared.set(name, key);
    return condition.compared?.nullsMatch ? matchingNulls(key, { binding: context.binding, place }) : key;
  });

  const both = new Map([...right.columns, ...left.columns]);
  const condition =
    step.where && bindCondition(step.where, new FormulaBinder(context, left.node, { columns: both }), context);
  const keepsRight = how !== 'semi' && how !== 'anti';
  const operator = on.at(-1)?.operator;
  const last = how === 'asof' ? keys.pop() : undefined;
  const node: JoinNode = {
    kind: 'join',
    how,
    left: leftBinder.builder.build(),
    right: rightBinder.builder.build(),
    keys,
    condition,
    isLeftSmall: step.isLeftSmall,
    nearest: last && { ...last, operator: operator === undefined || operator === '==' ? '>=' : operator },
    output: keepsRight ? [...left.node.output, ...right.node.output] : left.node.output,
    place,
  };
  if (!keepsRight) return { node, columns: left.columns };

  const builder = new NodeBuilder(context.binding, node);
  const columns = joinedColumns(left.columns, right.columns, shared, step);
  if (how === 'right' || how === 'full') {
    for (const [name, key] of shared) {
      columns.set(
        name,
        builder.define(name, bindCall('coalesce', [key.left, key.right], { binding: context.binding, place })),
      );
    }
  }
  return relationOf(builder.build(), columns);
}

function checkConditions({ how, on, where, place }: JoinStep): void {
  if ((how === 'cross') !== (on.length === 0 && !where)) {
    const message = how === 'cross' ? 'A cross join takes no "on".' : 'A join needs "on", unless "how" is cross.';
    throw new BodkinError('invalid_request', message, place);
  }
  const unequal = (how === 'asof' ? on.slice(0, -1) : on).find(({ operator = '==' }) => operator !== '==');
  if (unequal) {
    const message = `Only the last key of an asof join may use ${unequal.operator}. Filter after the join instead.`;
    throw new BodkinError('invalid_formula', message, unequal.place);
  }
}

/** A key that would be rounded could match the wrong row, so the casts are exact. */
function unified({ left, right }: JoinKey, { place, compared }: JoinCondition, binding: Binding): JoinKey {
  const type = commonTypeOf([left, right]);
  if (!type) {
    const [name, other] = [left, right].map((side) => (side.kind === 'column' ? `"${side.name}"` : 'the key'));
    const message = `Cannot join ${name}, which is ${typeName(left.type)}, to ${other}, which is ${typeName(right.type)}. Cast one of them.`;
    throw new BodkinError('schema_mismatch', message, place);
  }
  const mode = compared ? 'strict' : 'exact';
  return { left: bindCast(binding, left, type, mode, place), right: bindCast(binding, right, type, mode, place) };
}

/** Two keys that are never null: whether the value is, and the value or a stand-in. */
function matchingNulls({ left, right }: JoinKey, site: CallSite): JoinKey[] {
  const both = (name: string, ...more: Expr[]): JoinKey => ({
    left: bindCall(name, [left, ...more], site),
    right: bindCall(name, [right, ...more], site),
  });
  const { type } = left;
  return type.kind === 'null' ? [both('isNull')] : [both('isNull'), both('coalesce', literal(type, someValueOf(type)))];
}

function someValueOf(type: DataType): Value {
  if (type.kind === 'struct') return type.fields.map(() => null);
  if (type.kind === 'list') return new Array(type.size ?? 0).fill(null);
  if (type.kind === 'binary') return new Uint8Array(type.width ?? 0);
  return isCounted(type) ? 0n : type.kind === 'float' ? 0 : type.kind === 'bool' ? false : '';
}

/** The name of the column that a key is, if it is nothing more. */
function nameIn(columns: Columns, key: Formula): string | undefined {
  const name = columnNameOf(key.kind === 'ambiguous' ? key.read((each) => columns.has(each)) : key);
  return name !== undefined && columns.has(name) ? name : undefined;
}

function joinedColumns(
  left: Columns,
  right: Columns,
  shared: ReadonlyMap<string, JoinKey>,
  { suffix, place }: JoinStep,
): Map<string, ColumnRef> {
  const clashes = [...right.keys()].filter((name) => left.has(name) && !shared.has(name));
  if (clashes.length > 0 && suffix === undefined) {
    const names = clashes.map((name) => `"${name}"`).join(', ');
    throw new BodkinError(
      'schema_mismatch',
      `Both tables have ${names}. Give a "suffix" for the right one, or rename.`,
      place,
    );
  }
  const columns = new Map(left);
  for (const [name, column] of right) {
    if (shared.has(name)) continue;
    const joined = left.has(name) ? name + suffix : name;
    if (columns.has(joined)) {
      throw new BodkinError(
        'schema_mismatch',
        `Two columns would be named "${joined}". Choose another "suffix".`,
        place,
      );
    }
    columns.set(joined, column);
  }
  return columns;
}
