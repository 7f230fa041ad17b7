import { scaleOf } from '../../../engine/types/convert.ts';
import { type DataType, decimal, FLOAT64, INT64, limitsOf, typeName } from '../../../engine/types/data-type.ts';
import { literalOf } from '../literals.ts';
import { type Kind, randomType } from '../tables.ts';
import {
  asDouble,
  call,
  fitted,
  hugeint,
  inexact,
  infix,
  isWrittenFloat,
  type Term,
  term,
  unified,
  widened,
} from '../term.ts';
import { NUMBERS, type Picker, type Rule, type Rules } from './picker.ts';

function power(digits: number): string {
  return hugeint(10n ** BigInt(digits));
}

export function smallInt(pick: Picker, low: number, high: number): Term {
  return literalOf(INT64, BigInt(pick.dice.int(low, high)));
}

function eitherWay(pick: Picker, a: Term, b: Term): Term[] {
  return pick.dice.chance(0.5) ? [a, b] : [b, a];
}

/** Two numbers of which at least one is of `kind`, and none of a wider kind. */
function operands(pick: Picker, kind: Kind): Term[] {
  const a = pick.term(kind);
  if (pick.dice.chance(0.2)) return eitherWay(pick, a, smallInt(pick, -3, 10));
  const mixesDecimal = kind === 'float' && !isWrittenFloat(a) && pick.dice.chance(0.2);
  return eitherWay(pick, a, pick.term(kind, mixesDecimal ? 'decimal' : 'int'));
}

function exactType(kind: Kind, scale: number): DataType {
  return kind === 'int' ? INT64 : decimal(38, scale);
}

/** `abs` and `round` give an int64, but leave a uint64 as it is. */
export function wholeResult({ type }: Term): DataType {
  return typeName(type) === 'uint64' ? type : INT64;
}

function cast(pick: Picker, input: Term, type: DataType, sql: string): Term {
  const args = [input, `'${typeName(type)}'`];
  if (pick.dice.chance(0.4)) return call(type, 'cast', args, fitted(type, sql));
  return call(type, 'tryCast', args, `if_fits(${sql}, ${limitsOf(type).map(hugeint)})`);
}

/** What integers and decimals have in common. */
function exactRules(kind: Kind): Rule[] {
  const additive: Rule = (pick) => {
    const [a, b] = operands(pick, kind);
    const type = exactType(kind, Math.max(scaleOf(a.type), scaleOf(b.type)));
    const operator = pick.dice.pick(['+', '-']);
    return infix(type, a, operator, b, fitted(type, `plus(${widened(a, type)}, ${operator}(${widened(b, type)}))`));
  };
  const product: Rule = (pick) => {
    const [a, b] = operands(pick, kind);
    const type = exactType(kind, scaleOf(a.type) + scaleOf(b.type));
    return scaleOf(type) > 18 ? additive(pick) : infix(type, a, '*', b, fitted(type, `times(${a.sql}, ${b.sql})`));
  };
  const unary =
    (name: string, sqlName: string): Rule =>
    (pick) => {
      const a = pick.term(kind);
      const type = kind === 'int' && name === 'abs' ? wholeResult(a) : exactType(kind, scaleOf(a.type));
      return call(type, name, [a], fitted(type, `${sqlName}(${a.sql})`));
    };
  return [
    ...[additive, additive, additive, product, product, product],
    unary('negate', '-'),
    unary('abs', 'abs'),
    (pick) => {
      const [a, b] = operands(pick, kind);
      const type = exactType(kind, Math.max(scaleOf(a.type), scaleOf(b.type)));
      return infix(type, a, '%', b, fitted(type, `${widened(a, type)} % nonzero(${widened(b, type)})`));
    },
    (pick) => {
      const [a, width, offset] = [pick.term(kind), smallInt(pick, 1, 12), smallInt(pick, -3, 3)];
      // Bins of a uint64 are decimals, since they may lie below zero.
      if (typeName(a.type) === 'uint64') return additive(pick);
      const type = exactType(kind, scaleOf(a.type));
      const [w, o] = [widened(width, type), widened(offset, type)];
      const [name, sql] = pick.dice.pick([
        ['lowerBin', `floor_div(${a.sql} - ${o}, ${w}) * ${w} + ${o}`],
        ['upperBin', `${o} - floor_div(${o} - ${a.sql}, ${w}) * ${w}`],
      ]);
      return call(type, name, [a, width, offset], fitted(type, sql));
    },
  ];
}

const intRules: Rule[] = [
  ...exactRules('int'),
  (pick) => {
    const a = pick.term(...NUMBERS);
    const sql = a.type.kind === 'float' ? `truncated(${a.sql})` : `${a.sql} // ${power(scaleOf(a.type))}`;
    // A float literal is cast by the digits that it was written with.
    return isWrittenFloat(a) ? smallInt(pick, 0, 9) : cast(pick, a, randomType('int', pick.dice), sql);
  },
  (pick) => {
    const a = pick.term('int');
    return call(INT64, 'signum', [a], `sign(${a.sql})`);
  },
  (pick) => {
    const [a, digits] = [pick.term('int'), pick.dice.int(1, 2)];
    const type = wholeResult(a);
    return call(type, 'round', [a, -digits], fitted(type, `round_div(${a.sql}, ${power(digits)}) * ${power(digits)}`));
  },
  (pick) => {
    const a = pick.term('bool');
    return term(INT64, `((long) ${a.formula})`, `${a.sql}::INTEGER`);
  },
  (pick) => {
    // Of a uint64, the result may be one too.
    const [a, b] = [pick.term('int'), pick.term('int')].map((each) =>
      typeName(each.type) === 'uint64' ? term(INT64, `((long) ${each.formula})`, fitted(INT64, each.sql)) : each,
    );
    return call(INT64, 'xor', [a, b], fitted(INT64, `xor((${a.sql})::HUGEINT, (${b.sql})::HUGEINT)`));
  },
  (pick) => {
    const [list, index] = [pick.term('list'), pick.dice.int(0, 3)];
    if (pick.dice.chance(0.5)) return call(INT64, 'size', [list], `len(${list.sql})`);
    return term(INT64, `${list.formula}[${index}]`, `(${list.sql})[${index + 1}]`);
  },
  (pick) => {
    const [list, name] = [pick.term('list'), pick.dice.pick(['min', 'max'])];
    return call(INT64, name, [list], `list_${name}(${list.sql})`);
  },
  (pick) => {
    const struct = pick.term('struct');
    return term(INT64, `${struct.formula}.n`, `struct_extract(${struct.sql}, 'n')`);
  },
];

const decimalRules: Rule[] = [
  ...exactRules('decimal'),
  (pick) => {
    // A float goes to a decimal by its shortest digits.
    const digits = `replace(round(v::VARCHAR::DECIMAL(38, 24), 2)::DECIMAL(38, 2)::VARCHAR, '.', '')::HUGEINT`;
    const a = double(pick);
    return cast(
      pick,
      a,
      decimal(9, 2),
      `invoke(lambda v: CASE WHEN abs(v) > 1e9 THEN ${power(20)} ELSE ${digits} END, ${a.sql})`,
    );
  },
  (pick) => {
    const [a, name] = [pick.term('decimal'), pick.dice.pick(['floor', 'ceil', 'round'])];
    const unit = power(scaleOf(a.type));
    const sql = name === 'ceil' ? `-floor_div(-${a.sql}, ${unit})` : `${name}_div(${a.sql}, ${unit})`;
    return call(decimal(38, 0), name, [a], sql);
  },
  (pick) => {
    const [a, type] = [pick.term('int', 'decimal'), randomType('decimal', pick.dice)];
    const digits = scaleOf(type) - scaleOf(a.type);
    return cast(pick, a, type, digits < 0 ? `round_div(${a.sql}, ${power(-digits)})` : widened(a, type));
  },
];

const floatArithmetic: Rule = (pick) => {
  const [a, b] = operands(pick, 'float');
  const operator = pick.dice.pick(['+', '-', '*', '*']);
  return infix(FLOAT64, a, operator, b, `${asDouble(a)} ${operator} ${asDouble(b)}`);
};

/** A float64, where a narrower float might keep its own type. */
function double(pick: Picker): Term {
  const a = pick.term('float');
  return typeName(a.type) === 'float64' ? a : term(FLOAT64, `((double) ${a.formula})`, a.sql);
}

const floatRules: Rule[] = [
  ...Array<Rule>(7).fill(floatArithmetic),
  (pick) => {
    const [a, b] = [pick.term('float', 'int'), pick.term('float', 'int')];
    return infix(FLOAT64, a, '/', b, `${asDouble(a)} / nonzero(${asDouble(b)})`);
  },
  (pick) => {
    const [a, b] = operands(pick, 'float');
    return infix(FLOAT64, a, '%', b, `${asDouble(a)} % nonzero(${asDouble(b)})`);
  },
  (pick) => {
    const a = pick.term(...NUMBERS);
    return term(FLOAT64, `((double) ${a.formula})`, asDouble(a));
  },
  (pick) => {
    const a = pick.term('float', 'int');
    const sql = `invoke(lambda v: CASE WHEN isinf(v) OR abs(v) < 1e38 THEN v::FLOAT END, ${asDouble(a)})`;
    return call({ kind: 'float', bits: 32 }, 'tryCast', [a, "'float32'"], sql);
  },
  (pick) => {
    const a = pick.term('float');
    return call(FLOAT64, 'halved', [a], `${a.sql} / 2`);
  },
  (pick) => {
    const a = double(pick);
    return term(FLOAT64, `(-${a.formula})`, `-(${a.sql})`);
  },
  ...['abs', 'floor', 'ceil', 'round'].map(
    (name): Rule =>
      (pick) => {
        const a = double(pick);
        return call(FLOAT64, name, [a], `${name}(${a.sql})`);
      },
  ),
  (pick) => {
    const [a, digits] = [double(pick), pick.dice.int(1, 2)];
    const formula = `(abs(${a.formula}) < 1e9 ? round(${a.formula}, ${digits}) : null)`;
    const rounded = `round(v::VARCHAR::DECIMAL(38, 24), ${digits})::VARCHAR::DOUBLE`;
    return term(FLOAT64, formula, `invoke(lambda v: CASE WHEN abs(v) < 1e9 THEN ${rounded} END, ${a.sql})`);
  },
  (pick) => {
    const a = pick.term(...NUMBERS);
    return call(FLOAT64, 'sqrt', [a], `sqrt(${asDouble(a)})`);
  },
  (pick) => {
    const args = [double(pick), smallInt(pick, -3, 1), smallInt(pick, 1, 50)];
    const sql = `invoke(lambda v, p, q: CASE WHEN v < p THEN p WHEN v > q THEN q ELSE v END, ${unified(args).sql})`;
    return call(FLOAT64, 'clamp', args, sql);
  },
];

export const numberRules: Rules = { int: intRules, decimal: decimalRules, float: floatRules };

/** Functions whose last bits differ between math libraries, or with the order of operations. */
export const inexactRules: readonly Rule[] = [
  ...['exp', 'ln', 'log2', 'log10', 'cbrt', 'sin', 'cos', 'tan', 'asin', 'acos', 'atan'].map(
    (name): Rule =>
      (pick) => {
        const a = pick.term(...NUMBERS);
        return inexact(call(FLOAT64, name, [a], `${name}(${asDouble(a)})`), '1e-300');
      },
  ),
  (pick) => {
    const [a, b] = [pick.term(...NUMBERS), smallInt(pick, 0, 3)];
    return inexact(infix(FLOAT64, a, '^', b, `pow(${asDouble(a)}, ${asDouble(b)})`), '1e-300');
  },
  (pick) => {
    const [a, b] = eitherWay(pick, pick.term('decimal'), pick.term('decimal', 'int'));
    return inexact(infix(FLOAT64, a, '/', b, `${asDouble(a)} / nonzero(${asDouble(b)})`));
  },
  (pick) => {
    const [args, name] = [[pick.term('int'), pick.term('float'), pick.term('int')], pick.dice.pick(['sum', 'avg'])];
    const list = `[${args.map(asDouble)}]`;
    const slack = `list_max(list_transform(${list}, lambda v: abs(v))) * 1e-14`;
    return inexact(call(FLOAT64, name, args, `list_${name}(${list})`), slack);
  },
];
