import type { Writable } from 'node:stream';
import { inspect } from 'node:util';

const FLUSH_MILLIS = 100;
/** Past this, nobody is reading the log, and lines are dropped. */
const MAX_BACKLOG_BYTES = 4 * 2 ** 20;

/** One JSON object a line. Lines are written in batches, so that no request waits for its own. */
export class JsonLog {
  readonly #output: Writable;
  #entries: { time: number; level: string; fields: object }[] = [];

  constructor(output: Writable) {
    // A reader that has gone must not stop the server.
    this.#output = output.on('error', () => {});
    process.once('exit', () => this.#flush());
  }

  readonly info = (fields: object): void => this.#add('info', fields);

  readonly error = (error: unknown, id?: string): void => this.#add('error', { id, error: inspect(error) });

  #add(level: string, fields: object): void {
    if (this.#entries.push({ time: Date.now(), level, fields }) > 1) return;
    setTimeout(() => this.#flush(), FLUSH_MILLIS).unref();
  }

  #flush(): void {
    const entries = this.#entries.splice(0);
    if (entries.length === 0 || this.#output.writableLength > MAX_BACKLOG_BYTES) return;
    let [lastTime, isoTime] = [0, ''];
    const lines = entries.map(({ time, level, fields }) => {
      if (time !== lastTime) [lastTime, isoTime] = [time, new Date(time).toISOString()];
      return JSON.stringify({ time: isoTime, level, ...fields });
    });
    this.#output.write(`${lines.join('\n')}\n`);
  }
}
