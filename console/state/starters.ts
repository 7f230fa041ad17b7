import { findNodeAtLocation, parseTree } from 'jsonc-parser';
import { stringify } from 'lossless-json';
import type { Params, ViewInfo } from '../../client/index.ts';
import { sqlName } from '../editor/names.ts';
import { connect } from '../session.ts';
import { draft, draftView, edit } from './draft.ts';
import { run } from './run.ts';

/** Reads a table from its start, in the language at hand. */
export function preview(name: string): Promise<void> {
  draftView.value = undefined;
  if (draft.peek().language === 'sql') edit({ sql: `SELECT *\nFROM ${sqlName(name)}`, params: '' });
  else edit({ plan: planText({ from: name, steps: [] }) });
  return run();
}

/** Only a plan can give a view its params. */
export function previewView(view: ViewInfo): Promise<void> {
  const params = paramValues(view);
  if (!params) return preview(view.name);
  draftView.value = undefined;
  edit({ language: 'plan', plan: planText({ from: { table: view.name, params }, steps: [] }) });
  return run();
}

/** Puts a view's own query in the editor, with values for its params. */
export async function openView(name: string): Promise<void> {
  // Parsed, a plan would lose its layout, and the order of columns whose names are numbers.
  let saved = '';
  const view = await connect(async (url, init) => {
    const response = await fetch(url, init);
    saved = await response.clone().text();
    return response;
  }).describeView(name);
  const params = stringify(paramValues(view));
  if (view.sql !== undefined) edit({ language: 'sql', sql: view.sql, params: params ?? '' });
  else edit({ language: 'plan', plan: planIn(saved, params) });
  draftView.value = name;
  await run();
}

function planIn(viewJson: string, params: string | undefined): string {
  const root = parseTree(viewJson);
  const node = root && findNodeAtLocation(root, ['plan']);
  if (!node) throw new Error("Only an admin token may see a view's query.");
  const plan = viewJson.slice(node.offset, node.offset + node.length);
  // The outermost params are saved as the view's, and no caller may set those that are the plan's own.
  if (findNodeAtLocation(node, ['params'])) return `{\n  "params": ${params ?? '{}'},\n  "from": ${plan}\n}`;
  return params ? `{\n  "params": ${params},${plan.slice(1)}` : plan;
}

function paramValues({ params = {} }: ViewInfo): Params | undefined {
  const values = Object.entries(params).map(([name, param]) => [
    name,
    'default' in param ? param.default : (param.example ?? null),
  ]);
  return values.length > 0 ? Object.fromEntries(values) : undefined;
}

function planText(plan: object): string {
  return stringify(plan, undefined, 2) as string;
}
