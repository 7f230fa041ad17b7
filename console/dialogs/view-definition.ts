import { applyEdits, findNodeAtLocation, modify, type Node, parseTree } from 'jsonc-parser';
import { isInteger } from 'lossless-json';
import type { Draft } from '../state/draft.ts';

/** A param of the query, as the view will declare it. */
export interface DeclaredParam {
  readonly name: string;
  /** The JSON that it has in the query. It becomes the default, or the example of a required param. */
  readonly json: string;
  readonly type: string;
  readonly isRequired: boolean;
  readonly description?: string;
}

/** The query's params, with the types that their values suggest. Those in a list are named `1`, `2` and so on. */
export function paramsOf({ language, text, params }: Draft): DeclaredParam[] {
  const source = language === 'sql' ? params : text;
  const root = parseTree(source);
  const holder = root && language === 'plan' ? findNodeAtLocation(root, ['params']) : root;
  const textOf = (node: Node): string => source.slice(node.offset, node.offset + node.length);
  const typeOf = (node: Node | undefined): string => {
    if (node?.type === 'array') return `list<${typeOf(node.children?.[0])}>`;
    if (node?.type === 'number') return isInteger(textOf(node)) ? 'int64' : 'float64';
    return node?.type === 'boolean' ? 'bool' : 'string';
  };
  return (holder?.children ?? []).flatMap((member, at) => {
    const [name, value] =
      member.type === 'property' ? [member.children?.[0].value, member.children?.[1]] : [at + 1, member];
    return value ? [{ name: String(name), json: textOf(value), type: typeOf(value), isRequired: false }] : [];
  });
}

/** The JSON that saves a view. It is put together as text, so that digits and the order of keys stay as typed. */
export function definitionOf(query: Draft, description: string, params: readonly DeclaredParam[]): string {
  const declared = params.map(({ name, json, type, isRequired, description }) => {
    const value = isRequired ? { example: json === 'null' ? undefined : json } : { default: json };
    return [
      name,
      objectOf(Object.entries({ type: quoted(type), description: quoted(description), ...value })),
    ] as const;
  });
  const body = query.language === 'sql' ? quoted(query.text) : withoutParams(query.text);
  return objectOf([
    ['description', quoted(description)],
    ['params', objectOf(declared)],
    [query.language, body],
  ]);
}

/** A plan's own params would hide the view's. */
function withoutParams(plan: string): string {
  return applyEdits(plan, modify(plan, ['params'], undefined, {}));
}

function quoted(text: string | undefined): string | undefined {
  return text ? JSON.stringify(text) : undefined;
}

function objectOf(members: readonly (readonly [name: string, json: string | undefined])[]): string {
  return `{${members.flatMap(([name, json]) => (json ? `${JSON.stringify(name)}:${json}` : [])).join()}}`;
}
