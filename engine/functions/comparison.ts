import { encodeValue } from '../columns/codec.ts';
import { EntriesBuilder } from '../columns/entries.ts';
import type { Masks } from '../kernels/graph.ts';
import { truthOf } from '../lowering/choice.ts';
import { compare, equals, ordinalOf, type Relation } from '../lowering/compare.ts';
import type { Emitter, Truth } from '../lowering/lowered.ts';
import { type Call, type Literal, literal } from '../plan/expression.ts';
import { comparerOf } from '../types/compare.ts';
import { BOOL, type DataType, INT64, type Value } from '../types/data-type.ts';
import type { FunctionDefinition, FunctionFamily } from './definition.ts';
import { sharedType } from './signatures.ts';
import { sqlOperator } from './sql/form.ts';
import { sqlIsIn } from './sql/logic.ts';
import { IN_ORDER, IS_ENTRY, ordersWhere } from './text/search.ts';

const HOLDS: Readonly<Record<Relation, (order: number) => boolean>> = {
  equal: (order) => order === 0,
  less: (order) => order < 0,
  atMost: (order) => order <= 0,
};

function comparison(name: string, symbol: string, relation: Relation, change?: 'swap' | 'negate'): FunctionDefinition {
  const holds = (order: number): boolean =>
    HOLDS[relation](change === 'swap' ? -order : order) !== (change === 'negate');
  const ordersThatHold = ordersWhere(holds);
  return {
    name,
    description: `\`a ${symbol} b\`, for two values of any one type. Text compares by code point.`,
    example: { formula: `1 ${symbol} 2`, result: holds(-1) },
    sql: sqlOperator(symbol.replace('==', '=')),
    overloads: [
      {
        kind: 'scalar',
        params: [
          { name: 'a', type: 'any' },
          { name: 'b', type: 'any' },
        ],
        unify: sharedType,
        returns: BOOL,
        emit: (emitter, { args }) => {
          const [a, b] = change === 'swap' ? args.toReversed() : args;
          const truth = compare(emitter, relation, a, b);
          if (truth) return change === 'negate' ? truthOf([emitter.graph.not(truth.masks)]) : truth;
          return a.type.kind === 'string' ? emitter.callRoutine(IN_ORDER, [...args, ordersThatHold]) : undefined;
        },
        prepare: ({ args: [{ type }] }) => {
          const order = comparerOf(type);
          return (a: Value, b: Value) => holds(order(a, b));
        },
      },
    ],
  };
}

/** Up to this many constants are compared one by one; and up to so many, where no table serves. */
const FEW_CONSTANTS = 8;
const MOST_COMPARED = 64;

function constantsOf(call: Call): { present: Value[]; hasNull: boolean } {
  const values = call.args.slice(1).map((arg) => (arg as Literal).value);
  const present = values.filter((value) => value !== null && !Number.isNaN(value));
  return { present, hasNull: present.length < values.length };
}

function emitMembership(emitter: Emitter, call: Call): Truth | undefined {
  const { graph } = emitter;
  const value = emitter.lower(call.args[0]);
  const ordinal = ordinalOf(emitter, value);
  if (!ordinal) return undefined;
  const { whole, locate } = ordinal;
  const { present, hasNull } = constantsOf(call);
  const members = present.map(locate).map(([from, to]) => (from < to ? from : undefined));

  const found = members.filter((member) => member !== undefined);
  const oneByOne = (some: typeof members): Masks =>
    some.reduce((any: Masks, member) => graph.either(any, equals(graph, whole, member)), [graph.never]);
  const masks =
    members.length <= FEW_CONSTANTS
      ? oneByOne(members)
      : (emitter.isAmong(whole, found) ?? (found.length <= MOST_COMPARED ? oneByOne(found) : undefined));
  if (!masks) return undefined;
  const range = [
    found.reduce((a, b) => Math.min(a, Number(b)), Infinity),
    found.reduce((a, b) => Math.max(a, Number(b)), -Infinity),
  ] as const;
  const bounds = whole.input === undefined ? [] : [{ input: whole.input, range }];
  return { ...truthOf(masks, hasNull ? [...value.valid, ...masks] : value.valid), bounds };
}

/** Searches the constants, sorted and laid out as a dictionary. */
function emitTextMembership(emitter: Emitter, call: Call): Truth | undefined {
  const [text] = call.args;
  if (text.type.kind !== 'string') return undefined;
  const { present, hasNull } = constantsOf(call);
  const entries = new EntriesBuilder();
  for (const value of present.sort(comparerOf(text.type))) {
    entries.writeText(value as string);
    entries.endEntry();
  }
  const { offsets, bytes } = entries.finish();
  const image = new Uint8Array(offsets.byteLength + bytes.length);
  image.set(new Uint8Array(offsets.buffer, 0, offsets.byteLength));
  image.set(bytes, offsets.byteLength);
  const args = [text, literal({ kind: 'binary' }, image), literal(INT64, BigInt(present.length))];
  const { valid } = emitter.lower(text);
  const { masks } = emitter.within(valid, () => emitter.callRoutine(IS_ENTRY, args)) as Truth;
  return truthOf(masks, hasNull ? [...valid, ...masks] : valid);
}

/** Something that is the same for equal values, for a Set. */
function identity(type: DataType, value: Value): unknown {
  return typeof value === 'object' ? encodeValue(type, value).join() : value;
}

export const COMPARISON: FunctionFamily = {
  title: 'Comparison',
  functions: [
    comparison('equal', '==', 'equal'),
    comparison('notEqual', '!=', 'equal', 'negate'),
    comparison('less', '<', 'less'),
    comparison('lessOrEqual', '<=', 'atMost'),
    comparison('greater', '>', 'less', 'swap'),
    comparison('greaterOrEqual', '>=', 'atMost', 'swap'),
    {
      name: 'isIn',
      description: '`x in (a, b)`. If `x` is not found and the list holds a null, the result is null.',
      example: { formula: "'EU' in ('EU', 'US')", result: true },
      sql: sqlIsIn,
      overloads: [
        {
          kind: 'scalar',
          params: [
            { name: 'x', type: 'any' },
            { name: 'value', type: 'any', constant: true, optional: true, repeats: true },
          ],
          unify: sharedType,
          returns: BOOL,
          takesNulls: true,
          readsConstants: true,
          emit: (emitter, call) =>
            call.args.length === 1
              ? truthOf([emitter.graph.never])
              : (emitMembership(emitter, call) ?? emitTextMembership(emitter, call)),
          prepare: (call) => {
            const [{ type }] = call.args;
            const { present, hasNull } = constantsOf(call);
            const members = new Set(present.map((value) => identity(type, value)));
            return (x: Value) => (x === null ? null : members.has(identity(type, x)) || (hasNull ? null : false));
          },
        },
      ],
    },
    {
      name: 'inRange',
      description: 'Whether `x` lies between two values, both included.',
      example: { formula: 'inRange(5, 1, 5)', result: true },
      overloads: [
        {
          kind: 'rewrite',
          params: ['x', 'low', 'high'].map((name) => ({ name, type: 'any' })),
          returns: BOOL,
          rewrite: ([x, low, high], rewriter) =>
            rewriter.call('and', rewriter.call('greaterOrEqual', x, low), rewriter.call('lessOrEqual', x, high)),
        },
      ],
    },
  ],
};
