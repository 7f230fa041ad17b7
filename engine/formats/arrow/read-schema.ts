import { Date as DateType } from 'apache-arrow/fb/date';
import { DateUnit } from 'apache-arrow/fb/date-unit';
import { Decimal } from 'apache-arrow/fb/decimal';
import { Duration } from 'apache-arrow/fb/duration';
import { Endianness } from 'apache-arrow/fb/endianness';
import type { Field as ArrowField } from 'apache-arrow/fb/field';
import { FixedSizeBinary } from 'apache-arrow/fb/fixed-size-binary';
import { FixedSizeList } from 'apache-arrow/fb/fixed-size-list';
import { FloatingPoint } from 'apache-arrow/fb/floating-point';
import { Int } from 'apache-arrow/fb/int';
import type { Schema } from 'apache-arrow/fb/schema';
import { Time } from 'apache-arrow/fb/time';
import { Timestamp } from 'apache-arrow/fb/timestamp';
import { Type } from 'apache-arrow/fb/type';
import { BodkinError } from '../../errors.ts';
import { BOOL, DATE, type DataType, INT32, NULL, STRING, type TimeUnit, type TypeOf } from '../../types/data-type.ts';
import { checkDistinctNames, damaged, unsupportedColumn } from '../input/faults.ts';
import { SchemaLimits } from '../input/limits.ts';
import { checkedDecimal, checkedTimestamp } from '../input/types.ts';
import { natural, required } from './flatbuffer.ts';
import { type ArrowSchema, FLOAT_BITS, type Layout, TIME_UNITS } from './layout.ts';

interface NamedLayout {
  readonly name: string;
  readonly layout: Layout;
}

const BINARY: DataType = { kind: 'binary' };

const REFUSED_TYPES: Partial<Record<Type, string>> = {
  [Type.Union]: 'union',
  [Type.Interval]: 'interval',
  [Type.RunEndEncoded]: 'run-end encoded',
  [Type.ListView]: 'list-view',
  [Type.LargeListView]: 'large list-view',
};

/** The digits that each width of decimal holds. */
const DECIMAL_DIGITS: Readonly<Record<number, number>> = { 32: 9, 64: 18, 128: 38, 256: 76 };

export function readSchema(schema: Schema): ArrowSchema {
  if (schema.endianness() !== Endianness.Little) {
    throw new BodkinError('invalid_file', 'The Arrow data is big-endian. Write it again as little-endian.');
  }
  const limits = new SchemaLimits();
  const dictionaries = new Map<number, Layout>();

  function readField(field: ArrowField, depth: number, column?: string): NamedLayout {
    const name = field.name() ?? '';
    limits.admit(name, depth);
    const children = readFields(field.childrenLength(), (n) => field.children(n), depth + 1, column ?? name);
    const layout = layoutOf(field, children, column ?? name);
    const encoding = field.dictionary();
    if (!encoding) return { name, layout };
    const id = Number(encoding.id());
    if (dictionaries.has(id) && JSON.stringify(dictionaries.get(id)) !== JSON.stringify(layout)) {
      throw damaged('two columns of different types share a dictionary');
    }
    dictionaries.set(id, layout);
    const declared = encoding.indexType();
    const index = declared ? intType(declared) : (INT32 as TypeOf<'int'>);
    return { name, layout: { form: 'dictionary', type: layout.type, children: [], index, width: index.bits / 8, id } };
  }

  function readFields(count: number, at: (n: number) => ArrowField | null, depth: number, column?: string) {
    const fields: NamedLayout[] = [];
    for (let n = 0; n < count; n++) fields.push(readField(required(at(n), 'field'), depth, column));
    return fields;
  }

  const columns = readFields(schema.fieldsLength(), (n) => schema.fields(n), 0);
  return { fields: structOf(columns).fields, layouts: columns.map((column) => column.layout), dictionaries };
}

function structOf(members: readonly NamedLayout[]): TypeOf<'struct'> {
  checkDistinctNames(members);
  return { kind: 'struct', fields: members.map(({ name, layout }) => ({ name, type: layout.type })) };
}

function layoutOf(field: ArrowField, members: readonly NamedLayout[], column: string): Layout {
  const children = members.map((member) => member.layout);
  const listOf = (traits: object): DataType => {
    if (children.length !== 1) throw damaged(`a list in the column "${column}" has ${children.length} item types`);
    return { kind: 'list', item: children[0].type, ...traits };
  };
  switch (field.typeType()) {
    case Type.Struct_:
      return { form: 'struct', type: structOf(members), children };
    case Type.List:
      return { form: 'list', type: listOf({}), width: 4, children };
    case Type.LargeList:
      return { form: 'list', type: listOf({}), width: 8, children };
    case Type.Map: {
      const pair = children[0]?.type;
      if (pair?.kind !== 'struct' || pair.fields.length !== 2) throw damaged(`the map "${column}" holds no pairs`);
      return { form: 'list', type: listOf({ map: true }), width: 4, children };
    }
    case Type.FixedSizeList: {
      const size = natural(detailsOf(field, new FixedSizeList()).listSize(), 'list size');
      return { form: 'fixedList', type: listOf({ size }), size, children };
    }
    default:
      return flatLayoutOf(field, column);
  }
}

function flatLayoutOf(field: ArrowField, column: string): Layout {
  const fixed = (type: DataType, width: number): Layout => ({ form: 'fixed', type, width, children: [] });
  const bytes = (type: DataType, width: number): Layout => ({ form: 'bytes', type, width, children: [] });
  const code = field.typeType();
  switch (code) {
    case Type.Null:
      return { form: 'null', type: NULL, children: [] };
    case Type.Bool:
      return { form: 'bits', type: BOOL, children: [] };
    case Type.Utf8:
    case Type.LargeUtf8:
      return bytes(STRING, code === Type.Utf8 ? 4 : 8);
    case Type.Binary:
    case Type.LargeBinary:
      return bytes(BINARY, code === Type.Binary ? 4 : 8);
    case Type.Utf8View:
    case Type.BinaryView:
      return { form: 'views', type: code === Type.Utf8View ? STRING : BINARY, children: [] };
    case Type.FixedSizeBinary: {
      const width = natural(detailsOf(field, new FixedSizeBinary()).byteWidth(), 'width');
      return fixed({ kind: 'binary', width }, width);
    }
    case Type.Int: {
      const type = intType(detailsOf(field, new Int()));
      return fixed(type, type.bits / 8);
    }
    case Type.FloatingPoint: {
      const bits = required(FLOAT_BITS[detailsOf(field, new FloatingPoint()).precision()], 'float width');
      return fixed({ kind: 'float', bits }, bits / 8);
    }
    case Type.Decimal: {
      const details = detailsOf(field, new Decimal());
      const digits = required(DECIMAL_DIGITS[details.bitWidth()], 'decimal width');
      return fixed(checkedDecimal(column, details.precision(), details.scale(), digits), details.bitWidth() / 8);
    }
    case Type.Date:
      return detailsOf(field, new DateType()).unit() === DateUnit.DAY
        ? fixed(DATE, 4)
        : fixed({ kind: 'date', millis: true }, 8);
    case Type.Time: {
      const details = detailsOf(field, new Time());
      const unit = unitOf(details);
      const width = unit === 's' || unit === 'ms' ? 4 : 8;
      if (details.bitWidth() !== width * 8)
        throw damaged(`the times in "${column}" have the wrong width for their unit`);
      return fixed({ kind: 'time', unit }, width);
    }
    case Type.Duration:
      return fixed({ kind: 'duration', unit: unitOf(detailsOf(field, new Duration())) }, 8);
    case Type.Timestamp: {
      const details = detailsOf(field, new Timestamp());
      return fixed(checkedTimestamp(column, unitOf(details), details.timezone() || undefined), 8);
    }
    default:
      throw unsupportedColumn(column, required(REFUSED_TYPES[code], `type for the column "${column}"`));
  }
}

function detailsOf<Details>(field: ArrowField, details: Details): Details {
  return required(field.type(details), 'type');
}

function intType(int: Int): TypeOf<'int'> {
  const bits = ([8, 16, 32, 64] as const).find((width) => width === int.bitWidth());
  return { kind: 'int', bits: required(bits, 'integer width'), signed: int.isSigned() };
}

function unitOf(details: { unit(): number }): TimeUnit {
  return required(TIME_UNITS[details.unit()], 'time unit');
}
