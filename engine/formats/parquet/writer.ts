import { ByteWriter } from 'hyparquet-writer';
import { writeMetadata } from 'hyparquet-writer/src/metadata.js';
import { performEach } from '../../scheduling/task.ts';
import type { Field } from '../../types/data-type.ts';
import { textFormatter } from '../../types/format-value.ts';
import { schemaMessage } from '../arrow/write-metadata.ts';
import { encodingCost, type ResultWriter, takeOver } from '../output/result-writer.ts';
import { type EncodedPages, encodeParquetPages } from './encode-pages.ts';
import { ARROW_SCHEMA_KEY, PARQUET_MAGIC } from './read-file.ts';
import { leavesOf, readColumns } from './schema.ts';
import { schemaElements } from './write-schema.ts';

type RowGroup = Parameters<typeof writeMetadata>[1]['row_groups'][number];

interface EncodedSlice {
  readonly rows: number;
  /** One for each leaf. */
  readonly pages: readonly EncodedPages[];
}

/** Enough rows for dictionaries to pay. */
const SLICE_BYTES = 16 * 2 ** 20;
/** A row group is held back until it is complete, since its pages go out column by column. */
const GROUP_BYTES = 8 * 2 ** 20;

/** Arrow's schema goes along, for zones, durations and fixed sizes. */
export function parquetWriter(fields: readonly Field[]): ResultWriter<EncodedSlice> {
  const schema = schemaElements(fields);
  const shapes = readColumns(schema, undefined, false).map((column) => column.shape);
  const leaves = shapes.flatMap(leavesOf);
  const groups: RowGroup[] = [];
  let held: EncodedSlice[] = [];
  let [heldBytes, offset] = [0, PARQUET_MAGIC.length];

  function endGroup(): Uint8Array[] {
    if (held.length === 0) return [];
    const parts: Uint8Array[] = [];
    const columns = leaves.map(({ physical, path }, n): RowGroup['columns'][number] => {
      const pages = held.map((slice) => slice.pages[n]);
      const [start, { dictionaryLength }] = [BigInt(offset), pages[0]];
      for (const page of pages) {
        parts.push(page.bytes);
        offset += page.bytes.length;
      }
      return {
        file_offset: 0n,
        meta_data: {
          type: physical,
          encodings: dictionaryLength > 0 ? ['PLAIN', 'RLE', 'RLE_DICTIONARY'] : ['PLAIN', 'RLE'],
          path_in_schema: [...path],
          codec: 'SNAPPY',
          num_values: total(pages.map((page) => page.levels)),
          total_uncompressed_size: total(pages.map((page) => page.rawLength)),
          total_compressed_size: BigInt(offset) - start,
          dictionary_page_offset: dictionaryLength > 0 ? start : undefined,
          data_page_offset: start + BigInt(dictionaryLength),
        },
      };
    });
    groups.push({ columns, total_byte_size: BigInt(heldBytes), num_rows: total(held.map((slice) => slice.rows)) });
    [held, heldBytes] = [[], 0];
    return parts;
  }

  return {
    sliceBytes: SLICE_BYTES,
    start: () => [PARQUET_MAGIC],
    *encode(slices, scope) {
      const items = slices.flatMap(({ rows, columns }) =>
        columns.map((column, n) => ({ type: fields[n].type, shape: shapes[n], column, rows })),
      );
      const encoded = yield* performEach(encodeParquetPages, items, { cost: encodingCost(slices) * 2, scope });
      return slices.map(({ rows }) => ({
        rows,
        pages: encoded
          .splice(0, fields.length)
          .flat()
          .map((pages) => ({ ...pages, bytes: takeOver(scope, pages.bytes) })),
      }));
    },
    add(slice) {
      // A dictionary page must be the first of its column.
      const ended = slice.pages.some((pages) => pages.dictionaryLength > 0) ? endGroup() : [];
      held.push(slice);
      for (const page of slice.pages) heldBytes += page.rawLength;
      return heldBytes >= GROUP_BYTES ? [...ended, ...endGroup()] : ended;
    },
    finish(rowCount) {
      const parts = endGroup();
      const footer = new ByteWriter();
      writeMetadata(footer, {
        version: 1,
        schema,
        num_rows: BigInt(rowCount),
        row_groups: groups,
        key_value_metadata: [
          { key: ARROW_SCHEMA_KEY, value: textFormatter({ kind: 'binary' })(schemaMessage(fields)) },
        ],
        created_by: 'bodkin',
        metadata_length: 0,
      });
      return [...parts, footer.getBytes(), PARQUET_MAGIC];
    },
  };
}

function total(counts: readonly number[]): bigint {
  return BigInt(counts.reduce((sum, count) => sum + count, 0));
}
