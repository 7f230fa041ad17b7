import { execFile } from 'node:child_process';
import { copyFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { describe, expect, onTestFinished, test } from 'vitest';
import { SECRET } from '../service/support/client.ts';
import { startNode } from '../service/support/servers.ts';

/** Where .ci/run has installed the linter and the generator. */
const TOOLS = process.env.BODKIN_TEST_OPENAPI_TOOLS ?? '';
const DOCUMENT = resolve('openapi/openapi.json');

/** Gives what the tool printed if it failed. */
function faultsOf(tool: string, ...args: string[]): Promise<string> {
  const env = { ...process.env, REDOCLY_TELEMETRY: 'off', REDOCLY_SUPPRESS_UPDATE_NOTICE: 'true' };
  return promisify(execFile)(join(TOOLS, 'node_modules/.bin', tool), args, { cwd: TOOLS, env }).then(
    () => '',
    (error) => `${error.message}\n${error.stdout}`,
  );
}

describe.skipIf(!TOOLS)('the OpenAPI document', { timeout: 180_000 }, () => {
  test("passes Redocly's strict rules", async () => {
    expect(await faultsOf('redocly', 'lint', DOCUMENT, '--extends=recommended-strict')).toBe('');
  });

  test('gives a generated client that compiles and works', async () => {
    copyFileSync('test/openapi/generated-client.mts', join(TOOLS, 'tour.mts'));
    expect(await faultsOf('openapi-typescript', DOCUMENT, '--output', 'api.ts')).toBe('');
    expect(
      await faultsOf(
        'tsc',
        '--strict',
        '--module',
        'nodenext',
        '--typeRoots',
        'none',
        '--skipDefaultLibCheck',
        'tour.mts',
      ),
    ).toBe('');

    const { url, stop } = await startNode(['--store', 'memory:', '--threads', '0', '--log', 'errors']);
    onTestFinished(() => stop());
    const { tour } = await import(join(TOOLS, 'tour.mjs'));
    const totals = [
      { shop: 'a', total: 10 },
      { shop: 'b', total: 4 },
    ];
    expect(await tour(url, SECRET)).toEqual([3, totals, [{ shop: 'a' }], 'invalid_request']);
  });
});
