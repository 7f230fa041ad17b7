import { BodkinError } from '../../errors.ts';
import type { Field } from '../../types/data-type.ts';

/** `cause` is a clause, such as "an offset runs backwards". */
export function damaged(cause: string): BodkinError {
  return new BodkinError('invalid_file', `The file is damaged: ${cause}.`);
}

export function cutShort(format: string, sign: string): BodkinError {
  return new BodkinError('invalid_file', `The ${format} is truncated: ${sign}. Send all of it.`);
}

export function unsupportedColumn(column: string, type: string): BodkinError {
  const message = `The column "${column}" is of type ${type}, which cannot be read. Cast it or drop it before writing.`;
  return new BodkinError('unsupported', message, { column });
}

/** Runs a decoder that meets damage by throwing whatever it runs into. */
export function decoding<Result>(part: string, decode: () => Result): Result {
  try {
    return decode();
  } catch (error) {
    if (error instanceof BodkinError) throw error;
    throw damaged(`${part} cannot be decoded (${(error as Error).message})`);
  }
}

/** Names the column in any fault of its data. */
export function decodingColumn<Result>(column: string, decode: () => Result): Result {
  try {
    return decoding('its data', decode);
  } catch (error) {
    const { code, message, constructor: type } = error as BodkinError;
    throw type === BodkinError
      ? new BodkinError(code, `${message} This is in the column "${column}".`, { column })
      : error;
  }
}

export function checkDistinctNames(fields: readonly Pick<Field, 'name'>[]): void {
  const names = new Set<string>();
  for (const { name } of fields) {
    if (names.has(name)) {
      throw new BodkinError('invalid_file', `The name "${name}" is a duplicate. Rename one of the two columns.`, {
        column: name,
      });
    }
    names.add(name);
  }
}
