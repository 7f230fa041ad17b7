import { BodkinError } from '../../errors.ts';
import type { Execution } from '../../scheduling/execution.ts';
import { nearestName } from '../../suggestions.ts';
import type { DataType, Field } from '../../types/data-type.ts';
import { quoted } from '../../types/quoted.ts';
import type { ByteSource, ReadOptions, TableReader } from '../reader.ts';
import { namesJsonLines } from '../recognize.ts';
import { ASCII } from './ascii.ts';
import { type Evidence, noEvidence, Shows } from './evidence.ts';
import { checkNames } from './header.ts';
import { inferReadings } from './inference.ts';
import { type Layout, layoutOf, type TextKind } from './layout.ts';
import { buildSegments } from './segments.ts';
import { surveyFile } from './survey.ts';

/**
 * Reads a table in bounded memory. A first pass settles the types from every cell, and a second builds the segments
 * that the first could not. With `options.fields`, columns of those names take those types.
 */
export async function readText(
  kind: TextKind,
  source: ByteSource,
  options: ReadOptions,
  execution: Execution,
): Promise<TableReader> {
  const { text = {}, fields, segmentBytes } = options;
  const stated = new Map([...(text.types ?? []), ...(fields ?? []).map(({ name, type }) => [name, type] as const)]);
  const encoding = text.encoding ?? legacyCharsetOf(options.contentType);
  // An append is checked against its table, and a line is a row.
  const mayWrapTable = !fields && !namesJsonLines(options.contentType);
  const layout = await layoutOf(kind, source, { ...text, encoding, fields, stated, mayWrapTable }, execution.scope);
  const { syntax } = layout;
  const expectsPoints = syntax.kind === 'json' || (syntax.kind === 'csv' && syntax.separator === ASCII.COMMA);
  const inference = { decimal: text.decimal, dateOrder: text.dateOrder, stated, expectsPoints };
  const survey = await surveyFile(layout, inference, segmentBytes, execution);

  const columns = columnsOf(layout, survey.columns, fields);
  checkNames([...columns.keys()]);
  checkTypedNames(text.types, columns);
  if (columns.size === 0) throw new BodkinError('invalid_file', 'The file is empty: it has no rows with columns.');
  const readings = inferReadings(columns, inference);
  const plan = { ...survey, readings, segmentBytes, isAppend: fields !== undefined };
  return {
    fields: readings.map(({ name, type }) => ({ name, type })),
    segments: buildSegments(layout, plan, execution),
  };
}

/** Clients claim UTF-8 and Latin-1 without looking, so only another charset is taken at its word. */
function legacyCharsetOf(contentType: string | undefined): string | undefined {
  return /;\s*charset="?(?!utf-?8|iso-8859-1\b|us-ascii)([\w-]+)/i.exec(contentType ?? '')?.[1];
}

/** A column with neither a name nor a value is no column. In JSON, a key that no row has is a column of nulls. */
function columnsOf(
  { syntax, header }: Layout,
  surveyed: ReadonlyMap<string, Evidence>,
  fields: readonly Field[] = [],
): Map<string, Evidence> {
  if (syntax.kind !== 'json') {
    const named = new Set(header);
    return new Map([...surveyed].filter(([name, { shows }]) => named.has(name) || shows & Shows.content));
  }
  const columns = new Map(surveyed);
  for (const { name } of fields) if (!columns.has(name)) columns.set(name, noEvidence());
  return columns;
}

function checkTypedNames(
  types: ReadonlyMap<string, DataType> | undefined,
  columns: ReadonlyMap<string, unknown>,
): void {
  for (const column of types?.keys() ?? []) {
    if (columns.has(column)) continue;
    const nearest = nearestName(column, [...columns.keys()]);
    const hint = nearest === undefined ? '' : ` Did you mean ${quoted(nearest)}?`;
    throw new BodkinError('unknown_name', `?types= names ${quoted(column)}, which the file lacks.${hint}`, { column });
  }
}
