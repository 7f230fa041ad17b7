#!/usr/bin/env node
import { createRequire } from 'node:module';
import { BodkinError } from '../../engine/index.ts';
import { compact } from './commands/compact.ts';
import { exitCodeOf, faultText } from './commands/faults.ts';
import { query } from './commands/query.ts';
import { serve } from './commands/serve.ts';
import { token } from './commands/token.ts';
import { upload } from './commands/upload.ts';
import { type Command, Given, helpFor } from './flags.ts';

const COMMANDS: ReadonlyMap<string, Command> = new Map(Object.entries({ serve, query, upload, token, compact }));

const USAGE = `Usage: bodkin COMMAND [flags]

  serve     Serves the HTTP API and the console.
  query     Runs SQL or a plan over files, with no server.
  upload    Sends a file to a server, as a table.
  token     Prints a token with scopes, pinned params and row filters.
  compact   Merges small segments, and deletes what no kept version needs.

"bodkin COMMAND --help" lists a command's flags.`;

async function main([name = '', ...args]: string[]): Promise<void> {
  if (['--help', '-h', 'help'].includes(name)) return console.log(USAGE);
  if (name === '--version') return console.log(createRequire(import.meta.url)('bodkin/package.json').version);
  const command = COMMANDS.get(name);
  if (!command) {
    console.error(`${USAGE}\n`);
    throw new BodkinError('invalid_request', name ? `There is no command "${name}".` : 'Name a command.');
  }
  const given = new Given(command, args);
  if (given.wantsHelp) console.log(helpFor(name, command));
  else await command.run(given);
}

main(process.argv.slice(2)).catch((error) => {
  // A reader that has seen enough, such as `head`, closes the pipe.
  if (error.code === 'EPIPE') process.exit();
  console.error(faultText(error));
  process.exit(exitCodeOf(error));
});
