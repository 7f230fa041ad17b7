import { BodkinError } from '../../errors.ts';
import { ASCII } from './ascii.ts';
import type { Head } from './byte-feed.ts';
import { textOf } from './cells.ts';
import { END, JsonScanner } from './json-scanner.ts';

const { CLOSE_BRACE, OPEN_BRACE, OPEN_BRACKET } = ASCII;
const ROW_KEYS = ['rows', 'data', 'records', 'results'];

/** Refuses one object that holds a whole table, as pandas and web APIs write it. It would pass for a single row. */
export function checkLoneObject(head: Head): void {
  if (!wrapsTable(head)) return;
  const message =
    'The file is one object that seems to hold a whole table. Send a list of rows, as pandas writes with ' +
    'to_json(orient="records"). If the object is one row, put [ and ] around it.';
  throw new BodkinError('invalid_file', message, { line: 1 });
}

/** Its members are all lists or objects, or one is a list named like rows. Only the head is seen of a long one. */
function wrapsTable({ bytes, isWhole }: Head): boolean {
  const scanner = new JsonScanner(bytes, 1);
  if (!scanner.take(OPEN_BRACE) || scanner.take(CLOSE_BRACE)) return false;
  let [isAllNested, hasRows] = [true, false];
  let isLone: boolean;
  try {
    do {
      scanner.takeKey();
      const [key, opening] = [textOf(bytes, scanner.start, scanner.end), scanner.peek()];
      isAllNested &&= opening === OPEN_BRACE || opening === OPEN_BRACKET || opening === END;
      hasRows ||= opening === OPEN_BRACKET && ROW_KEYS.includes(key);
      scanner.takeValue();
    } while (scanner.continues(CLOSE_BRACE));
    isLone = scanner.peek() === END;
  } catch {
    // The head may end within a word. Any earlier fault is for the reader to report.
    isLone = !isWhole && bytes.length - scanner.at < 16;
  }
  return isLone && (isAllNested || hasRows);
}
