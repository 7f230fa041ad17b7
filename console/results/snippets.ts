import type { Draft } from '../state/draft.ts';

export interface Target {
  readonly root: URL;
  /** The code then reads one from `BODKIN_TOKEN`. It never holds a token itself. */
  readonly needsToken: boolean;
}

/** Programs that ask the same question. The query's text stays data in each, whatever it holds. */
export const SNIPPETS = { curl, python, javascript };

function curl(query: Draft, { root, needsToken }: Target): string {
  const body = query.language === 'sql' ? `{"sql": ${JSON.stringify(query.text)}${paramsMember(query)}}` : query.text;
  return lines(
    `curl --fail-with-body ${shellText(urlOf(query, root))} \\`,
    needsToken && '  -H "Authorization: Bearer $BODKIN_TOKEN" \\',
    "  -H 'Content-Type: application/json' \\",
    `  --data-raw ${shellText(body)}`,
  );
}

function python(query: Draft, { root, needsToken }: Target): string {
  const isSql = query.language === 'sql';
  const authorization = needsToken ? ', "Authorization": "Bearer " + os.environ["BODKIN_TOKEN"]' : '';
  const sqlBody = query.params.trim()
    ? `'{"sql": ' + json.dumps(sql) + ${pythonText(`${paramsMember(query)}}`)}`
    : 'json.dumps({"sql": sql})';
  return lines(
    isSql && 'import json',
    needsToken && 'import os',
    'from urllib.request import Request, urlopen',
    '',
    'import pyarrow as pa',
    '',
    isSql && `sql = ${pythonText(query.text)}`,
    `body = ${isSql ? sqlBody : pythonText(query.text)}`,
    `headers = {"Content-Type": "application/json"${authorization}}`,
    '',
    `with urlopen(Request(${JSON.stringify(`${urlOf(query, root)}?format=arrow`)}, body.encode(), headers)) as response:`,
    '    table = pa.ipc.open_stream(response.read()).read_all()',
    'print(table)  # or table.to_pandas()',
  );
}

function javascript(query: Draft, { root, needsToken }: Target): string {
  const isSql = query.language === 'sql';
  const authorization = needsToken ? ", authorization: 'Bearer ' + process.env.BODKIN_TOKEN" : '';
  const sqlBody = query.params.trim()
    ? `'{"sql": ' + JSON.stringify(sql) + ${templateText(`${paramsMember(query)}}`)}`
    : 'JSON.stringify({ sql })';
  return lines(
    isSql && `const sql = ${templateText(query.text)};`,
    `const body = ${isSql ? sqlBody : templateText(query.text)};`,
    '',
    '// With numbers=string, 64-bit integers and decimals keep every digit.',
    `const response = await fetch(${JSON.stringify(`${urlOf(query, root)}?numbers=string`)}, {`,
    "  method: 'POST',",
    `  headers: { 'content-type': 'application/json'${authorization} },`,
    '  body,',
    '});',
    'const result = await response.json();',
    'if (!response.ok) throw new Error(result.detail);',
    'console.log(result.rows);',
  );
}

function urlOf({ language }: Draft, root: URL): string {
  return new URL(language === 'sql' ? 'v1/sql' : 'v1/query', root).href;
}

/** As they were typed, so that no language rounds them. */
function paramsMember({ params }: Draft): string {
  return params.trim() ? `, "params": ${params}` : '';
}

function shellText(text: string): string {
  return `'${text.replaceAll("'", String.raw`'\''`)}'`;
}

function pythonText(text: string): string {
  return `'''${withoutControls(text.replace(/\\|'(?=''|$)/g, '\\$&'))}'''`;
}

function templateText(text: string): string {
  return `\`${withoutControls(text.replace(/\\|`|\$(?=\{)/g, '\\$&'))}\``;
}

/** Both languages would change or refuse these in their source. */
function withoutControls(text: string): string {
  return text.replace(/[^\P{Cc}\n]/gu, (control) => `\\x${control.charCodeAt(0).toString(16).padStart(2, '0')}`);
}

function lines(...all: (string | false)[]): string {
  return all.filter((line) => line !== false).join('\n');
}
