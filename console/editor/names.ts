import { PostgreSQL } from '@codemirror/lang-sql';

const SQL_WORDS = new Set(PostgreSQL.spec.keywords?.split(' '));
const FORMULA_WORDS = /^(and|or|not|in|icase|true|false|null)$/i;

/** A table's or a column's name as SQL must write it. */
export function sqlName(name: string): string {
  return /^[a-z_][a-z\d_]*$/.test(name) && !SQL_WORDS.has(name) ? name : `"${name.replaceAll('"', '""')}"`;
}

/** A column's name as a formula must write it. */
export function formulaName(name: string): string {
  return /^[a-z_]\w*$/i.test(name) && !FORMULA_WORDS.test(name) ? name : `[${name.replaceAll(']', ']]')}]`;
}

/** Text as it stands between a JSON string's quotes. */
export function inJsonString(text: string): string {
  return JSON.stringify(text).slice(1, -1);
}
