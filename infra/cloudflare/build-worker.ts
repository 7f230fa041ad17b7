// Builds `bodkin/worker`, which needs neither the build step nor the alias that a checkout's wrangler.toml has.
import { copyFileSync } from 'node:fs';
import { build } from 'esbuild';
import './write-kernels.ts';

const SQL_PARSER = /^(libpg-query|@pgsql\/)/;

const outdir = 'dist/worker';
await build({
  entryPoints: ['dist/infra/cloudflare/worker.js'],
  outdir,
  bundle: true,
  format: 'esm',
  target: 'es2023',
  loader: { '.wasm': 'copy' },
  assetNames: '[name]',
  plugins: [
    {
      name: 'Of the dependencies, bundle only the SQL parser, with the loader replaced',
      setup({ onResolve, resolve }) {
        onResolve({ filter: /^\.\/libpg-query\.js$/ }, ({ kind }) =>
          resolve('./dist/infra/cloudflare/sql-parser-loader.js', { kind, resolveDir: '.' }),
        );
        onResolve({ filter: /^[@\w]/ }, ({ path, kind }) =>
          kind === 'entry-point' || SQL_PARSER.test(path) ? undefined : { external: true },
        );
      },
    },
  ],
});
copyFileSync('dist/infra/cloudflare/worker.d.ts', `${outdir}/worker.d.ts`);
copyFileSync(new URL('../LICENSE', import.meta.resolve('libpg-query')), `${outdir}/sql-parser-licence.txt`);
