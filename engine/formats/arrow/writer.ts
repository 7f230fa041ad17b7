import { columnFromValues } from '../../columns/build.ts';
import { type Column, type Segment, validityOf } from '../../columns/column.ts';
import { bytesOf } from '../../columns/copy.ts';
import { readValues } from '../../columns/read.ts';
import type { Scope } from '../../columns/scope.ts';
import { itemTask, performEach } from '../../scheduling/task.ts';
import type { DataType, Field, Value } from '../../types/data-type.ts';
import { byteLengthOf } from '../bytes.ts';
import type { Extent } from '../input/ranged-file.ts';
import { fixedWidthValues, packBits, textValues, unevenSizes } from '../output/plain-values.ts';
import { encodingCost, type Handed, type ResultWriter, takeOver } from '../output/result-writer.ts';
import { CONTINUATION, FILE_MAGIC, MILLIS_PER_DAY } from './layout.ts';
import type { Block } from './message.ts';
import { type ArrayNode, batchMessage, fileFooter, padded, schemaMessage, widthOf } from './write-metadata.ts';

interface EncodedBatch<Bytes = Uint8Array> {
  readonly bytes: Bytes;
  readonly bodyLength: number;
}

export const encodeArrowBatch = itemTask(
  'encodeArrowBatch',
  ({ fields, slice }: { fields: readonly Field[]; slice: Segment }, context) => {
    const scratch = context.scratch.child();
    const batch = new BatchEncoder(scratch);
    for (const [n, column] of slice.columns.entries()) batch.addColumn(fields[n].type, column, slice.rows);
    const encoded = batch.finish(slice.rows, context.scope);
    scratch.release();
    return encoded;
  },
);

/** An Arrow stream, or with `asFile` the same stream between a file's magic and footer. */
export function arrowWriter(fields: readonly Field[], asFile: boolean): ResultWriter<EncodedBatch> {
  const blocks: Block[] = [];
  let offset = 0;
  return {
    start() {
      const parts = [...(asFile ? [FILE_MAGIC, new Uint8Array(2)] : []), schemaMessage(fields)];
      offset = byteLengthOf(parts);
      return parts;
    },
    *encode(slices, scope) {
      const items = slices.map((slice) => ({ fields, slice }));
      const handed = yield* performEach(encodeArrowBatch, items, { cost: encodingCost(slices) / 3, scope });
      return handed.map(({ bytes, bodyLength }) => ({ bytes: takeOver(scope, bytes), bodyLength }));
    },
    add({ bytes, bodyLength }) {
      if (asFile) blocks.push({ offset, length: bytes.length - bodyLength, bodyLength });
      offset += bytes.length;
      return [bytes];
    },
    finish() {
      const end = bytesOf(Int32Array.of(CONTINUATION, 0));
      if (!asFile) return [end];
      const footer = fileFooter(fields, blocks);
      return [end, footer, bytesOf(Int32Array.of(footer.length)), FILE_MAGIC];
    },
  };
}

/** Collects arrays depth first, as a record batch lists them. */
class BatchEncoder {
  readonly #scratch: Scope;
  readonly #nodes: ArrayNode[] = [];
  readonly #buffers: Uint8Array[] = [];

  constructor(scratch: Scope) {
    this.#scratch = scratch;
  }

  addColumn(type: DataType, column: Column, rows: number): void {
    const scratch = this.#scratch;
    const { arena } = scratch;
    if (type.kind === 'list' || type.kind === 'struct') {
      this.#addValues(type, readValues(arena, type, column, rows));
      return;
    }
    if (type.kind === 'null') {
      this.#nodes.push({ length: rows, nullCount: rows });
      return;
    }
    this.#addNode(rows, validityOf(arena, column, rows));
    if (type.kind === 'bool')
      this.#buffers.push(packBits(scratch, fixedWidthValues(scratch, type, column, rows, 1)).bits);
    else if (type.kind === 'string' || type.kind === 'binary') {
      const width = type.kind === 'binary' ? type.width : undefined;
      const { offsets, bytes } = textValues(scratch, column, rows, width);
      if (width === undefined) this.#buffers.push(bytesOf(offsets));
      else if (offsets.some((offset, row) => offset !== row * width)) throw unevenSizes(width);
      this.#buffers.push(bytes);
    } else {
      const factor = type.kind === 'date' && type.millis ? BigInt(MILLIS_PER_DAY) : 1n;
      this.#buffers.push(fixedWidthValues(scratch, type, column, rows, widthOf(type), factor));
    }
  }

  finish(rows: number, scope: Scope): EncodedBatch<Handed> {
    let bodyLength = 0;
    const extents = this.#buffers.map(({ length }): Extent => {
      bodyLength += padded(length);
      return { offset: bodyLength - padded(length), length };
    });
    const metadata = batchMessage(rows, this.#nodes, extents, bodyLength);
    const bytes = scope.array(Uint8Array, metadata.length + bodyLength);
    bytes.set(metadata);
    for (const [n, buffer] of this.#buffers.entries()) {
      const start = metadata.length + extents[n].offset;
      bytes.set(buffer, start);
      // The padding would show what the memory held before.
      bytes.fill(0, start + buffer.length, start + padded(buffer.length));
    }
    return { bytes: { address: bytes.byteOffset, length: bytes.length }, bodyLength };
  }

  #addNode(length: number, validity: Uint8Array | undefined): void {
    const packed = validity && packBits(this.#scratch, validity);
    const nullCount = packed ? length - packed.set : 0;
    this.#nodes.push({ length, nullCount });
    this.#buffers.push(packed && nullCount > 0 ? packed.bits : new Uint8Array());
  }

  #addValues(type: DataType, values: readonly Value[]): void {
    if (type.kind !== 'list' && type.kind !== 'struct') {
      this.addColumn(type, columnFromValues(this.#scratch, type, values), values.length);
      return;
    }
    const rows = values as readonly (readonly Value[] | null)[];
    this.#addNode(
      rows.length,
      Uint8Array.from(rows, (row) => (row === null ? 0 : 1)),
    );
    if (type.kind === 'struct') {
      for (const [n, field] of type.fields.entries())
        this.#addValues(
          field.type,
          rows.map((row) => row?.[n] ?? null),
        );
      return;
    }
    const offsets = new Int32Array(rows.length + 1);
    const items: Value[] = [];
    for (const [n, row] of rows.entries()) {
      if (row && row.length !== (type.size ?? row.length)) throw unevenSizes(type.size);
      for (let item = 0; item < (type.size ?? row?.length ?? 0); item++) items.push(row ? row[item] : null);
      offsets[n + 1] = items.length;
    }
    if (type.size === undefined) this.#buffers.push(bytesOf(offsets));
    this.#addValues(type.item, items);
  }
}
