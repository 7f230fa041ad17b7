import { BodkinError, type Place, placing } from '../errors.ts';
import type { Environment, Formula, FormulaOf, Ordering, Param, PlanFunction } from '../frontends/query.ts';
import { checkLimit } from '../limits.ts';
import type { Expr } from '../plan/expression.ts';
import type { PlanNode, SortKey } from '../plan/node.ts';
import { unknownName } from '../suggestions.ts';
import type { Binding } from './binding.ts';
import { BUILT_IN_VALUES, POSITION_NAMES } from './built-in-names.ts';
import { bindCall, type CallSite, rewriterAt } from './calls.ts';
import { bindCast } from './casts.ts';
import { bindMembership } from './membership.ts';
import { NodeBuilder, WHOLE_TABLE } from './node-builder.ts';
import { readsGroup, takesCount } from './overloads.ts';

/** What every step is bound with. */
export interface StepContext {
  readonly binding: Binding;
  readonly environment: Environment | undefined;
}

/** What the formulas of one step may read and call. The step may add to the columns between formulas. */
export interface Visibility extends Pick<CallSite, 'collect' | 'remembered'> {
  readonly columns: ReadonlyMap<string, Expr>;
  /** The columns inside an aggregate's arguments, where they differ. */
  readonly withinGroup?: ReadonlyMap<string, Expr>;
}

/** A plan function's argument. It is bound where the body reads it, and then shared. */
interface Argument {
  readonly formula: Formula;
  readonly frame: Frame;
  readonly bound: Map<Frame['columns'], Expr>;
}

/** The names in force at one point of a formula. */
interface Frame {
  readonly columns: ReadonlyMap<string, Expr>;
  readonly args?: ReadonlyMap<string, Argument>;
  readonly functionDepth: number;
}

/** Resolves the names and types in one step's formulas. */
export class FormulaBinder {
  /** Has the nodes that the formulas need below them, for `i` and `X_`. */
  readonly builder: NodeBuilder;
  readonly #binding: Binding;
  readonly #environment: Environment | undefined;
  readonly #visible: Visibility;
  #depth = 0;

  constructor({ binding, environment }: StepContext, input: PlanNode, visible: Visibility) {
    this.builder = new NodeBuilder(binding, input);
    this.#binding = binding;
    this.#environment = environment;
    this.#visible = visible;
  }

  bind(formula: Formula, columns: Frame['columns'] = this.#visible.columns): Expr {
    return this.#binding.finish(this.#bind(formula, { columns, functionDepth: 0 }), formula.place);
  }

  bindOrdering({ formula, descending, nullsFirst = false }: Ordering): SortKey {
    return { formula: this.bind(formula), descending, nullsFirst };
  }

  #bind(formula: Formula, frame: Frame): Expr {
    checkLimit('formulaDepth', ++this.#depth, formula.place);
    const expr = this.#bindKind(formula, frame);
    this.#depth--;
    return expr;
  }

  #bindKind(formula: Formula, frame: Frame): Expr {
    const { place } = formula;
    switch (formula.kind) {
      case 'constant':
        if (formula.doubleQuoted) refuseQuotedColumn(formula.value.value as string, frame, place);
        return formula.value;
      case 'name':
        return this.#name(formula, frame);
      case 'column':
        return frame.args?.has(formula.name) ? this.#name(formula, frame) : this.#column(formula, frame);
      case 'param':
        return this.#dollarParam(formula).value;
      case 'call':
        return this.#call(formula, frame);
      case 'cast':
        return bindCast(this.#binding, this.#bind(formula.input, frame), formula.type, 'strict', place);
      case 'rewrite': {
        const args = formula.args.map((arg) => this.#bind(arg, frame));
        return placing(place, () => formula.rewrite(args, rewriterAt(this.#site(place, formula.symbol))));
      }
      case 'in': {
        const input = this.#bind(formula.input, frame);
        const items = formula.items.flatMap((item) => this.#items(item, frame, input));
        this.#binding.spend('terms', items.length, place);
        return bindMembership(input, items, formula.ignoreCase, this.#site(place, 'in'));
      }
      case 'ambiguous':
        return this.#bindKind(
          formula.read((name) => frame.columns.has(name) || frame.args?.has(name) === true),
          frame,
        );
    }
  }

  #name({ name, place }: FormulaOf<'name' | 'column'>, frame: Frame): Expr {
    const argument = frame.args?.get(name);
    if (argument) return this.#argument(argument, frame);
    const column = frame.columns.get(name);
    const named = this.#environment?.params.get(name);
    const param = named?.dollarOnly ? undefined : named;
    if (column && param) this.#binding.noteHidden(param, place);
    const found = column ?? param?.value ?? BUILT_IN_VALUES.get(name);
    if (found) return found;
    if (POSITION_NAMES.has(name)) return this.builder.position();

    if (name.endsWith('_') && frame.columns.has(name.slice(0, -1))) {
      const message = `${name} is a whole column. Write ${name}[i], ${name}.size(), or an aggregate such as sum(${name}).`;
      throw new BodkinError('invalid_formula', message, place);
    }
    if (named)
      throw new BodkinError('unknown_name', `There is no column "${name}". Write $${name} for the param.`, place);
    const params = this.#environment?.params.keys() ?? [];
    const builtIn = BUILT_IN_VALUES.has(name.toUpperCase()) ? [name.toUpperCase()] : [];
    throw unknownName(
      'column or param',
      name,
      [...(frame.args?.keys() ?? []), ...frame.columns.keys(), ...params, ...builtIn],
      place,
    );
  }

  #column({ name, place }: FormulaOf<'column'>, frame: Frame): Expr {
    const column = frame.columns.get(name);
    if (!column) throw unknownName('column', name, frame.columns.keys(), place);
    return column;
  }

  #dollarParam({ name, place }: FormulaOf<'param'>): Param {
    const param = this.#environment?.params.get(name);
    if (!param) throw unknownName('param', name, this.#environment?.params.keys() ?? [], place);
    this.#binding.noteDollar(param);
    return param;
  }

  #argument({ formula, frame, bound }: Argument, { columns }: Frame): Expr {
    const expr = bound.get(columns) ?? this.#bind(formula, { ...frame, columns });
    bound.set(columns, expr);
    return expr;
  }

  /** One item after `in`, or the items of a list param. */
  #items(formula: Formula, frame: Frame, sought: Expr): Expr | readonly Expr[] {
    const item = this.#bind(formula, frame);
    const param = item.kind === 'literal' && item.param ? this.#environment?.params.get(item.param) : undefined;
    return param?.value === item && param.items && sought.type.kind !== 'list' ? param.items : item;
  }

  #call(formula: FormulaOf<'call'>, frame: Frame): Expr {
    const { name, args, place, symbol } = formula;
    const planFunction = symbol ? undefined : this.#environment?.functions.get(name.toLowerCase());
    if (planFunction) return this.#expand(planFunction, formula, frame);

    const { registry } = this.#binding.runtime;
    const definition = registry.find(name);
    if (!definition) {
      const own = Array.from(this.#environment?.functions.values() ?? [], (each) => each.name);
      throw unknownName('function', name, [...own, ...registry.names], place);
    }
    const grouping = definition.overloads.some((overload) => readsGroup(overload) && takesCount(overload, args.length));
    const inner = grouping && this.#visible.withinGroup ? { ...frame, columns: this.#visible.withinGroup } : frame;
    const whole = args.length > 0 && this.#wholeColumn(args[0], inner);
    const windowed = whole && (grouping ? name : WHOLE_COLUMN_FUNCTIONS.get(definition.name));
    if (!windowed)
      return bindCall(
        name,
        args.map((arg) => this.#bind(arg, inner)),
        this.#site(place, symbol),
      );

    const bound = args.map((arg) => this.#wholeColumn(arg, inner) ?? this.#bind(arg, inner));
    const site: CallSite = { ...this.#site(place, symbol), collect: (call) => this.builder.window(call, WHOLE_TABLE) };
    return bindCall(windowed, windowed === 'count' && !grouping ? bound.slice(1) : bound, site);
  }

  /** The column X, if the formula is `X_`. */
  #wholeColumn(formula: Formula, frame: Frame): Expr | undefined {
    if (formula.kind !== 'name') return undefined;
    const { name } = formula;
    const argument = frame.args?.get(name);
    if (argument) return this.#wholeColumn(argument.formula, { ...argument.frame, columns: frame.columns });
    if (!name.endsWith('_') || frame.columns.has(name) || this.#environment?.params.has(name)) return undefined;
    return (this.#visible.withinGroup ?? frame.columns).get(name.slice(0, -1));
  }

  #expand(planFunction: PlanFunction, { args, place }: FormulaOf<'call'>, frame: Frame): Expr {
    const { name, args: names, body } = planFunction;
    if (args.length !== names.length) {
      const message = `${name}(${names.join(', ')}) takes ${names.length} arguments, not ${args.length}.`;
      throw new BodkinError('invalid_formula', message, place);
    }
    checkLimit('functionDepth', frame.functionDepth + 1, place);
    this.#binding.spend('operations', 1 + args.length, place);
    const given = new Map(
      args.map((formula, n): [string, Argument] => [names[n], { formula, frame, bound: new Map() }]),
    );
    const expr = this.#bind(body, { columns: frame.columns, args: given, functionDepth: frame.functionDepth + 1 });
    // An argument that the body ignores must still make sense.
    for (const argument of given.values()) {
      if (argument.bound.size === 0 && !this.#wholeColumn(argument.formula, frame)) this.#argument(argument, frame);
    }
    return expr;
  }

  #site(place: Place, symbol?: string): CallSite {
    const { collect, remembered } = this.#visible;
    return { binding: this.#binding, place, symbol, collect, remembered };
  }
}

/** What a list function means for a whole column. */
const WHOLE_COLUMN_FUNCTIONS = new Map([
  ['at', 'valueAt'],
  ['size', 'count'],
]);

function refuseQuotedColumn(text: string, frame: Frame, place: Place): void {
  if (!frame.columns.has(text)) return;
  const message = `"${text}" in double quotes is text. Write [${text}] for the column, or '${text}' for the text.`;
  throw new BodkinError('invalid_formula', message, place);
}
