/** Positions in text count code points. JavaScript counts UTF-16 units, which are the same unless there are pairs. */

const SURROGATE = /[\ud800-\udfff]/;

function unitsAt(text: string, unit: number): number {
  return (text.codePointAt(unit) ?? 0) > 0xffff ? 2 : 1;
}

export function countCodePoints(text: string): number {
  if (!SURROGATE.test(text)) return text.length;
  let count = 0;
  for (let unit = 0; unit < text.length; unit += unitsAt(text, unit)) count++;
  return count;
}

/** The UTF-16 offset of a position. Positions outside the text give its nearer end. */
export function offsetOf(text: string, position: number): number {
  if (!SURROGATE.test(text)) return Math.max(0, Math.min(position, text.length));
  let unit = 0;
  for (let count = 0; count < position && unit < text.length; count++) unit += unitsAt(text, unit);
  return unit;
}

export function sliceCodePoints(text: string, from: number, to: number): string {
  return text.slice(offsetOf(text, from), offsetOf(text, to));
}
