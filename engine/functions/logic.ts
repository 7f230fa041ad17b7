import { balanced } from '../balanced.ts';
import { BodkinError } from '../errors.ts';
import { both, type Graph, type Masks } from '../kernels/graph.ts';
import { choose, truthOf } from '../lowering/choice.ts';
import type { Bound, Emitter, Lowered, Truth } from '../lowering/lowered.ts';
import { type Expr, literal } from '../plan/expression.ts';
import { BOOL, NULL, STRING } from '../types/data-type.ts';
import type { FunctionFamily, Parameter } from './definition.ts';
import { sharedType } from './signatures.ts';
import { sqlFunction } from './sql/form.ts';
import { sqlConnective } from './sql/logic.ts';

const TWO_CONDITIONS: readonly Parameter[] = [
  { name: 'a', type: BOOL },
  { name: 'b', type: BOOL },
];

function whereTrue({ masks, valid }: Truth): Masks {
  return both(masks, valid);
}

function whereFalse(graph: Graph, { masks, valid }: Truth): Masks {
  return both([graph.not(masks)], valid);
}

/** `and` or `or`: known if both sides are, or if either has the value that decides it. */
function whereKnown(graph: Graph, a: Truth, b: Truth, decides: (side: Truth) => Masks): Masks {
  const valid = both(a.valid, b.valid);
  return valid.length === 0 ? [] : graph.either(valid, graph.either(decides(a), decides(b)));
}

/** What holds wherever either side's bounds do. */
function spanOf(a: readonly Bound[], b: readonly Bound[]): Bound[] {
  return a.flatMap(({ input, range }) => {
    const other = b.find((bound) => bound.input === input)?.range;
    return range && other ? [{ input, range: [Math.min(range[0], other[0]), Math.max(range[1], other[1])] }] : [];
  });
}

/** `chosen` where the masks hold and `otherwise` elsewhere, each evaluated only there. */
function branch(emitter: Emitter, masks: Masks, chosen: Expr, otherwise: Expr): Lowered {
  const elsewhere = [emitter.graph.not(masks)];
  const lowerBoth = (lower: (expr: Expr) => Lowered): [Lowered, Lowered] => [
    emitter.within(masks, () => lower(chosen)),
    emitter.within(elsewhere, () => lower(otherwise)),
  ];
  const [a, b] = lowerBoth((expr) => emitter.lower(expr));
  if (a.form === b.form) return choose(emitter, masks, a, b);
  return choose(emitter, masks, ...lowerBoth((expr) => emitter.coded(expr)));
}

export const LOGIC: FunctionFamily = {
  title: 'Null and logic',
  functions: [
    {
      name: 'and',
      description: '`a && b`: false if either is, else null if either is. `b` is not evaluated where `a` is false.',
      example: { formula: 'null && false', result: false },
      sql: sqlConnective('AND'),
      overloads: [
        {
          kind: 'scalar',
          params: TWO_CONDITIONS,
          returns: BOOL,
          takesNulls: true,
          emit: (emitter, { args }) => {
            const { graph } = emitter;
            const a = emitter.truth(args[0]);
            const b = emitter.within([graph.not(whereFalse(graph, a))], () => emitter.truth(args[1]));
            const valid = whereKnown(graph, a, b, (side) => whereFalse(graph, side));
            return { ...truthOf(both(a.masks, b.masks), valid), bounds: [...a.bounds, ...b.bounds] };
          },
        },
      ],
    },
    {
      name: 'or',
      description: '`a || b`: true if either is, else null if either is. `b` is not evaluated where `a` is true.',
      example: { formula: 'null || true', result: true },
      sql: sqlConnective('OR'),
      overloads: [
        {
          kind: 'scalar',
          params: TWO_CONDITIONS,
          returns: BOOL,
          takesNulls: true,
          emit: (emitter, { args }) => {
            const { graph } = emitter;
            const a = emitter.truth(args[0]);
            const b = emitter.within([graph.not(whereTrue(a))], () => emitter.truth(args[1]));
            const valid = whereKnown(graph, a, b, whereTrue);
            return { ...truthOf(graph.either(a.masks, b.masks), valid), bounds: spanOf(a.bounds, b.bounds) };
          },
        },
      ],
    },
    {
      name: 'not',
      description: '`!x`, or `not x`.',
      example: { formula: '!(1 > 2)', result: true },
      sql: ([x]) => `(NOT ${x})`,
      overloads: [
        {
          kind: 'scalar',
          params: [{ name: 'x', type: BOOL }],
          returns: BOOL,
          emit: (emitter, { args: [x] }) => truthOf([emitter.graph.not(emitter.truth(x).masks)]),
        },
      ],
    },
    {
      name: 'ifElse',
      description: '`condition ? a : b`. A null condition gives `b`. Only the branch that is taken is evaluated.',
      example: { formula: "null ? 'yes' : 'no'", result: 'no' },
      sql: sqlFunction('IF'),
      overloads: [
        {
          kind: 'scalar',
          params: [
            { name: 'condition', type: BOOL },
            { name: 'a', type: 'any' },
            { name: 'b', type: 'any' },
          ],
          unify: ([, ...branches]) => {
            const types = sharedType(branches);
            return types && [BOOL, ...types];
          },
          returns: ([, a]) => a.type,
          takesNulls: true,
          emit: (emitter, { args: [condition, a, b] }) => branch(emitter, whereTrue(emitter.truth(condition)), a, b),
        },
      ],
    },
    {
      name: 'isNull',
      aliases: ['isMissing'],
      description: 'Whether `x` is null or NaN. `x == null` is the same.',
      example: { formula: 'isNull(1 / 0)', result: true },
      sql: ([x]) => `(${x} IS NULL)`,
      overloads: [
        {
          kind: 'scalar',
          params: [{ name: 'x', type: 'any' }],
          returns: BOOL,
          takesNulls: true,
          emit: (emitter, { args: [x] }) => {
            const { valid, input } = emitter.lower(x);
            const bounds = x.kind === 'column' && input !== undefined ? [{ input }] : [];
            return { ...truthOf([emitter.graph.not(valid)]), bounds };
          },
        },
      ],
    },
    {
      name: 'coalesce',
      description: 'The first argument that is not null. Those after it are not evaluated.',
      example: { formula: 'coalesce(null, 2, 3)', result: 2 },
      sql: sqlFunction('coalesce'),
      overloads: [
        {
          kind: 'scalar',
          params: ['a', 'b'].map((name) => ({ name, type: 'any' })),
          unify: sharedType,
          returns: ([a]) => a.type,
          takesNulls: true,
          emit: (emitter, { args: [a, b] }) => {
            const first = emitter.lower(a);
            if (first.valid.length === 0) return first;
            const either = branch(emitter, first.valid, a, b);
            const isFallbackPresent = b.kind === 'literal' && emitter.lower(b).valid.length === 0;
            return isFallbackPresent ? { ...either, valid: [] } : either;
          },
        },
        {
          kind: 'rewrite',
          params: [{ name: 'x', type: 'any', repeats: true }],
          unify: sharedType,
          returns: 'any',
          rewrite: (args, rewriter) => balanced(args, (a, b) => rewriter.call('coalesce', a, b)),
        },
      ],
    },
    {
      name: 'ensure',
      description: 'True, unless the condition is false: then the query fails with the message.',
      example: { formula: "ensure(2 > 1, 'Out of order.')", result: true },
      overloads: [
        {
          kind: 'scalar',
          params: [
            { name: 'condition', type: BOOL },
            { name: 'message', type: STRING, constant: true },
          ],
          returns: BOOL,
          prepare: () => (holds: boolean, message: string) => {
            if (holds) return true;
            throw new BodkinError('invalid_value', message);
          },
        },
      ],
    },
    {
      name: 'nullIf',
      description: 'Null where `x` equals `value`, and `x` elsewhere.',
      example: { formula: 'nullIf(0, 0)', result: null },
      overloads: [
        {
          kind: 'rewrite',
          params: ['x', 'value'].map((name) => ({ name, type: 'any' })),
          returns: 'any',
          rewrite: ([x, value], rewriter) =>
            rewriter.call('ifElse', rewriter.call('equal', x, value), literal(NULL, null), x),
        },
      ],
    },
  ],
};
