import { execFile } from 'node:child_process';
import { copyFile, readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { gzipSync } from 'node:zlib';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));

export interface Bundle {
  readonly folder: string;
  /** The probe, the Worker's script, and its Wasm. */
  readonly files: readonly string[];
  readonly bytes: number;
  readonly gzippedBytes: number;
}

/** What `wrangler deploy` would upload, written to `folder`. */
export async function buildBundle(folder: string, variables: Record<string, string>): Promise<Bundle> {
  const quiet = { WRANGLER_SEND_METRICS: 'false', WRANGLER_SEND_ERROR_REPORTS: 'false', WRANGLER_HIDE_BANNER: 'true' };
  const env = { ...process.env, ...quiet, ...variables };
  await promisify(execFile)('npx', ['wrangler', 'deploy', '--dry-run', '--outdir', folder], { cwd: ROOT, env });
  const files = ['worker.js', ...(await readdir(folder)).filter((name) => name.endsWith('.wasm'))];
  const whole = Buffer.concat(await Promise.all(files.map((name) => readFile(join(folder, name)))));
  await copyFile(new URL('probe.js', import.meta.url), join(folder, 'probe.js'));
  return { folder, files: ['probe.js', ...files], bytes: whole.length, gzippedBytes: gzipSync(whole).length };
}
