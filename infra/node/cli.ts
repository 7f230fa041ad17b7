#!/usr/bin/env node
import { BodkinError } from '../../engine/index.ts';
import { compact } from './commands/compact.ts';
import { serve } from './commands/serve.ts';
import { token } from './commands/token.ts';
import { type Command, Given, helpFor } from './flags.ts';

const COMMANDS: ReadonlyMap<string, Command> = new Map(Object.entries({ serve, token, compact }));

const USAGE = `Usage: bodkin COMMAND [flags]

  serve     Serves the HTTP API.
  token     Prints a token with scopes, pinned params and row filters.
  compact   Merges small segments, and deletes what no kept version needs.

"bodkin COMMAND --help" lists a command's flags.`;

async function main([name = '', ...args]: string[]): Promise<void> {
  if (['--help', '-h', 'help'].includes(name)) return console.log(USAGE);
  const command = COMMANDS.get(name);
  if (!command)
    throw new BodkinError(
      'invalid_request',
      `${name ? `There is no command "${name}".` : 'Name a command.'}\n\n${USAGE}`,
    );
  const given = new Given(command, args);
  if (given.wantsHelp) console.log(helpFor(name, command));
  else await command.run(given);
}

// Faults of the caller and of the system have a code, and their message is enough. A mistake in usage exits with 2.
main(process.argv.slice(2)).catch((error) => {
  const cause = error.cause instanceof Error ? `\n${error.cause.message}` : '';
  console.error(error.code ? `bodkin: ${error.message}${cause}` : error);
  process.exit(/^(invalid_request|ERR_PARSE_ARGS)/.test(error.code) ? 2 : 1);
});
