import type { Context } from 'hono';
import { parseAccept } from 'hono/utils/accept';
import { RESULT_FORMATS, type ResultFormat } from '../engine/index.ts';
import { HttpError } from './problem.ts';

type Format = (typeof RESULT_FORMATS)[number];

/** The format that `?format=` names, or else the one that `Accept` likes best. */
export function chooseFormat(context: Context, named: ResultFormat | undefined): Format {
  const header = context.req.header('accept');
  if (named || !header) return RESULT_FORMATS.find(({ name }) => name === named) ?? RESULT_FORMATS[0];
  const ranges = parseAccept(header.toLowerCase());
  let best: { format: Format; rank: number } | undefined;
  for (const format of RESULT_FORMATS) {
    // The most specific range decides a type's weight, and at equal weight a named type beats a wildcard.
    const matches = [format.mediaType, format.mediaType.replace(/\/.*/, '/*'), '*/*'].map((wanted) =>
      ranges.find(({ type }) => type === wanted),
    );
    const looseness = matches.findIndex(Boolean);
    const weight = matches[looseness]?.q ?? 0;
    const rank = weight * 10_000 - looseness;
    if (weight > 0 && rank > (best?.rank ?? 0)) best = { format, rank };
  }
  if (best) return best.format;
  const offered = RESULT_FORMATS.map(({ mediaType }) => mediaType).join(', ');
  throw new HttpError(406, 'unsupported', `Accept names no format of a result. They are ${offered}.`);
}

export function contentTypeFor({ mediaType }: Format): string {
  return mediaType.startsWith('text/') ? `${mediaType}; charset=utf-8` : mediaType;
}
