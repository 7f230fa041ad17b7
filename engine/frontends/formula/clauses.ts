import { BodkinError } from '../../errors.ts';
import type { Formula, JoinCondition, NamedFormula, Ordering } from '../query.ts';
import { parseFormula } from './parser.ts';
import { unquote, WORD_PATTERN } from './scanner.ts';

const NAME_PATTERN = `${WORD_PATTERN}|\\[[^\\]]*(?:\\]\\][^\\]]*)*\\]`;
const WHOLE_NAME = new RegExp(`^\\s*(${NAME_PATTERN})\\s*$`, 'u');
const ASSIGNMENT = new RegExp(`^\\s*(${NAME_PATTERN})\\s*=(?!=)`, 'u');
const DESCENDING = /^\s*-/;

const JOIN_OPERATORS = new Map<string, JoinCondition['operator']>([
  ['equal', '=='],
  ['greaterOrEqual', '>='],
  ['greater', '>'],
  ['lessOrEqual', '<='],
  ['less', '<'],
]);

/** `Name = formula`, or a column's name, which needs no brackets however it is spelled. */
export function parseNamedFormula(text: string, pointer: string): NamedFormula {
  const place = { pointer };
  const assignment = ASSIGNMENT.exec(text);
  if (assignment) {
    const formula = parseFormula(text, pointer, { start: assignment[0].length });
    return { name: plainName(assignment[1]), formula, place };
  }
  const written = WHOLE_NAME.exec(text)?.[1];
  if (written && written[0] !== '[') return { name: written, formula: { kind: 'name', name: written, place }, place };

  const name = written ? unquote(written) : text;
  const read = (isColumn: (name: string) => boolean): Formula => {
    if (written || isColumn(name) || !/[-+*/%^=<>(.'"`$]/.test(name)) return { kind: 'column', name, place };
    const message = `No column is named "${name}". Write a formula as "Name = formula", and an unusual name in [brackets].`;
    throw new BodkinError('syntax_error', message, { pointer, position: 0 });
  };
  return { name, formula: { kind: 'ambiguous', read, place }, place };
}

/** A formula; or a column's name, which needs no brackets however it is spelled. */
function parseKey(text: string, pointer: string, start = 0): Formula {
  const name = text.slice(start);
  const place = { pointer, position: start };
  const read = (isColumn: (name: string) => boolean): Formula =>
    isColumn(name) ? { kind: 'column', name, place } : parseFormula(text, pointer, { start });
  return { kind: 'ambiguous', read, place };
}

/** A key that groups rows. It may be given a name, as in `agg`, which nothing then reads. */
export function parseGroupKey(text: string, pointer: string): Formula {
  return ASSIGNMENT.test(text) ? parseNamedFormula(text, pointer).formula : parseKey(text, pointer);
}

/** A sort key. A leading minus means descending, and covers the whole key. */
export function parseOrdering(text: string, pointer: string): Ordering {
  const sign = DESCENDING.exec(text);
  return { formula: parseKey(text, pointer, sign?.[0].length), descending: sign !== null };
}

/** `id`, `left = right`, or an inequality for an as-of join. */
export function parseJoinCondition(text: string, pointer: string): JoinCondition {
  const place = { pointer };
  if (WHOLE_NAME.test(text) || !/[=<>]/.test(text)) {
    const key = parseKey(text, pointer);
    return { left: key, right: key, place };
  }
  const parsed = parseFormula(text, pointer, { join: true });
  const formula = parsed.kind === 'ambiguous' ? parsed.read(() => false) : parsed;
  const operator = formula.kind === 'call' && formula.symbol ? JOIN_OPERATORS.get(formula.name) : undefined;
  if (formula.kind !== 'call' || !operator) {
    const message =
      'Write each join key on its own, as "id" or "left = right". An asof join also takes >=, >, <= or <.';
    throw new BodkinError('invalid_formula', message, formula.place);
  }
  return { left: formula.args[0], right: formula.args[1], operator, place };
}

/** A name without the brackets that it may be written in. */
export function plainName(text: string): string {
  return text[0] === '[' && WHOLE_NAME.test(text) ? unquote(text.trimEnd()) : text;
}
