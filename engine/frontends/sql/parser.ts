import type { Node, SelectStmt } from 'libpg-query';
import { BodkinError } from '../../errors.ts';
import { checkLimit } from '../../limits.ts';
import { refusal, walk } from './syntax.ts';
import { SqlText } from './text.ts';

type Parser = typeof import('libpg-query');

let compiled: (() => WebAssembly.Module) | undefined;
let loaded: Parser | undefined;

/** Gives the parser's Wasm to a platform that can neither read nor compile it during a request. `wasm` may refuse. */
export function useSqlParser(wasm: () => WebAssembly.Module): void {
  compiled = wasm;
}

/** The parser takes 40 MB, so a process that is sent no SQL never loads it. */
async function load(): Promise<Parser> {
  const wasm = compiled?.();
  const parser = await import('libpg-query');
  await parser.loadModule({ wasm });
  return parser;
}

/** The syntax tree of one SELECT, by PostgreSQL's own parser. */
export async function parseStatement(sql: string): Promise<{ select: SelectStmt; text: SqlText }> {
  checkLimit('sqlLength', sql.length);
  const nul = sql.indexOf('\0');
  if (nul >= 0) throw new BodkinError('syntax_error', 'SQL cannot hold the character U+0000.', { position: nul });
  loaded ??= await load();
  const { scanSync, parseSync } = loaded;
  const text = new SqlText(
    sql,
    reporting(
      () => scanSync(`${sql} `).tokens,
      (characters) => [...sql].slice(0, characters).join('').length,
    ),
  );
  const { stmts: [first, second] = [] } = reporting(
    () => parseSync(text.parsed),
    (characters) => text.positionOfCharacter(characters),
  );
  if (!first) throw new BodkinError('syntax_error', 'The SQL is empty. Send one SELECT.', { position: 0 });
  if (second) throw refusal('A second statement', text.placeOf(second.stmt_location));
  const statement = first.stmt as Node;
  if (!('SelectStmt' in statement)) {
    const message = `${text.wordAt(first.stmt_location)} is not supported. SQL is read-only: send one SELECT.`;
    throw new BodkinError('unsupported', message, text.placeOf(first.stmt_location ?? 0));
  }
  walk(statement, (node) => text.restoreNames(node));
  return { select: statement.SelectStmt, text };
}

function reporting<Result>(parse: () => Result, positionOf: (characters: number) => number): Result {
  try {
    return parse();
  } catch (error) {
    if (!loaded?.hasSqlDetails(error)) throw error;
    if (/^(stack depth|memory exhausted)/.test(error.message)) checkLimit('sqlDepth', Infinity);
    const advice = /near "[`[-]"$/.test(error.message) ? ' A name with a space or a hyphen takes double quotes.' : '';
    const message = `${error.message[0].toUpperCase()}${error.message.slice(1, 200)}.${advice}`;
    throw new BodkinError('syntax_error', message, { position: positionOf(error.sqlDetails?.cursorPosition ?? 0) });
  }
}
