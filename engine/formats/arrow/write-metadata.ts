import { Block } from 'apache-arrow/fb/block';
import { Buffer as BufferSpan } from 'apache-arrow/fb/buffer';
import { Date as DateType } from 'apache-arrow/fb/date';
import { DateUnit } from 'apache-arrow/fb/date-unit';
import { Decimal } from 'apache-arrow/fb/decimal';
import { Duration } from 'apache-arrow/fb/duration';
import { Field as ArrowField } from 'apache-arrow/fb/field';
import { FieldNode } from 'apache-arrow/fb/field-node';
import { FixedSizeBinary } from 'apache-arrow/fb/fixed-size-binary';
import { FixedSizeList } from 'apache-arrow/fb/fixed-size-list';
import { FloatingPoint } from 'apache-arrow/fb/floating-point';
import { Footer } from 'apache-arrow/fb/footer';
import { Int } from 'apache-arrow/fb/int';
import { Message } from 'apache-arrow/fb/message';
import { MessageHeader } from 'apache-arrow/fb/message-header';
import { MetadataVersion } from 'apache-arrow/fb/metadata-version';
import { RecordBatch } from 'apache-arrow/fb/record-batch';
import { Schema } from 'apache-arrow/fb/schema';
import { Time } from 'apache-arrow/fb/time';
import { Timestamp } from 'apache-arrow/fb/timestamp';
import { Type } from 'apache-arrow/fb/type';
import { Builder, type Offset } from 'flatbuffers';
import { type DataType, type Field, MAX_PRECISION } from '../../types/data-type.ts';
import type { Extent } from '../input/ranged-file.ts';
import { CONTINUATION, FLOAT_BITS, TIME_UNITS } from './layout.ts';
import type { Block as FileBlock } from './message.ts';

export interface ArrayNode {
  readonly length: number;
  readonly nullCount: number;
}

/** Messages and buffers start at multiples of eight. */
export function padded(length: number): number {
  return Math.ceil(length / 8) * 8;
}

/** The bytes of one value of a type that is written as numbers. */
export function widthOf(type: DataType): number {
  if (type.kind === 'int' || type.kind === 'float') return type.bits / 8;
  if (type.kind === 'decimal') return type.precision > MAX_PRECISION ? 32 : 16;
  if (type.kind === 'date') return type.millis ? 8 : 4;
  return type.kind === 'time' && (type.unit === 's' || type.unit === 'ms') ? 4 : 8;
}

export function schemaMessage(fields: readonly Field[]): Uint8Array {
  const builder = new Builder();
  return framed(builder, MessageHeader.Schema, buildSchema(builder, fields), 0);
}

export function batchMessage(
  rows: number,
  nodes: readonly ArrayNode[],
  buffers: readonly Extent[],
  bodyLength: number,
): Uint8Array {
  const builder = new Builder();
  RecordBatch.startNodesVector(builder, nodes.length);
  for (const node of nodes.toReversed())
    FieldNode.createFieldNode(builder, BigInt(node.length), BigInt(node.nullCount));
  const nodeList = builder.endVector();
  RecordBatch.startBuffersVector(builder, buffers.length);
  for (const buffer of buffers.toReversed())
    BufferSpan.createBuffer(builder, BigInt(buffer.offset), BigInt(buffer.length));
  const bufferList = builder.endVector();
  RecordBatch.startRecordBatch(builder);
  RecordBatch.addLength(builder, BigInt(rows));
  RecordBatch.addNodes(builder, nodeList);
  RecordBatch.addBuffers(builder, bufferList);
  return framed(builder, MessageHeader.RecordBatch, RecordBatch.endRecordBatch(builder), bodyLength);
}

export function fileFooter(fields: readonly Field[], batches: readonly FileBlock[]): Uint8Array {
  const builder = new Builder();
  const schema = buildSchema(builder, fields);
  Footer.startDictionariesVector(builder, 0);
  const dictionaries = builder.endVector();
  Footer.startRecordBatchesVector(builder, batches.length);
  for (const { offset, length, bodyLength } of batches.toReversed()) {
    Block.createBlock(builder, BigInt(offset), length, BigInt(bodyLength));
  }
  const blocks = builder.endVector();
  Footer.startFooter(builder);
  Footer.addVersion(builder, MetadataVersion.V5);
  Footer.addSchema(builder, schema);
  Footer.addDictionaries(builder, dictionaries);
  Footer.addRecordBatches(builder, blocks);
  builder.finish(Footer.endFooter(builder));
  return builder.asUint8Array();
}

function framed(builder: Builder, kind: MessageHeader, header: Offset, bodyLength: number): Uint8Array {
  builder.finish(Message.createMessage(builder, MetadataVersion.V5, kind, header, BigInt(bodyLength), 0));
  const metadata = builder.asUint8Array();
  const bytes = new Uint8Array(8 + padded(metadata.length));
  new Int32Array(bytes.buffer).set([CONTINUATION, bytes.length - 8]);
  bytes.set(metadata, 8);
  return bytes;
}

function buildSchema(builder: Builder, fields: readonly Field[]): Offset {
  const list = Schema.createFieldsVector(
    builder,
    fields.map((field) => buildField(builder, field)),
  );
  Schema.startSchema(builder);
  Schema.addFields(builder, list);
  return Schema.endSchema(builder);
}

/** The format forbids nulls among a map's pairs and keys. */
function buildField(builder: Builder, { name, type }: Field, role?: 'pair' | 'key'): Offset {
  let members: Offset[] = [];
  if (type.kind === 'list') {
    members = [buildField(builder, { name: type.map ? 'entries' : 'item', type: type.item }, type.map && 'pair')];
  } else if (type.kind === 'struct') {
    members = type.fields.map((field, n) => buildField(builder, field, role === 'pair' && n === 0 ? 'key' : undefined));
  }
  const children = ArrowField.createChildrenVector(builder, members);
  const [code, details] = buildType(builder, type);
  const label = builder.createString(name);
  ArrowField.startField(builder);
  ArrowField.addName(builder, label);
  ArrowField.addNullable(builder, !role);
  ArrowField.addTypeType(builder, code);
  ArrowField.addType(builder, details);
  ArrowField.addChildren(builder, children);
  return ArrowField.endField(builder);
}

function buildType(builder: Builder, type: DataType): [Type, Offset] {
  const plain = (code: Type): [Type, Offset] => {
    builder.startObject(0);
    return [code, builder.endObject()];
  };
  switch (type.kind) {
    case 'null':
      return plain(Type.Null);
    case 'bool':
      return plain(Type.Bool);
    case 'string':
      return plain(Type.Utf8);
    case 'struct':
      return plain(Type.Struct_);
    case 'int':
      return [Type.Int, Int.createInt(builder, type.bits, type.signed)];
    case 'float':
      return [Type.FloatingPoint, FloatingPoint.createFloatingPoint(builder, FLOAT_BITS.indexOf(type.bits))];
    case 'decimal':
      return [Type.Decimal, Decimal.createDecimal(builder, type.precision, type.scale, widthOf(type) * 8)];
    case 'binary':
      if (type.width === undefined) return plain(Type.Binary);
      return [Type.FixedSizeBinary, FixedSizeBinary.createFixedSizeBinary(builder, type.width)];
    case 'date':
      return [Type.Date, DateType.createDate(builder, type.millis ? DateUnit.MILLISECOND : DateUnit.DAY)];
    case 'time':
      return [Type.Time, Time.createTime(builder, TIME_UNITS.indexOf(type.unit), widthOf(type) * 8)];
    case 'duration':
      return [Type.Duration, Duration.createDuration(builder, TIME_UNITS.indexOf(type.unit))];
    case 'timestamp': {
      const zone = type.zone ? builder.createString(type.zone) : 0;
      return [Type.Timestamp, Timestamp.createTimestamp(builder, TIME_UNITS.indexOf(type.unit), zone)];
    }
    case 'list':
      if (type.size === undefined) return plain(type.map ? Type.Map : Type.List);
      return [Type.FixedSizeList, FixedSizeList.createFixedSizeList(builder, type.size)];
  }
}
