import { literal } from '../../../plan/expression.ts';
import { FLOAT64 } from '../../../types/data-type.ts';
import { floatLiteral } from '../../numbers.ts';
import type { Rewrite } from '../../query.ts';
import { refusal } from '../syntax.ts';
import { call, choice, constant, literalOf } from '../term.ts';
import { type Entry, fractional, renamed, type Translation, taking, typed } from './definition.ts';
import { calculated } from './operators.ts';
import { TEXT_FUNCTIONS } from './text.ts';
import { TIME_FUNCTIONS } from './time.ts';

const float = (value: number) => constant(literal(FLOAT64, value));

/** With digits, it takes one step back toward zero wherever rounding moved away from it. */
const truncated: Rewrite = ([x, digits], { call }) => {
  const isNegative = call('less', x, literalOf(0));
  if (!digits) return call('ifElse', isNegative, call('ceil', x), call('floor', x));
  if (digits.kind !== 'literal' || typeof digits.value !== 'bigint')
    throw refusal('trunc with digits that are not a constant');
  const [rounded, step] = [call('round', x, digits), floatLiteral(`1e${-digits.value}`)];
  const back = call('ifElse', isNegative, call('add', rounded, step), call('subtract', rounded, step));
  return call('ifElse', call('greater', call('abs', rounded), call('abs', x)), call('round', back, digits), rounded);
};

/** Taking the remainder off first leaves a quotient that is whole, but for the rounding of floats. */
const wholeQuotient: Rewrite = ([a, b], { call }) =>
  a.type.kind === 'decimal' || b.type.kind === 'decimal'
    ? call('round', call('divide', call('subtract', a, call('remainder', a, b)), b))
    : call('quotient', a, b);

const MATH: readonly Entry[] = [
  ...['floor', 'ceil', 'ceiling', 'sign'].map((name) => fractional(renamed(name, [1], name))),
  fractional(renamed('round', [1, 2], 'round')),
  fractional(typed('trunc', [1, 2], truncated)),
  fractional(typed('div', [2], wholeQuotient)),
  taking('abs', [1], (args, place) => choice('abs', args, place)),
  taking('mod', [2], ([a, b], place) => calculated('%', a, b, place)),
  taking('log', [1, 2], ([base, x], place) =>
    x ? call('divide', [call('ln', [x]), call('ln', [base])], place) : call('log10', [base], place),
  ),
  taking('pi', [0], () => float(Math.PI)),
  taking('degrees', [1], ([x]) => call('divide', [x, float(Math.PI / 180)])),
  taking('radians', [1], ([x]) => call('multiply', [x, float(Math.PI / 180)])),
  renamed('cardinality', [1], 'size'),
];

/** The functions of one row whose name or meaning differs from the registry's. */
export const FUNCTIONS: ReadonlyMap<string, Translation> = new Map([...MATH, ...TEXT_FUNCTIONS, ...TIME_FUNCTIONS]);
