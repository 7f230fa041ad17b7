// Imports run one way: infra → api → openapi → engine. Only infra/ may use Node. The linter finds cycles.
// What runs in a browser stands apart: console → client, and client takes only types from the server's code.
import { readdirSync, readFileSync } from 'node:fs';
import { builtinModules } from 'node:module';
import { dirname, join, sep } from 'node:path';

/** Each folder, with the others that it may import. */
const LAYERS = {
  engine: [],
  openapi: ['engine'],
  api: ['openapi', 'engine'],
  infra: ['api', 'openapi', 'engine', 'client'],
  client: [],
  console: ['client'],
};
const ENGINE_DOORS = ['engine/index.ts', 'engine/thread.ts'].map((path) => join(path));
const PLATFORM = /^(node:|cloudflare:|piscina$|@hono\/node-server)/;

function faultOfImport(file, layer, specifier, isType) {
  if (!specifier.startsWith('.')) {
    if (layer !== 'infra' && (PLATFORM.test(specifier) || builtinModules.includes(specifier)))
      return 'is for infra/ only';
    return layer === 'engine' && /^@?hono/.test(specifier) ? 'is HTTP, which the engine does not know' : undefined;
  }
  const target = join(dirname(file), specifier);
  const [folder] = target.split(sep);
  if (folder === layer || (layer === 'client' && isType)) return undefined;
  if (!LAYERS[layer].includes(folder)) return `is not for ${layer}/ to import`;
  return folder === 'engine' && !ENGINE_DOORS.includes(target) ? 'bypasses engine/index.ts' : undefined;
}

function faultsOf(file, layer) {
  const code = readFileSync(file, 'utf8').replace(/^\s*(\/\/|\/?\*).*$/gm, '');
  const imports = code.matchAll(/^(?:(?:import|export)\b[^'=;]*?\bfrom|import) '([^']+)'|\bimport\('([^']+)'/gm);
  const faults = [...imports].flatMap(([statement, declared, dynamic]) => {
    const fault = faultOfImport(file, layer, declared ?? dynamic, statement.startsWith('import type'));
    return fault ? `${file}: '${declared ?? dynamic}' ${fault}` : [];
  });
  // The console writes programs for Node as text, and its own tsconfig.json has no Node types.
  const global = !['infra', 'console'].includes(layer) && /(?<![\w.#])(process|Buffer)\.[a-z]/.exec(code)?.[1];
  return global ? [...faults, `${file}: ${global} is for infra/ only`] : faults;
}

const faults = Object.keys(LAYERS).flatMap((layer) =>
  readdirSync(layer, { recursive: true })
    .filter((path) => /\.tsx?$/.test(path))
    .flatMap((path) => faultsOf(join(layer, path), layer)),
);
for (const fault of faults) console.error(fault);
process.exitCode = faults.length > 0 ? 1 : 0;
