import { BodkinError } from '../errors.ts';
import { isLive, type Manifest } from './manifest.ts';

/** What a write expects to find: no table, any version, or one of these. */
export type Expectation = 'absent' | 'present' | readonly number[];

export class PreconditionError extends BodkinError {
  constructor(message: string) {
    super('conflict', `${message} Nothing was changed.`);
  }
}

export function checkExpectation(name: string, newest: Manifest | undefined, expected: Expectation | undefined): void {
  if (expected === undefined) return;
  if (!isLive(newest)) {
    if (expected !== 'absent') throw new PreconditionError(`The table "${name}" does not exist.`);
  } else if (expected === 'absent') throw new PreconditionError(`The table "${name}" exists already.`);
  else if (expected !== 'present' && !expected.includes(newest.version)) {
    throw new PreconditionError(`The table "${name}" is at version ${newest.version}, which If-Match does not name.`);
  }
}
