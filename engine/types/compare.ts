import type { DataType, Value } from './data-type.ts';

type Comparer = (a: Value, b: Value) => number;

/** Orders values as `sort` does: text by code point, lists and structs part by part, and null and NaN last. */
export function comparerOf(type: DataType): Comparer {
  const compare = presentComparer(type) as Comparer;
  const isMissing = (value: Value): boolean => value === null || Number.isNaN(value);
  return (a, b) => (isMissing(a) || isMissing(b) ? Number(isMissing(a)) - Number(isMissing(b)) : compare(a, b));
}

function presentComparer(type: DataType): (a: never, b: never) => number {
  switch (type.kind) {
    case 'string':
      return compareText;
    case 'binary':
      return inOrder(() => compareNumbers as Comparer);
    case 'list': {
      const item = comparerOf(type.item);
      return inOrder(() => item);
    }
    case 'struct': {
      const fields = type.fields.map((field) => comparerOf(field.type));
      return inOrder((position) => fields[position]);
    }
    default:
      return compareNumbers;
  }
}

function compareNumbers(a: number | bigint, b: number | bigint): number {
  return a < b ? -1 : a > b ? 1 : 0;
}

function inOrder(comparerAt: (position: number) => Comparer): (a: ArrayLike<Value>, b: ArrayLike<Value>) => number {
  return (a, b) => {
    for (let position = 0; position < Math.min(a.length, b.length); position++) {
      const order = comparerAt(position)(a[position], b[position]);
      if (order !== 0) return order;
    }
    return a.length - b.length;
  };
}

/** JavaScript's own `<` goes by UTF-16 unit, which puts emoji before the last few thousand other characters. */
function compareText(a: string, b: string): number {
  let at = 0;
  while (at < a.length && a.charCodeAt(at) === b.charCodeAt(at)) at++;
  return (a.codePointAt(at) ?? -1) - (b.codePointAt(at) ?? -1);
}
