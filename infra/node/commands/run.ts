import { BodkinError } from '../../../engine/index.ts';
import { type Command, Given, helpFor } from '../flags.ts';
import { exitCodeOf, faultText } from './faults.ts';
import { USAGE } from './usage.ts';

/** Each is loaded alone, since `upload` and `token` need nothing of the server. */
const COMMANDS = new Map<string, () => Promise<Command>>([
  ['serve', async () => (await import('./serve.ts')).serve],
  ['query', async () => (await import('./query.ts')).query],
  ['upload', async () => (await import('./upload.ts')).upload],
  ['token', async () => (await import('./token.ts')).token],
  ['compact', async () => (await import('./compact.ts')).compact],
]);

/** A fault ends the process. */
export function runCommand(name: string, args: string[]): Promise<void> {
  return run(name, args).catch((error) => {
    // A reader that has seen enough, such as `head`, closes the pipe.
    if (error.code === 'EPIPE') process.exit();
    console.error(faultText(error));
    process.exit(exitCodeOf(error));
  });
}

async function run(name: string, args: string[]): Promise<void> {
  const command = await COMMANDS.get(name)?.();
  if (!command) {
    console.error(`${USAGE}\n`);
    throw new BodkinError('invalid_request', name ? `There is no command "${name}".` : 'Name a command.');
  }
  const given = new Given(command, args);
  if (given.wantsHelp) console.log(helpFor(name, command));
  else await command.run(given);
}
