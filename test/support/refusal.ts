import { BodkinError } from '../../engine/errors.ts';

/** The BodkinError that the promise must be rejected with. */
export async function refusal(promise: Promise<unknown>): Promise<BodkinError> {
  try {
    await promise;
  } catch (error) {
    if (error instanceof BodkinError) return error;
    throw error;
  }
  throw new Error('Nothing was refused.');
}
