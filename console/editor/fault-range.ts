import { findNodeAtLocation, type Node, type ParseError, parseTree } from 'jsonc-parser';
import { ApiError } from '../../client/index.ts';
import type { Draft } from '../state/draft.ts';

export interface Range {
  readonly from: number;
  readonly to: number;
}

/** A name, a number or something quoted; or else one character. */
const TOKEN = /^(\$?[\p{L}\d_]+|'[^'\n]*'|"[^"\n]*"|\[[^\]\n]*\]|.)/u;

/** The part of a query's text that an error is about, if it names one. */
export function faultRange({ language, text }: Draft, error: unknown): Range | undefined {
  if (!(error instanceof ApiError)) return undefined;
  const { pointer, position, code } = error.problem;
  if (language === 'sql') return position === undefined ? undefined : tokenAt(text, position, text.trimEnd().length);

  const slips: ParseError[] = [];
  const root = parseTree(text, slips, { disallowComments: true });
  if (code === 'invalid_request' && slips.length > 0) return tokenAt(text, slips[0].offset, text.trimEnd().length);
  if (!root || pointer === undefined) return undefined;
  const node = nodeAt(root, pointer);
  const end = node.offset + node.length;
  if (node.type !== 'string' || position === undefined) return { from: node.offset, to: end };
  // The position counts characters of the formula, and an escape in JSON takes several for one.
  const before = new RegExp(String.raw`^(?:\\u.{4}|\\.|[^"]){0,${position}}`).exec(text.slice(node.offset + 1, end));
  return tokenAt(text, node.offset + 1 + (before?.[0].length ?? 0), end - 1);
}

/** At the end of the text, where something is missing, it is the last character. */
function tokenAt(text: string, offset: number, end: number): Range {
  const from = Math.max(0, Math.min(offset, end - 1));
  return { from, to: from + (TOKEN.exec(text.slice(from, end))?.[0].length ?? 0) };
}

/** Where the pointer names something that is missing, this is what should hold it. */
function nodeAt(root: Node, pointer: string): Node {
  let node = root;
  for (const escaped of pointer.split('/').slice(1)) {
    const key = escaped.replaceAll('~1', '/').replaceAll('~0', '~');
    const child = findNodeAtLocation(node, [node.type === 'array' ? Number(key) : key]);
    if (!child) break;
    node = child;
  }
  return node;
}
