import { explainStatement } from '../cluster/remote-table.ts';
import { INFIX_OPERATORS, PRECEDENCE } from '../frontends/formula/operators.ts';
import { WORD_PATTERN } from '../frontends/formula/scanner.ts';
import type { ColumnId, ColumnRef, Expr, Literal } from '../plan/expression.ts';
import type { BoundPlan, Definition, JoinNode, PlanNode, SortKey } from '../plan/node.ts';
import { inputsOf } from '../plan/tree.ts';
import { isNumeric, typeName } from '../types/data-type.ts';
import { textFormatter } from '../types/format-value.ts';
import { quoted } from '../types/quoted.ts';

const LONGEST_LIST = 20;

/** Past this many terms in one plan, the rest of a formula is left out. */
const MOST_TERMS = 100_000;

const WORD = new RegExp(`^${WORD_PATTERN}$`, 'u');

/** The first spelling of each operator. */
const SYMBOLS = new Map(
  [...INFIX_OPERATORS].reverse().map(([symbol, { name, precedence }]) => [name, { symbol, precedence }]),
);

/** The plan as text: a line for each node, with its inputs indented below it. */
export function explainPlan(plan: BoundPlan): string {
  const writer = new PlanWriter();
  const lines = writer.lines(plan.root, '');
  const result = plan.root.output.map((column, n) => {
    const [name, written] = [nameOf(plan.names[n]), writer.column(column)];
    return name === written.replace(/#\d+$/, '') ? written : `${name} = ${written}`;
  });
  return [`result ${result.join(', ')}`.trimEnd(), ...lines.map((line) => `  ${line}`)].join('\n');
}

function nameOf(name: string): string {
  return WORD.test(name) ? name : `[${name.replaceAll(']', ']]')}]`;
}

class PlanWriter {
  readonly #names = new Map<ColumnId, string>();
  readonly #uses = new Map<string, number>();
  #terms = 0;

  lines(node: PlanNode, indent: string): string[] {
    // Inputs go first, so that a source's columns get the plain names.
    const below = inputsOf(node).flatMap((input) => this.lines(input, `${indent}  `));
    return [`${indent}${this.#node(node, indent)}`.trimEnd(), ...below];
  }

  /** Columns that share a name are told apart by a number. */
  column({ id, name }: ColumnRef): string {
    let written = this.#names.get(id);
    if (written === undefined) {
      const uses = (this.#uses.get(name) ?? 0) + 1;
      written = uses === 1 ? nameOf(name) : `${nameOf(name)}#${uses}`;
      this.#uses.set(name, uses);
      this.#names.set(id, written);
    }
    return written;
  }

  #node(node: PlanNode, indent: string): string {
    switch (node.kind) {
      case 'scan':
        if (node.statement) return `trino (${this.#all(node.output)})${explainStatement(node.statement, indent)}`;
        return `scan ${nameOf(node.name)} (${this.#all(node.output)})`;
      case 'values':
        return `values ${node.rows} rows (${this.#all(node.output)})`;
      case 'filter':
        return `filter ${this.#formula(node.condition)}`;
      case 'compute':
        return `compute ${this.#definitions(node.definitions)}`;
      case 'keep':
        return `keep ${this.#all(node.columns)}`;
      case 'number':
        return `number ${this.column(node.position)}`;
      case 'aggregate':
        return clauses(
          [
            node.kept ? 'kept aggregate' : node.shared ? 'shared aggregate' : 'aggregate',
            this.#definitions(node.aggregates),
          ],
          ['by', this.#definitions(node.keys)],
        );
      case 'sort':
        return `${node.limit === undefined ? 'sort' : `top ${node.limit}`} by ${this.#order(node.keys)}`;
      case 'limit':
        return clauses(
          [node.fromEnd ? 'tail' : 'head', String(node.count)],
          ['offset', node.offset ? String(node.offset) : ''],
        );
      case 'union':
        return `merge (${this.#all(node.output)})`;
      case 'join':
        return clauses(
          ['join', node.how],
          ['on', this.#conditions(node)],
          ['where', node.condition ? this.#formula(node.condition) : ''],
        );
      case 'window':
        return clauses(
          ['window', this.#definitions(node.calls)],
          ['by', this.#all(node.partition)],
          ['order by', this.#order(node.order)],
          ['top', String(node.limit ?? '')],
        );
      case 'fillGaps':
        return clauses(
          ['fillGaps', this.column(node.column)],
          ['by', this.#all(node.by)],
          ['fill', this.#definitions(node.fill)],
        );
      case 'unpivot':
        return `unpivot ${node.copies.map((definitions) => `(${this.#definitions(definitions)})`).join(', ')}`;
    }
  }

  #conditions({ keys, nearest }: JoinNode): string {
    const conditions = [...keys.map((key) => ({ ...key, operator: '==' })), ...(nearest ? [nearest] : [])];
    const side = (formula: Expr): string => this.#formula(formula, PRECEDENCE.comparison);
    return conditions.map(({ left, operator, right }) => `${side(left)} ${operator} ${side(right)}`).join(', ');
  }

  #definitions(definitions: readonly Definition[]): string {
    const written = ({ column, formula }: Definition): string => {
      const text = this.#formula(formula);
      const isCopy = formula.kind === 'column' && formula.name === column.name;
      if (isCopy) this.#names.set(column.id, text);
      return isCopy ? text : `${this.column(column)} = ${text}`;
    };
    return definitions.map(written).join(', ');
  }

  #order(keys: readonly SortKey[]): string {
    const written = ({ formula, descending, nullsFirst }: SortKey): string =>
      `${this.#formula(formula)}${descending ? ' descending' : ''}${nullsFirst ? ' nulls first' : ''}`;
    return keys.map(written).join(', ');
  }

  #all(formulas: readonly Expr[]): string {
    return formulas.map((formula) => this.#formula(formula)).join(', ');
  }

  /** In brackets, unless it binds tighter than `floor`. */
  #formula(expr: Expr, floor = 0): string {
    if (expr.kind === 'column') return this.column(expr);
    if (expr.kind === 'literal') return literalText(expr);
    if (++this.#terms > MOST_TERMS) return '…';
    if (expr.kind === 'cast') {
      return `${expr.mode === 'try' ? 'tryCast' : 'cast'}(${this.#formula(expr.input)}, '${typeName(expr.type)}')`;
    }
    const { name, args } = expr;
    const operator = args.length === 2 && name !== 'pow' ? SYMBOLS.get(name) : undefined;
    if (!operator) {
      const rest = args.length > LONGEST_LIST ? `, … ${args.length - LONGEST_LIST} more` : '';
      return `${name}(${this.#all(args.slice(0, LONGEST_LIST))}${rest})`;
    }
    const { symbol, precedence } = operator;
    const text = `${this.#formula(args[0], precedence - 1)} ${symbol} ${this.#formula(args[1], precedence)}`;
    return precedence > floor ? text : `(${text})`;
  }
}

/** The first clause is always written, and the others where they have something to say. */
function clauses(...parts: (readonly [string, string])[]): string {
  return parts.flatMap((part, n) => (part[1] ? part : n === 0 ? [part[0]] : [])).join(' ');
}

function literalText({ type, value }: Literal): string {
  if (value === null) return 'null';
  const text = textFormatter(type)(value);
  return isNumeric(type) || type.kind === 'bool' ? text : quoted(text);
}
