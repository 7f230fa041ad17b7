import { located, type Place } from '../errors.ts';

/** Runs code that knows nothing of the plan, and gives `place` to a fault that it finds. */
export function placing<Result>(place: Place, run: () => Result): Result {
  try {
    return run();
  } catch (error) {
    throw located(error, place);
  }
}
