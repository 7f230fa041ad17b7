import { isWide } from '../columns/codec.ts';
import type { ValueRoutine } from '../kernels/value-routine.ts';
import { type Expr, literal } from '../plan/expression.ts';
import { unknownName } from '../suggestions.ts';
import { comparerOf } from '../types/compare.ts';
import { BOOL, type DataType, type Field, INT64, isCounted, NULL, STRING, type Value } from '../types/data-type.ts';
import { commonTypeOf } from './coercion.ts';
import type { FunctionFamily, Parameter, ScalarOverload } from './definition.ts';
import { COUNTED_ITEM, FLOAT_ITEM, SIZE, TEXT_ITEM } from './list-routines.ts';
import { constantOf, itemTypeOf } from './signatures.ts';

const LIST: Parameter = { name: 'list', type: 'list' };

/** The list form of `contains`, whose entry is with the text functions. */
export const LIST_CONTAINS: ScalarOverload = {
  kind: 'scalar',
  params: [LIST, { name: 'value', type: 'any' }],
  unify: ([list, value]) => {
    const item = commonTypeOf([{ kind: 'column', type: itemTypeOf(list), id: -1, name: 'item' }, value]);
    return item && [{ kind: 'list', item }, item];
  },
  returns: BOOL,
  neverFails: true,
  prepare: (call) => {
    const compare = comparerOf(call.args[1].type);
    return (items: readonly Value[], value: Value) => items.some((item) => compare(item, value) === 0);
  },
};

/** The routine that reads items of a type, and the bytes that each takes; undefined for those that only `prepare` reads. */
function readingOf(item: DataType): readonly [ValueRoutine, bigint] | undefined {
  if (item.kind === 'string') return [TEXT_ITEM, 0n];
  if (item.kind === 'float') return [FLOAT_ITEM, 8n];
  return isCounted(item) && !isWide(item) ? [COUNTED_ITEM, 8n] : undefined;
}

/** Runs a routine on a list of simple items: by default, the one that reads an item. */
function overItems(routine?: ValueRoutine): ScalarOverload['emit'] {
  return (emitter, { args }) => {
    const reading = readingOf(itemTypeOf(args[0]));
    return reading && emitter.callRoutine(routine ?? reading[0], [...args, literal(INT64, reading[1])]);
  };
}

function fieldsOf(struct: Expr): readonly Field[] {
  return struct.type.kind === 'struct' ? struct.type.fields : [];
}

function positionOfField([struct, name]: readonly Expr[]): number {
  const names = fieldsOf(struct).map((field) => field.name);
  const wanted = constantOf<string>(name) ?? 'null';
  if (!names.includes(wanted)) throw unknownName('field', wanted, names, {});
  return names.indexOf(wanted);
}

export const LISTS: FunctionFamily = {
  title: 'Lists and structs',
  functions: [
    {
      name: 'size',
      description: 'The number of items in a list, nulls included.',
      example: { formula: "size(split('a,b,c', ','))", result: 3 },
      overloads: [
        {
          kind: 'scalar',
          params: [LIST],
          returns: INT64,
          neverFails: true,
          emit: overItems(SIZE),
          prepare: () => (items: readonly Value[]) => BigInt(items.length),
        },
      ],
    },
    {
      name: 'at',
      description: 'The item at a position, counted from 0; null outside the list. Also written `list[position]`.',
      example: { formula: "split('a,b,c', ',')[1]", result: 'b' },
      overloads: [
        {
          kind: 'scalar',
          params: [LIST, { name: 'position', type: INT64 }],
          returns: ([list]) => itemTypeOf(list),
          neverFails: true,
          emit: overItems(),
          prepare: () => (items: readonly Value[], position: bigint) => items[Number(position)] ?? null,
        },
      ],
    },
    {
      name: 'field',
      description: 'One field of a struct. Also written `struct.name`.',
      example: { formula: `field(cast('{"x": 3, "y": 4}', 'struct<x: int32, y: int32>'), 'y')`, result: 4 },
      overloads: [
        {
          kind: 'scalar',
          params: [
            { name: 'struct', type: 'struct' },
            { name: 'name', type: STRING, constant: true },
          ],
          returns: (args) => (args[0].type.kind === 'null' ? NULL : fieldsOf(args[0])[positionOfField(args)].type),
          neverFails: true,
          prepare: (call) => {
            const position = call.type.kind === 'null' ? -1 : positionOfField(call.args);
            return (values: readonly Value[]) => values[position] ?? null;
          },
        },
      ],
    },
  ],
};
