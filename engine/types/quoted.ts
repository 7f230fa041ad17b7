const LONGEST_SHOWN = 80;

/** Someone's text as a message shows it: in quotes, and cut short if it is long. */
export function quoted(text: string): string {
  return text.length > LONGEST_SHOWN ? `'${text.slice(0, LONGEST_SHOWN)}…'` : `'${text}'`;
}
