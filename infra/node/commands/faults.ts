import { ApiError } from '../../../client/index.ts';
import { printable } from './terminal.ts';

type Fault = Error & { readonly code?: string };

/** Faults of the caller and of the system have a code, and their message is enough. Any other shows its stack. */
export function faultText(error: Fault): string {
  if (!error.code) return error.stack ?? String(error);
  const lines = [`bodkin: ${error.message}`];
  if (error.cause instanceof Error) lines.push(error.cause.message);
  if (error instanceof ApiError) {
    const { pointer, position } = error.problem;
    const place = [pointer !== '/sql' && pointer, position !== undefined && `position ${position}`].filter(Boolean);
    if (place.length > 0) lines.push(`At ${place.join(', ')}.`);
    const [option] = /(?<=\?)\w+=\w*/.exec(error.message) ?? [];
    if (option) lines.push(`Here that is a flag: --option ${option}${option.endsWith('=') ? '…' : ''}`);
  }
  return lines.map(printable).join('\n');
}

/** 2 for a mistake in usage, and 1 for work that failed. */
export function exitCodeOf(error: Fault): number {
  return !(error instanceof ApiError) && /^(invalid_request|ERR_PARSE_ARGS)/.test(error.code ?? '') ? 2 : 1;
}
