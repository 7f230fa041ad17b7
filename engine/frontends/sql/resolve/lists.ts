import type { Node } from 'libpg-query';
import { BodkinError } from '../../../errors.ts';
import { quoted } from '../../../types/quoted.ts';
import { castTo } from '../dialect/casts.ts';
import { constant, type Term } from '../term.ts';
import type { Expressions } from './expressions.ts';

/** One item of an array's text, in double quotes or not, with the comma or brace after it. */
const ITEM = /\s*(?:"([^"\\]*(?:\\.[^"\\]*)*)"\s*|([^\s"\\,{}][^"\\,{}]*))(?:,|\}$)/gsy;

/** What ANY or ALL goes through, if the statement has its items: `ARRAY[…]`, `'{…}'` or a param, maybe under a cast. */
export function listOf(node: Node, expressions: Expressions): Term[] | undefined {
  if ('A_ArrayExpr' in node) return (node.A_ArrayExpr.elements ?? []).map(expressions.resolve);
  if ('TypeCast' in node) {
    const { arg, typeName: { arrayBounds, ...itemType } = {} } = node.TypeCast;
    const place = expressions.context.placeOf(itemType.location);
    return arrayBounds && listOf(arg as Node, expressions)?.map((item) => castTo(item, itemType, place));
  }
  const items = 'ParamRef' in node && expressions.param(node.ParamRef).items;
  if (items) return items.map((item) => constant(item));
  return 'ParamRef' in node || 'A_Const' in node ? itemsIn(expressions.resolve(node)) : undefined;
}

function itemsIn(term: Term): Term[] | undefined {
  const given = term.kind === 'constant' ? term.value.value : undefined;
  if (given === null) return [term];
  const text = typeof given === 'string' ? given.trim() : '';
  if (!text.startsWith('{')) return undefined;
  if (/^\{\s*\}$/.test(text)) return [];
  const found = [...text.slice(1).matchAll(ITEM)];
  if (!found.at(-1)?.[0].endsWith('}')) {
    throw new BodkinError('invalid_value', `${quoted(text)} is no list. Write one such as '{a,"b c"}'.`, term.place);
  }
  return found.map(([, inQuotes, bare]) => {
    const value = inQuotes?.replace(/\\(.)/gs, '$1') ?? bare.trimEnd();
    return constant(bare && value.toUpperCase() === 'NULL' ? null : value, term.place);
  });
}
