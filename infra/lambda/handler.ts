import { inspect } from 'node:util';
import { handle } from '@hono/aws-lambda';
import { BodkinError } from '../../engine/index.ts';
import { createApp } from '../node/app.ts';
import { serve, serviceOptions } from '../node/commands/serve.ts';
import { Given } from '../node/flags.ts';
import { buffered } from './buffered.ts';

const { BODKIN_SECRET, BODKIN_STORE, AWS_LAMBDA_FUNCTION_MEMORY_SIZE } = process.env;
if (!BODKIN_SECRET || !BODKIN_STORE?.startsWith('s3://')) {
  throw new BodkinError('invalid_request', 'On Lambda, set BODKIN_SECRET, and BODKIN_STORE to s3://bucket/prefix.');
}

/** Each line is written at once, since Lambda freezes the process when it has answered. */
const log = {
  info: (fields: object): void => console.log(JSON.stringify(fields)),
  error: (error: unknown, id?: string): void => console.error(JSON.stringify({ id, error: inspect(error) })),
};

const options = await serviceOptions(new Given(serve, []), log);
const halfOfMemory = Number(AWS_LAMBDA_FUNCTION_MEMORY_SIZE) * 2 ** 19 || undefined;
const app = createApp({ ...options, memoryBytes: options.memoryBytes ?? halfOfMemory });

/** For a function URL or API Gateway. It reads the variables of `bodkin serve`. */
export const handler = handle(buffered(app), { isContentTypeBinary: () => true });
