import type { Scope } from '../../columns/scope.ts';
import { BodkinError } from '../../errors.ts';
import { type Work, waitFor } from '../../scheduling/task.ts';
import type { Field } from '../../types/data-type.ts';
import type { ByteQueue } from '../input/byte-queue.ts';
import { cutShort, damaged } from '../input/faults.ts';
import type { FileSegment } from '../input/file-table.ts';
import { COLUMNAR_EXPANSION, checkExpansion, checkMetadataSize } from '../input/limits.ts';
import { RangedFile } from '../input/ranged-file.ts';
import { type Piece, SegmentCutter } from '../input/segment-cutter.ts';
import type { ReadOptions } from '../reader.ts';
import { ArrivingBatch, columnEnds, endsInsideBatch } from './arriving-batch.ts';
import { type ArrowBatch, arrowSegment, residentBatch, sizeOfStored, storedBatch } from './batch.ts';
import { Dictionaries } from './dictionaries.ts';
import { type ArrowArray, type ArrowSchema, buffersOf, type Window, withBuffers } from './layout.ts';
import {
  type ArrowMessage,
  type BatchHeader,
  metadataExtent,
  readBatchHeader,
  readFooter,
  readMessage,
} from './message.ts';
import { footerLength, TRAILER_BYTES } from './read-file.ts';
import { readSchema } from './read-schema.ts';
import { expandArrays } from './read-tasks.ts';

export interface StreamOptions
  extends Pick<ReadOptions, 'segmentBytes' | 'onSegment'>,
    Partial<Pick<ReadOptions, 'spool'>> {
  /** The stream is the inside of a file, so a footer follows it. */
  readonly inFile?: boolean;
}

/** `spent` is the memory that no later batch needs. */
type StreamedBatch = ArrowBatch & { readonly spent: readonly Scope[] };

/** A record batch that would take more of the arena than this is spooled, and read by range. */
const RESIDENT_SHARE = 1 / 4;

/** A batch is long from this share of a segment. */
const LONG_SHARE = 1 / 2;

const MAX_FOOTER_BYTES = 64 * 2 ** 20;

/** Reads an Arrow stream as it arrives. Its segments must be loaded once each, and in order. */
export class ArrowStream {
  readonly #queue: ByteQueue;
  readonly #schema: ArrowSchema;
  readonly #options: StreamOptions;
  readonly #scope: Scope;
  readonly #dictionaries: Dictionaries;
  readonly #cutter: SegmentCutter<StreamedBatch>;
  readonly #batchOffsets: number[] = [];
  #ready: FileSegment[] = [];
  #replaced: Scope[] = [];
  #dictionaryBytes = 0;
  #decodedBytes = 0;
  #ended = false;

  /** What it reads is kept in `scope` until it has been decoded. */
  static *open(queue: ByteQueue, options: StreamOptions, scope: Scope): Work<ArrowStream> {
    const message = yield* takeMessage(queue);
    if (message?.kind !== 'schema') throw damaged('the Arrow stream does not start with a schema');
    return new ArrowStream(queue, readSchema(message.schema), options, scope);
  }

  private constructor(queue: ByteQueue, schema: ArrowSchema, options: StreamOptions, scope: Scope) {
    this.#queue = queue;
    this.#schema = schema;
    this.#options = options;
    this.#scope = scope;
    this.#dictionaries = new Dictionaries(schema);
    this.#cutter = new SegmentCutter(options.segmentBytes, schema.fields.length);
  }

  get fields(): readonly Field[] {
    return this.#schema.fields;
  }

  *nextSegment(): Work<FileSegment | undefined> {
    while (this.#ready.length === 0 && !this.#ended) this.#ready = yield* this.#readMessage();
    return this.#ready.shift();
  }

  readonly #segmentOf = (pieces: readonly Piece<StreamedBatch>[]): FileSegment => {
    const segment = arrowSegment(this.#schema, pieces);
    return {
      ...segment,
      *load(columns, scope) {
        const loaded = yield* segment.load(columns, scope);
        for (const { batch, to } of pieces) if (to === batch.rows) for (const spent of batch.spent) spent.release();
        return loaded;
      },
    };
  };

  /** Gives the segments that the message completes. */
  *#readMessage(): Work<FileSegment[]> {
    const offset = this.#queue.position;
    // Some writers put a file's footer straight after its last batch.
    const atFooter = this.#options.inFile && metadataExtent(yield* this.#queue.peek(8))?.offset !== 8;
    const message = atFooter ? undefined : yield* takeMessage(this.#queue);
    if (!message) {
      yield* this.#checkEnd();
      this.#ended = true;
      return this.#cutter.finish().map(this.#segmentOf);
    }
    if (message.kind === 'schema') throw damaged('the Arrow stream has a second schema');

    const layouts = message.kind === 'records' ? this.#schema.layouts : [this.#dictionaries.layoutOf(message.id)];
    const header = readBatchHeader(message, 0, layouts, this.#dictionaries.stateOf);
    if (message.kind === 'dictionary') {
      if (this.#options.inFile && !message.isDelta && this.#dictionaries.has(message.id)) {
        throw damaged('it replaces a dictionary, as only a stream may');
      }
      const scope = this.#scope.child();
      const [entries] = yield* this.#takeArrays(header, message.bodyLength, scope);
      this.#dictionaryBytes += residentBatch(entries.length, [entries]).bytes;
      for (const old of this.#dictionaries.add(message.id, message.isDelta, entries, scope)) this.#replaced.push(old);
      return [];
    }

    if (this.#options.inFile) this.#batchOffsets.push(offset);
    const decoded = yield* this.#decodeOnArrival(header, message.bodyLength);
    if (decoded) return decoded;
    const scope = this.#scope.child();
    const batch = yield* this.#takeBatch(header, message.bodyLength, scope);
    this.#countDecoded(batch.bytes);
    if (batch.rows === 0) {
      scope.release();
      return [];
    }
    // New dictionaries count, or a stream that replaces them with each batch would pile them up in one segment.
    const bytes = batch.bytes + Math.min(this.#dictionaryBytes, this.#options.segmentBytes / 2);
    const spent = [scope, ...this.#replaced];
    [this.#replaced, this.#dictionaryBytes] = [[], 0];
    return this.#cutter.add({ ...batch, bytes, spent }).map(this.#segmentOf);
  }

  /** A long batch that fits in memory makes segments of its own, unless a dictionary's memory waits for its turn. */
  *#decodeOnArrival(header: BatchHeader, bodyLength: number): Work<FileSegment[] | undefined> {
    const { spool, segmentBytes } = this.#options;
    const { bytes } = sizeOfStored(header);
    const suits = bytes >= segmentBytes * LONG_SHARE && this.#fits(Math.max(bodyLength, bytes));
    const ends = spool && suits && this.#replaced.length === 0 && header.rows > 0 && columnEnds(header, bodyLength);
    if (!ends) return undefined;
    this.#countDecoded(bytes, bodyLength);
    const segments = yield* new ArrivingBatch(this.#queue, header, ends).decode(
      this.#schema,
      this.#options,
      this.#scope,
    );
    return [...this.#cutter.finish().map(this.#segmentOf), ...segments];
  }

  #countDecoded(bytes: number, unreadBytes = 0): void {
    this.#decodedBytes += bytes;
    checkExpansion(this.#queue.position + unreadBytes, this.#decodedBytes, COLUMNAR_EXPANSION);
  }

  #fits(bytes: number): boolean {
    return bytes <= this.#scope.arena.capacityBytes * RESIDENT_SHARE;
  }

  *#takeBatch(header: BatchHeader, bodyLength: number, scope: Scope): Work<ArrowBatch> {
    const { spool } = this.#options;
    if (!spool || this.#fits(bodyLength)) {
      return residentBatch(header.rows, yield* this.#takeArrays(header, bodyLength, scope));
    }
    const body = yield* waitFor(spool(this.#queue.stream(bodyLength)));
    if (body.size < bodyLength) throw endsInsideBatch();
    return storedBatch(new RangedFile(body), header);
  }

  *#takeArrays({ arrays, codec }: BatchHeader, bodyLength: number, scope: Scope): Work<ArrowArray<Window>[]> {
    const body = scope.array(Uint8Array, bodyLength);
    if ((yield* this.#queue.takeInto(body, scope.arena)) < bodyLength) throw endsInsideBatch();
    const windows = arrays
      .flatMap(buffersOf)
      .map(({ offset, length }) => ({ address: body.byteOffset + offset, from: 0, to: length }));
    return yield* expandArrays(
      withBuffers(arrays, windows).map((array) => ({ array, codec })),
      scope,
    );
  }

  *#checkEnd(): Work<void> {
    if (!this.#options.inFile) {
      if ((yield* this.#queue.peek(1)).length === 0) return;
      throw new BodkinError('invalid_file', 'Bytes follow the end of the Arrow stream. Send one stream at a time.');
    }
    const rest = yield* this.#queue.take(MAX_FOOTER_BYTES);
    const start = rest.length - TRAILER_BYTES - footerLength(rest);
    if (start < 0) throw damaged('its footer is longer than the room for it');
    const { batches, schema } = readFooter(rest.subarray(start, -TRAILER_BYTES));
    const agrees =
      JSON.stringify(schema.layouts) === JSON.stringify(this.#schema.layouts) &&
      JSON.stringify(schema.fields) === JSON.stringify(this.#schema.fields) &&
      batches.map((block) => block.offset).join() === this.#batchOffsets.join();
    if (!agrees) throw damaged('its footer disagrees with its record batches');
  }
}

/** The next message's metadata, or nothing at the end-of-stream marker. */
function* takeMessage(queue: ByteQueue): Work<ArrowMessage | undefined> {
  const extent = metadataExtent(yield* queue.peek(8));
  if (!extent) throw cutShort('Arrow stream', 'it lacks the end-of-stream marker that closing its writer adds');
  checkMetadataSize(extent.length);
  const bytes = yield* queue.take(extent.offset + extent.length);
  if (bytes.length < extent.offset + extent.length) throw cutShort('Arrow data', 'it ends inside a message');
  return extent.length === 0 ? undefined : readMessage(bytes.subarray(extent.offset));
}

/** How much of a file is looked at, to learn whether it can be read as it arrives. */
const LOOKAHEAD_BYTES = 8 * 2 ** 20;

/**
 * Where the stream inside an Arrow file starts, if it is a proper one. Only the footer is binding: some writers leave
 * out the first schema, or put dictionaries after the batches that use them.
 */
export function* findInnerStream(queue: ByteQueue): Work<number | undefined> {
  // The magic is padded to 8 bytes, or by arrow-rs to 64.
  const start = 8 + (yield* queue.peek(64, 8)).findIndex((byte) => byte !== 0);
  let missing: Set<number> | undefined;
  for (let at = start, seen = 0; seen <= (missing?.size ?? 0) + 64; seen++) {
    const extent = metadataExtent(yield* queue.peek(8, at));
    if (extent?.offset !== 8 || extent.length === 0 || at + extent.length > LOOKAHEAD_BYTES) return undefined;
    const metadata = yield* queue.peek(extent.length, at + 8);
    if (metadata.length < extent.length) return undefined;
    const message = readMessage(metadata);
    if (message.kind === 'schema' && !missing) missing = new Set(readSchema(message.schema).dictionaries.keys());
    else if (message.kind === 'dictionary' && missing) missing.delete(message.id);
    else return undefined;
    if (missing.size === 0) return start;
    at += 8 + extent.length + message.bodyLength;
    if (at > LOOKAHEAD_BYTES) return undefined;
  }
  return undefined;
}
