// wrangler.toml puts this in place of libpg-query's own loader. As it is imported, that package starts the loader with
// no Wasm, which on Workers fails and logs errors. It then starts it again with the Wasm that the Worker bundles.
import start from 'libpg-query/wasm/libpg-query.js';

export default function startWithWasm(options?: object): Promise<unknown> {
  return options ? start(options) : Promise.reject(new Error("The SQL parser's Wasm has not been given yet."));
}
