// Workers cannot compile Wasm during a request, so wrangler runs this first and bundles the result.
import { readFileSync, writeFileSync } from 'node:fs';
import { BodkinError } from '../../engine/index.ts';
import { openStore } from '../node/app.ts';
import { kernelsForViews } from './bundle-views.ts';
import { budgetOf } from './memory.ts';
import { withSmallStack } from './small-sql-parser.ts';

const { BODKIN_BUNDLE, BODKIN_STORE } = process.env;
// Commas belong to lists of params.
const calls = BODKIN_BUNDLE?.match(/\S+/g) ?? [];
try {
  const store = openStore(calls.length > 0 ? BODKIN_STORE || undefined : 'memory:');
  const kernels = await kernelsForViews(calls, store, budgetOf(process.env).memoryBytes);
  writeFileSync(new URL('kernels.wasm', import.meta.url), kernels);
  const sqlParser = new URL('libpg-query.wasm', import.meta.resolve('libpg-query'));
  writeFileSync(new URL('sql-parser.wasm', import.meta.url), withSmallStack(readFileSync(sqlParser)));
} catch (error) {
  if (!(error instanceof BodkinError)) throw error;
  console.error(error.message);
  process.exitCode = 1;
}
