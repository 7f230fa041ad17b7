import { BodkinError } from '../errors.ts';
import { formatByMagic, type InputFormat } from './input-formats.ts';

/** How many of a file's first bytes `recognize` wants. */
export const HEAD_BYTES = 512;

const PICKLE = 'a Python pickle. Write it with to_parquet';

const REFUSED_MAGICS: readonly (readonly [string, string])[] = [
  ['FEA1\0', 'a Feather file of version 1. Write it as version 2'],
  ['PARE\x15', 'an encrypted Parquet file. Write it without encryption'],
  ['\xd0\xcf\x11\xe0', 'an .xls file, or a workbook with a password. Save it as .xlsx without one'],
  ['\x28\xb5\x2f\xfd', 'compressed with zstd. Send it as it is, or with gzip'],
  ['\xfd7zXZ', 'compressed with xz. Send it as it is, or with gzip'],
  ['\x04\x22\x4d\x18', 'compressed with LZ4. Send it as it is, or with gzip'],
  ['\x80\x04\x95', PICKLE],
  ['\x80\x05\x95', PICKLE],
  ['SQLite format 3\0', 'an SQLite database. Export the table as CSV or Parquet'],
];

/** A file's format, by its magic bytes, then its content type, then how its text starts. */
export function recognize(head: Uint8Array, contentType = ''): InputFormat {
  if (head.length === 0) throw new BodkinError('invalid_file', 'The file is empty.');
  const start = String.fromCharCode(...head);
  const format = formatByMagic(start);
  if (format) return format;
  const [, refusal] = REFUSED_MAGICS.find(([magic]) => start.startsWith(magic)) ?? [];
  if (refusal) throw new BodkinError('invalid_file', `The file is ${refusal}.`);

  const mediaType = contentType.split(';')[0].toLowerCase();
  if (/arrow|feather/.test(mediaType)) {
    // Before Arrow 0.15, a stream started with the length of its schema, which is below 16 MiB.
    if (head[3] === 0) return 'arrowStream';
    throw new BodkinError('invalid_file', 'The body is no Arrow file or stream: it does not start as one does.');
  }
  if (mediaType.includes('parquet')) {
    if (start.startsWith('PAR1')) return 'parquet';
    throw new BodkinError('invalid_file', 'The body is no Parquet file: it does not start with "PAR1".');
  }
  if (mediaType.includes('spreadsheetml')) return 'xlsx';
  if (namesJsonLines(mediaType)) return 'ndjson';
  if (mediaType.includes('json')) return 'json';
  if (/csv|tab-separated/.test(mediaType)) return 'csv';
  return recognizeText(start);
}

export function namesJsonLines(contentType = ''): boolean {
  return /ndjson|jsonl|json-?lines/i.test(contentType);
}

/** curl sends a file as a form unless it is told otherwise, so the content type often says nothing. */
function recognizeText(start: string): InputFormat {
  // JSON under a comment or a code fence goes to the JSON reader too, or it would pass for a column of text.
  const text = start
    .replace(/^(\xef\xbb\xbf|\xff\xfe|\xfe\xff)/, '')
    .replaceAll('\0', '')
    .replace(/^((\/\/|\/\*|#|```)[^\n]*\n)+/, '');
  if (/^\s*\[\s*([[{\]]|$)/.test(text)) return 'json';
  if (!/^\s*\{\s*["}]/.test(text)) return 'csv';
  return /^\s*\{\s*\n/.test(text) ? 'json' : 'ndjson';
}
