import { parseArgs } from 'node:util';
import { BodkinError, RESULT_FORMATS } from '../../engine/index.ts';
import { parseList, variableFor } from '../settings.ts';

const FLAGS = {
  port: { value: 'N', help: 'Default: PORT, or 8787. With 0, any free port.' },
  host: { value: 'HOST', help: 'Default: 127.0.0.1. Any host but loopback needs BODKIN_SECRET.' },
  store: { value: 'STORE', help: 'A folder, s3://bucket/prefix, or memory:. Default: .bodkin, or none for query.' },
  data: { value: 'DIR', help: 'Serves each file in the folder as a read-only table.' },
  'allow-source': { value: 'PREFIX', help: 'A URL prefix that tables may be registered from. Repeatable.' },
  'trino-url': { value: 'URL', help: 'A Trino cluster that tables may be registered from.' },
  'trino-user': { value: 'NAME', help: 'Default: bodkin. Set BODKIN_TRINO_PASSWORD or BODKIN_TRINO_TOKEN too.' },
  functions: { value: 'FILE', help: 'A module whose exports formulas may call.' },
  threads: { value: 'N', help: 'Default: every core.' },
  memory: { value: 'SIZE', help: 'For cached columns and running queries. Default: half the RAM.' },
  retain: { value: 'TIME', help: 'How long a version stays after the next one is made. Default: 1h' },
  'max-upload': { value: 'SIZE', help: 'The largest file, also once it is decompressed. Default: 16GB' },
  'allow-origin': { value: 'ORIGIN', help: 'An origin whose pages may call the API with a token, or *. Repeatable.' },
  'query-time': { value: 'TIME', help: 'The most work for one query. Default: 2m' },
  'query-memory': { value: 'SIZE', help: 'The most memory for one query. Default: 90% of --memory or of 4GB.' },
  'max-scan-rows': { value: 'N', help: 'The most rows that one query scans. Default: no limit.' },
  'max-result-rows': { value: 'N', help: 'The most rows in one response. Default: no limit.' },
  concurrency: { value: 'N', help: 'How many heavy queries run at once. Default: --threads, or at least 4.' },
  queue: { value: 'N', help: 'How many more may wait, before 503. Default: 32' },
  subscribers: { value: 'N', help: 'How many live results may be open, before 503. Default: 2000' },
  drain: { value: 'TIME', help: 'How long requests get to finish after SIGTERM. Default: 25s' },
  log: { value: 'WHAT', help: 'requests, or errors for those alone. Default: requests' },
  scope: { value: 'SCOPE', help: 'read:NAME or write:NAME, with * for every name; or admin. Repeatable.' },
  param: { value: 'NAME=VALUE', help: 'A param: JSON, or else text. Repeatable.' },
  filter: { value: 'TABLE=FORMULA', help: 'The condition that a row must meet to be seen. Repeatable.' },
  'expires-in': { value: 'TIME', help: 'Seconds, or a duration such as 30d. Default: 1h' },
  format: {
    value: 'FORMAT',
    help: `table, ${RESULT_FORMATS.map(({ name }) => name).join(', ')}. Default: table, or csv in a pipe.`,
  },
  option: { value: 'NAME=VALUE', help: 'How to read text, such as dateOrder=dmy or sheet=2. Repeatable.' },
  url: { value: 'URL', help: 'The server. Default: http://127.0.0.1:8787' },
  append: { value: '', help: 'Adds the rows to the table.' },
  'idempotency-key': { value: 'KEY', help: 'An append that is repeated with this key adds nothing.' },
} as const;

export type Flag = keyof typeof FLAGS;

export interface Command {
  readonly summary: string;
  /** How the help shows its positional arguments, if it takes any. */
  readonly operands?: string;
  readonly example: string;
  readonly flags: readonly Flag[];
  run(given: Given): Promise<void>;
}

/** A command's arguments. A flag that is absent is read from its variable: `--max-upload` is `BODKIN_MAX_UPLOAD`. */
export class Given {
  readonly operands: readonly string[];
  readonly wantsHelp: boolean;
  readonly #values: Partial<Record<Flag, string[]>>;

  constructor(command: Command, args: string[]) {
    const options = Object.fromEntries(
      command.flags.map((flag) => [flag, { type: FLAGS[flag].value ? 'string' : 'boolean', multiple: true } as const]),
    );
    const { values, positionals } = parseArgs({
      args,
      options: { ...options, help: { type: 'boolean', short: 'h' } },
      allowPositionals: command.operands !== undefined,
    });
    this.operands = positionals;
    this.wantsHelp = values.help === true;
    this.#values = values as Partial<Record<Flag, string[]>>;
  }

  /** For a flag that takes no value. Its variable is `true` or `1`. */
  has(flag: Flag): boolean {
    return flag in this.#values || /^(true|1)$/i.test(variableOf(flag) ?? '');
  }

  text(flag: Flag): string | undefined {
    return this.#values[flag]?.at(-1) ?? variableOf(flag);
  }

  list(flag: Flag): string[] {
    return this.#values[flag] ?? parseList(variableOf(flag));
  }

  /** Each `NAME=VALUE`. A variable holds one. */
  pairs(flag: Flag): [string, string][] {
    const pairs = new Map<string, string>();
    for (const text of this.#values[flag] ?? [variableOf(flag) ?? []].flat()) {
      const [, name, value] = /^(.+?)=(.*)$/s.exec(text) ?? [];
      if (!name || pairs.has(name)) {
        throw new BodkinError('invalid_request', `--${flag} takes ${FLAGS[flag].value}, once for each name.`);
      }
      pairs.set(name, value);
    }
    return [...pairs];
  }

  parsed<Value>(flag: Flag, parse: (text: string, setting: string) => Value): Value | undefined {
    const text = this.text(flag);
    return text === undefined ? undefined : parse(text, `--${flag}`);
  }
}

export function helpFor(name: string, { summary, operands, example, flags }: Command): string {
  const lines = flags.map((flag) => `  ${`--${flag} ${FLAGS[flag].value}`.padEnd(24)}${FLAGS[flag].help}`);
  const usage = `Usage: bodkin ${name} [flags]${operands ? ` ${operands}` : ''}`;
  const variables = `Each flag is also a variable: --${flags[0]} is ${variableFor(flags[0])}.`;
  return [usage, summary, lines.join('\n'), variables, `Example: ${example}`].join('\n\n');
}

function variableOf(flag: Flag): string | undefined {
  return process.env[variableFor(flag)] || undefined;
}
