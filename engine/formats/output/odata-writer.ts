import { type DataType, type Field, INT64 } from '../../types/data-type.ts';
import type { ResultWriter } from './result-writer.ts';
import { textWriter } from './text-writer.ts';

/** The members of an OData collection that stand before and after its `value`. */
export interface ODataEnvelope {
  readonly before: object;
  readonly after: object;
}

const utf8 = new TextEncoder();

/** JSON rows in OData's envelope. */
export function odataWriter(
  fields: readonly Field[],
  { before, after }: ODataEnvelope,
  numbersAsStrings: boolean,
): ResultWriter<Uint8Array> {
  const shown = fields.map(({ name, type }) => ({ name, type: shownAs(type) }));
  const closing = JSON.stringify({ value: [], ...after }).slice('{"value":['.length);
  return {
    ...textWriter(shown, { format: 'json', numbersAsStrings, isOData: true }),
    start: () => [utf8.encode(JSON.stringify({ ...before, value: [] }).slice(0, -']}'.length))],
    finish: () => [utf8.encode(closing)],
  };
}

/** A type with the same stored values, which is written as OData declares this one. */
function shownAs(type: DataType): DataType {
  if (type.kind === 'timestamp') return { ...type, zone: type.zone ?? 'UTC' };
  return type.kind === 'int' && type.bits === 32 && !type.signed ? INT64 : type;
}
