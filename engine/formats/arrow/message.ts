import { CompressionType } from 'apache-arrow/fb/compression-type';
import { DictionaryBatch } from 'apache-arrow/fb/dictionary-batch';
import { Footer } from 'apache-arrow/fb/footer';
import { Message } from 'apache-arrow/fb/message';
import { MessageHeader } from 'apache-arrow/fb/message-header';
import { MetadataVersion } from 'apache-arrow/fb/metadata-version';
import { RecordBatch } from 'apache-arrow/fb/record-batch';
import { Schema } from 'apache-arrow/fb/schema';
import { BodkinError } from '../../errors.ts';
import { viewOf } from '../bytes.ts';
import type { Codec } from '../compression/codecs.ts';
import { damaged } from '../input/faults.ts';
import type { Extent } from '../input/ranged-file.ts';
import { CheckedBuffer, natural, required } from './flatbuffer.ts';
import { type ArrowArray, type ArrowSchema, CONTINUATION, type DictionaryState, type Layout } from './layout.ts';
import { readSchema } from './read-schema.ts';

export type ArrowMessage = { readonly bodyLength: number } & (
  | { readonly kind: 'schema'; readonly schema: Schema }
  | { readonly kind: 'records'; readonly batch: RecordBatch }
  | { readonly kind: 'dictionary'; readonly batch: RecordBatch; readonly id: number; readonly isDelta: boolean }
);

/** A record batch's metadata. Its buffers are known to lie within its body. */
export interface BatchHeader {
  readonly rows: number;
  readonly arrays: readonly ArrowArray<Extent>[];
  readonly codec: Codec | undefined;
}

/** Where a file keeps a message: its metadata, and then its body. */
export interface Block extends Extent {
  readonly bodyLength: number;
}

export interface ArrowFooter {
  readonly schema: ArrowSchema;
  readonly dictionaries: readonly Block[];
  readonly batches: readonly Block[];
}

const MAX_ARRAY_LENGTH = 2 ** 31 - 1;

const CODECS: Readonly<Record<CompressionType, Codec>> = {
  [CompressionType.LZ4_FRAME]: 'LZ4_FRAME',
  [CompressionType.ZSTD]: 'ZSTD',
};

/** Where the metadata lies, from a message's first bytes. Before Arrow 0.15, no marker came before its length. */
export function metadataExtent(start: Uint8Array): Extent | undefined {
  const view = viewOf(start);
  const offset = start.length >= 4 && view.getInt32(0, true) === CONTINUATION ? 8 : 4;
  return start.length < offset ? undefined : { offset, length: view.getUint32(offset - 4, true) };
}

/** Reads a message from its first byte. */
export function readFramedMessage(bytes: Uint8Array): ArrowMessage {
  return readMessage(bytes.subarray(required(metadataExtent(bytes), 'length').offset));
}

export function readMessage(metadata: Uint8Array): ArrowMessage {
  const message = Message.getRootAsMessage(new CheckedBuffer(metadata));
  if (message.version() !== MetadataVersion.V4 && message.version() !== MetadataVersion.V5) {
    throw new BodkinError('invalid_file', 'The file is damaged, or of a version of Arrow other than 4 and 5.');
  }
  const bodyLength = natural(message.bodyLength(), 'body length');
  switch (message.headerType()) {
    case MessageHeader.Schema:
      return { kind: 'schema', bodyLength, schema: required(message.header(new Schema()), 'schema') };
    case MessageHeader.RecordBatch:
      return { kind: 'records', bodyLength, batch: required(message.header(new RecordBatch()), 'record batch') };
    case MessageHeader.DictionaryBatch: {
      const header: DictionaryBatch = required(message.header(new DictionaryBatch()), 'dictionary');
      const batch = required(header.data(), 'dictionary');
      return { kind: 'dictionary', bodyLength, batch, id: Number(header.id()), isDelta: header.isDelta() };
    }
    default:
      throw damaged('an Arrow message is neither a schema, a dictionary nor a record batch');
  }
}

export function readFooter(bytes: Uint8Array): ArrowFooter {
  const footer = Footer.getRootAsFooter(new CheckedBuffer(bytes));
  const blocks = (list: 'dictionaries' | 'recordBatches'): Block[] =>
    Array.from({ length: footer[`${list}Length`]() }, (_, n) => {
      const block = required(footer[list](n), 'block');
      return {
        offset: natural(block.offset(), 'position'),
        length: natural(block.metaDataLength(), 'metadata length'),
        bodyLength: natural(block.bodyLength(), 'body length'),
      };
    });
  const schema = readSchema(required(footer.schema(), 'schema'));
  return { schema, dictionaries: blocks('dictionaries'), batches: blocks('recordBatches') };
}

/** The buffers' offsets count from `bodyOffset`. */
export function readBatchHeader(
  { batch, bodyLength }: { readonly batch: RecordBatch; readonly bodyLength: number },
  bodyOffset: number,
  layouts: readonly Layout[],
  dictionaryOf: (id: number) => DictionaryState,
): BatchHeader {
  let [nodes, buffers, viewArrays, stored] = [0, 0, 0, 0];
  const mismatch = (): BodkinError => damaged('a record batch does not match the schema');

  function readBuffer(): Extent {
    if (buffers >= batch.buffersLength()) throw mismatch();
    const buffer = required(batch.buffers(buffers++), 'buffer');
    const [offset, length] = [natural(buffer.offset(), 'buffer offset'), natural(buffer.length(), 'buffer length')];
    if (length > 0 && offset + length > bodyLength) throw damaged('a buffer lies outside its record batch');
    stored += length;
    if (stored > bodyLength) throw damaged('the buffers of a record batch overlap');
    return { offset: bodyOffset + (length > 0 ? offset : 0), length };
  }

  function bufferCount(layout: Layout): number {
    if (layout.form === 'null') return 0;
    if (layout.form === 'struct' || layout.form === 'fixedList') return 1;
    if (layout.form !== 'views') return layout.form === 'bytes' ? 3 : 2;
    if (viewArrays >= batch.variadicBufferCountsLength()) throw mismatch();
    return 2 + natural(required(batch.variadicBufferCounts(viewArrays++), 'buffer count'), 'buffer count');
  }

  function readArray(layout: Layout): ArrowArray<Extent> {
    if (nodes >= batch.nodesLength()) throw mismatch();
    const node = required(batch.nodes(nodes++), 'array');
    const length = natural(node.length(), 'length');
    // Arrow's JavaScript writer leaves the count of a null array at -1.
    const nullCount = layout.form === 'null' ? length : natural(node.nullCount(), 'null count');
    if (length > MAX_ARRAY_LENGTH || nullCount > length)
      throw damaged(`an array declares ${length} values and ${nullCount} nulls`);
    const own: Extent[] = [];
    for (let left = bufferCount(layout); left > 0; left--) own.push(readBuffer());
    const array = { length, nullCount, buffers: own, children: layout.children.map(readArray) };
    return layout.form === 'dictionary' ? { ...array, dictionary: dictionaryOf(layout.id) } : array;
  }

  const rows = natural(batch.length(), 'row count');
  const arrays = layouts.map(readArray);
  if (nodes !== batch.nodesLength() || buffers !== batch.buffersLength()) throw mismatch();
  if (arrays.some((array) => array.length !== rows)) throw damaged('the columns of a record batch differ in length');
  const compression = batch.compression();
  return { rows, arrays, codec: compression ? required(CODECS[compression.codec()], 'codec') : undefined };
}
