import type { Scope } from '../../columns/scope.ts';
import type { Work } from '../../scheduling/task.ts';
import { viewOf } from '../bytes.ts';
import { cutShort, damaged } from '../input/faults.ts';
import type { FileTable } from '../input/file-table.ts';
import { COLUMNAR_EXPANSION, checkExpansion, checkMetadataSize } from '../input/limits.ts';
import { type RangedFile, totalLength } from '../input/ranged-file.ts';
import { cutSegments } from '../input/segment-cutter.ts';
import { arrowSegment, loadArrays, storedBatch } from './batch.ts';
import { Dictionaries } from './dictionaries.ts';
import { FILE_MAGIC, hasMagicAt } from './layout.ts';
import { type ArrowMessage, type Block, readBatchHeader, readFooter, readFramedMessage } from './message.ts';

/** A file ends with its footer's length and the magic. */
export const TRAILER_BYTES = 4 + FILE_MAGIC.length;

/** The footer's length, from bytes that end where the file does. */
export function footerLength(end: Uint8Array): number {
  if (end.length < TRAILER_BYTES || !hasMagicAt(end, end.length - FILE_MAGIC.length)) {
    throw cutShort('Arrow file', 'it does not end with a footer');
  }
  const length = viewOf(end).getUint32(end.length - TRAILER_BYTES, true);
  checkMetadataSize(length);
  return length;
}

/** Opens an Arrow file by its footer. Its dictionaries are loaded now, into `scope`. */
export function* openArrowFile(file: RangedFile, segmentBytes: number, scope: Scope): Work<FileTable> {
  const trailer = Math.max(0, file.size - TRAILER_BYTES);
  const length = footerLength((yield* file.read([{ offset: trailer, length: file.size - trailer }]))[0]);
  const footer = readFooter((yield* file.read([{ offset: trailer - length, length }]))[0]);
  const { schema } = footer;
  checkBlocks(file, [...footer.dictionaries, ...footer.batches]);

  const dictionaries = new Dictionaries(schema);
  for (const { message, body } of yield* readMessages(file, footer.dictionaries)) {
    if (message.kind !== 'dictionary') throw damaged('its footer lists a dictionary where there is none');
    if (dictionaries.has(message.id) && !message.isDelta)
      throw damaged('it replaces a dictionary, as only a stream may');
    const { arrays, codec } = readBatchHeader(message, body, [dictionaries.layoutOf(message.id)], dictionaries.stateOf);
    const [entries] = yield* loadArrays(file, [{ array: arrays[0], codec }], scope);
    dictionaries.add(message.id, message.isDelta, entries, scope);
  }

  const batches = (yield* readMessages(file, footer.batches)).map(({ message, body }) => {
    if (message.kind !== 'records') throw damaged('its footer lists a record batch where there is none');
    return storedBatch(file, readBatchHeader(message, body, schema.layouts, dictionaries.stateOf));
  });
  checkExpansion(
    file.size,
    batches.reduce((sum, batch) => sum + batch.bytes, 0),
    COLUMNAR_EXPANSION,
  );
  const segments = cutSegments(batches, segmentBytes, schema.fields.length).map((pieces) =>
    arrowSegment(schema, pieces),
  );
  return { fields: schema.fields, segments };
}

function checkBlocks(file: RangedFile, blocks: readonly Block[]): void {
  checkMetadataSize(totalLength(blocks));
  let end = 0;
  for (const { offset, length, bodyLength } of blocks.toSorted((a, b) => a.offset - b.offset)) {
    if (offset < end) throw damaged('its footer lists blocks that overlap');
    file.check({ offset, length: length + bodyLength });
    end = offset + length + bodyLength;
  }
}

function* readMessages(file: RangedFile, blocks: readonly Block[]): Work<{ message: ArrowMessage; body: number }[]> {
  return (yield* file.read(blocks)).map((bytes, n) => {
    const message = readFramedMessage(bytes);
    if (message.bodyLength > blocks[n].bodyLength) throw damaged('its footer disagrees with its record batches');
    return { message, body: blocks[n].offset + blocks[n].length };
  });
}
