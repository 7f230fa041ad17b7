import Table from 'cli-table3';
import { valueText } from '../../../client/json.ts';

export interface ShownColumn {
  readonly name: string;
  readonly type?: string;
}

const NUMBER_TYPE = /^(u?int|float|decimal)/;
/** Longer cells are cut, so that one does not push the others off the screen. */
const MAX_CELL_CHARACTERS = 60;

/** Users' text with its control characters spelled out, since a terminal would obey them. */
export function printable(text: string): string {
  const spelled = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return text.replace(/[\p{Cc}\p{Bidi_Control}]/gu, (character) => (character === '\n' ? '\\n' : spelled(character)));
}

export function tableText(columns: readonly ShownColumn[], rows: readonly Readonly<Record<string, unknown>>[]): string {
  const isNumber = ({ name, type }: ShownColumn): boolean =>
    type ? NUMBER_TYPE.test(type) : typeof rows[0]?.[name] === 'number';
  const table = new Table({
    head: columns.map(({ name, type }) => cellText(name) + (type ? `\n${cellText(type)}` : '')),
    colAligns: columns.map((column) => (isNumber(column) ? 'right' : 'left')),
    style: { head: [], border: [], compact: true },
  });
  for (const row of rows) table.push(columns.map(({ name }) => cellText(row[name])));
  return table.toString();
}

function cellText(value: unknown): string {
  const text = valueText(value);
  const characters = [...printable(text.slice(0, 4 * MAX_CELL_CHARACTERS))];
  return characters.length > MAX_CELL_CHARACTERS
    ? `${characters.slice(0, MAX_CELL_CHARACTERS - 1).join('')}…`
    : characters.join('');
}

/** Prints what a command did: `shown` on a terminal, and `data` as JSON in a pipe. */
export function report(data: object, shown: () => string): void {
  console.log(process.stdout.isTTY ? shown() : JSON.stringify(data));
}
