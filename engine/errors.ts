export const ERROR_CODES = [
  'invalid_request',
  'syntax_error',
  'unknown_name',
  'invalid_formula',
  'schema_mismatch',
  'invalid_value',
  'overflow',
  'invalid_file',
  'not_found',
  'conflict',
  'unauthorized',
  'forbidden',
  'limit_exceeded',
  'unsupported',
  'overloaded',
  'source_unavailable',
  'internal',
] as const;

export type ErrorCode = (typeof ERROR_CODES)[number];

/** Where in a plan or a file a fault lies. */
export interface Place {
  /** A JSON pointer into the plan. */
  readonly pointer?: string;
  /** The offset in the formula, from 0. */
  readonly position?: number;
  /** A file's line, from 1. */
  readonly line?: number;
  /** The name of a file's column. */
  readonly column?: string;
}

/** A fault with a stable code. Its message is shown to the caller, so it says what to change. */
export class BodkinError extends Error {
  override readonly name = 'BodkinError';
  readonly code: ErrorCode;
  readonly place: Place;

  constructor(code: ErrorCode, message: string, place: Place = {}) {
    super(message);
    this.code = code;
    this.place = place;
  }
}

/** Gives `place` to a BodkinError that lacks one. Any other error comes back as it is. */
export function located(error: unknown, place: Place | undefined): unknown {
  return error instanceof BodkinError
    ? new BodkinError(error.code, error.message, { ...place, ...error.place })
    : error;
}

/** Runs code that knows nothing of the plan, and gives `place` to a fault that it finds. */
export function placing<Result>(place: Place, run: () => Result): Result {
  try {
    return run();
  } catch (error) {
    throw located(error, place);
  }
}

/** Moves a fault in a view's own plan to the place that names the view. */
export function inView(error: unknown, name: string, place: Place): unknown {
  if (!(error instanceof BodkinError) || error.constructor !== BodkinError) return error;
  return new BodkinError(error.code, `In the view "${name}": ${error.message}`, place);
}
