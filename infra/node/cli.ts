#!/usr/bin/env node
import { createRequire } from 'node:module';
import { USAGE } from './commands/usage.ts';

const [name = '', ...args] = process.argv.slice(2);

// The engine takes most of a command's start, so it is loaded only if one runs.
if (['--help', '-h', 'help'].includes(name)) console.log(USAGE);
else if (name === '--version') console.log(createRequire(import.meta.url)('bodkin/package.json').version);
else void import('./commands/run.ts').then(({ runCommand }) => runCommand(name, args));
