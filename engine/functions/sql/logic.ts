import { MOST_ARGUMENTS, type SqlForm } from './form.ts';

/** Trino reorders the sides of AND and OR, and keeps to the order of a CASE. */
export function sqlConnective(word: 'AND' | 'OR'): SqlForm {
  return ([a, b], _, { mayFail }) => {
    const both = `(${a} ${word} ${b})`;
    const deciding = word === 'OR';
    return mayFail[1] ? `CASE ${a} WHEN ${deciding} THEN ${deciding} ELSE ${both} END` : both;
  };
}

export const sqlIsIn: SqlForm = ([x, ...values]) =>
  values.length > 0 ? `(${x} IN (${values.join(', ')}))` : undefined;

/** The least or greatest of a group, or of several arguments, where Trino would not skip the nulls. */
export function sqlExtreme(name: 'min' | 'max'): SqlForm {
  return (args) => {
    if (args.length === 1) return `${name}(${args[0]})`;
    if (args.length > MOST_ARGUMENTS) return undefined;
    const anyPresent = `coalesce(${args.join(', ')})`;
    return `${name === 'min' ? 'least' : 'greatest'}(${args.map((arg) => `coalesce(${arg}, ${anyPresent})`).join(', ')})`;
  };
}
