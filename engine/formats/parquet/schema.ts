import type { ParquetType, SchemaElement } from 'hyparquet';
import type { DataType } from '../../types/data-type.ts';
import { checkDistinctNames, damaged } from '../input/faults.ts';
import { SchemaLimits } from '../input/limits.ts';
import { leafType } from './leaf-type.ts';

/** A part of a column's type. It is present, and not null, where the definition level is at least `defined`. */
export type Shape = Leaf | ListShape | StructShape;

/** What one column chunk holds. `repeated` counts the lists around it. */
export interface Leaf {
  readonly kind: 'leaf';
  readonly type: DataType;
  readonly defined: number;
  readonly repeated: number;
  /** Its position among a row group's chunks. */
  readonly chunk: number;
  readonly path: readonly string[];
  readonly physical: ParquetType;
  /** The bytes of one value, if they are always as many. */
  readonly width: number;
}

/** It has items where the definition level is above `defined`, and goes on at the repetition level `repeated`. */
export interface ListShape {
  readonly kind: 'list';
  readonly type: DataType;
  readonly defined: number;
  readonly repeated: number;
  readonly item: Shape;
}

export interface StructShape {
  readonly kind: 'struct';
  readonly type: DataType;
  readonly defined: number;
  readonly members: readonly Shape[];
}

export interface ParquetColumn {
  readonly name: string;
  readonly shape: Shape;
}

interface Tree {
  readonly element: SchemaElement;
  readonly path: readonly string[];
  readonly children: readonly Tree[];
}

const WIDTHS: Partial<Record<ParquetType, number>> = { INT32: 4, INT64: 8, INT96: 12, FLOAT: 4, DOUBLE: 8 };

export function leavesOf(shape: Shape): Leaf[] {
  return shape.kind === 'leaf'
    ? [shape]
    : shape.kind === 'list'
      ? leavesOf(shape.item)
      : shape.members.flatMap(leavesOf);
}

/** `hint` is the row's type as the writer knew it, for what Parquet cannot say: zones, durations and fixed sizes. */
export function readColumns(
  elements: readonly SchemaElement[],
  hint: DataType | undefined,
  isSpark: boolean,
): ParquetColumn[] {
  const limits = new SchemaLimits();
  let [next, chunks] = [0, 0];

  function readTree(parent: readonly string[] | undefined, depth: number): Tree {
    const element = elements[next++];
    if (!element) throw damaged('its schema ends early');
    limits.admit(element.name, depth);
    const path = parent ? [...parent, element.name] : [];
    const children: Tree[] = [];
    // A list takes two levels of the tree, and counts as one.
    const childDepth = !parent || isList(element) || isMap(element) ? depth : depth + 1;
    if (path.length > 100) throw damaged('its schema is implausibly deep');
    while (children.length < (element.num_children ?? 0)) children.push(readTree(path, childDepth));
    return { element, path, children };
  }

  function shapeOf(tree: Tree, defined: number, repeated: number, hint: DataType | undefined): Shape {
    const repetition = tree.element.repetition_type;
    if (repetition !== 'REPEATED')
      return contentOf(tree, defined + (repetition === 'OPTIONAL' ? 1 : 0), repeated, hint);
    return listOf(contentOf(tree, defined + 1, repeated + 1, undefined), defined, repeated, {});
  }

  function contentOf(tree: Tree, defined: number, repeated: number, hint: DataType | undefined): Shape {
    const { element, path, children } = tree;
    if (children.length === 0) {
      const physical = element.type;
      const width =
        physical === 'FIXED_LEN_BYTE_ARRAY' ? (element.type_length ?? -1) : (physical && WIDTHS[physical]) || 0;
      if (!physical || width < 0) throw damaged(`the column "${path[0]}" has no type`);
      const type = leafType(element, path[0], hint, isSpark);
      return { kind: 'leaf', type, defined, repeated, chunk: chunks++, path, physical, width };
    }
    const [inner] = children;
    const wraps = children.length === 1 && inner.element.repetition_type === 'REPEATED';
    if (!wraps || !(isList(element) || isMap(element))) return structOf(children, defined, repeated, hint);

    const listHint = hint?.kind === 'list' ? hint : undefined;
    const levels = [defined + 1, repeated + 1, listHint?.item] as const;
    if (isMap(element) && inner.children.length === 2) {
      return listOf(structOf(inner.children, ...levels), defined, repeated, { map: true });
    }
    const item = isItself(inner, element.name) ? contentOf(inner, ...levels) : shapeOf(inner.children[0], ...levels);
    return listOf(item, defined, repeated, listHint?.size === undefined ? {} : { size: listHint.size });
  }

  function structOf(
    trees: readonly Tree[],
    defined: number,
    repeated: number,
    hint: DataType | undefined,
  ): StructShape {
    const hints = hint?.kind === 'struct' && hint.fields.length === trees.length ? hint.fields : [];
    const members = trees.map((tree, n) => shapeOf(tree, defined, repeated, hints[n]?.type));
    const fields = trees.map((tree, n) => ({ name: tree.element.name, type: members[n].type }));
    checkDistinctNames(fields);
    return { kind: 'struct', type: { kind: 'struct', fields }, defined, members };
  }

  const root = readTree(undefined, 0);
  if (next !== elements.length) throw damaged('its schema has fields that belong to no column');
  return structOf(root.children, 0, 0, hint).members.map((shape, n) => ({
    name: root.children[n].element.name,
    shape,
  }));
}

function listOf(item: Shape, defined: number, repeated: number, traits: object): ListShape {
  return { kind: 'list', type: { kind: 'list', item: item.type, ...traits }, defined, repeated: repeated + 1, item };
}

function isList(element: SchemaElement): boolean {
  return element.converted_type === 'LIST' || element.logical_type?.type === 'LIST';
}

function isMap({ converted_type: converted, logical_type: logical }: SchemaElement): boolean {
  return converted === 'MAP' || converted === 'MAP_KEY_VALUE' || logical?.type === 'MAP';
}

/** Whether a list's repeated field is the item, as older writers have it, and no wrapper around the item. */
function isItself({ element, children }: Tree, listName: string): boolean {
  if (children.length !== 1 || children[0].element.repetition_type === 'REPEATED') return true;
  return element.name === 'array' || element.name === `${listName}_tuple`;
}
