// Bundles the console and the API's reference for the browser.
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { build } from 'esbuild';

const outdir = 'dist/public/assets';
const { metafile } = await build({
  entryPoints: { console: 'console/main.tsx', reference: 'console/reference.ts', icon: 'console/icon.svg' },
  loader: { '.svg': 'copy' },
  outdir,
  assetNames: '[name]',
  bundle: true,
  splitting: true,
  format: 'esm',
  target: 'es2023',
  minify: true,
  metafile: true,
});

const current = Object.keys(metafile.outputs).map((path) => basename(path));
for (const name of readdirSync(outdir)) if (!current.includes(name)) rmSync(join(outdir, name));

const libraries = Object.keys(metafile.inputs).flatMap((path) => /.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []);
const licences = [...new Set(libraries)].sort().flatMap((folder) =>
  readdirSync(folder)
    .filter((name) => /^licen[cs]e/i.test(name))
    .map((name) => `${folder.split('node_modules/').at(-1)}\n\n${readFileSync(join(folder, name), 'utf8')}`),
);
writeFileSync(join(outdir, 'licences.txt'), licences.join('\n\n'));
