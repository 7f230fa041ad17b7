// Imports run one way: infra → api → openapi → engine. Only infra/ may use Node. The linter finds cycles.
import { readdirSync, readFileSync } from 'node:fs';
import { builtinModules } from 'node:module';
import { dirname, join, sep } from 'node:path';

const LAYERS = ['engine', 'openapi', 'api', 'infra'];
const ENGINE_DOORS = ['engine/index.ts', 'engine/thread.ts'].map((path) => join(path));
const PLATFORM = /^(node:|cloudflare:|piscina$|@hono\/node-server)/;

function faultOfImport(file, layer, specifier) {
  if (!specifier.startsWith('.')) {
    if (layer !== 'infra' && (PLATFORM.test(specifier) || builtinModules.includes(specifier)))
      return 'is for infra/ only';
    return layer === 'engine' && /^@?hono/.test(specifier) ? 'is HTTP, which the engine does not know' : undefined;
  }
  const target = join(dirname(file), specifier);
  const rank = LAYERS.indexOf(target.split(sep)[0]);
  if (rank < 0 || rank > LAYERS.indexOf(layer)) return 'goes against infra → api → openapi → engine';
  return rank === 0 && layer !== 'engine' && !ENGINE_DOORS.includes(target) ? 'bypasses engine/index.ts' : undefined;
}

function faultsOf(file, layer) {
  const code = readFileSync(file, 'utf8').replace(/^\s*(\/\/|\/?\*).*$/gm, '');
  const imports = code.matchAll(/^(?:(?:import|export)\b[^'=;]*?\bfrom|import) '([^']+)'|\bimport\('([^']+)'/gm);
  const faults = [...imports].flatMap(([, declared, dynamic]) => {
    const fault = faultOfImport(file, layer, declared ?? dynamic);
    return fault ? `${file}: '${declared ?? dynamic}' ${fault}` : [];
  });
  const global = layer !== 'infra' && /(?<![\w.#])(process|Buffer)\.[a-z]/.exec(code)?.[1];
  return global ? [...faults, `${file}: ${global} is for infra/ only`] : faults;
}

const faults = LAYERS.flatMap((layer) =>
  readdirSync(layer, { recursive: true })
    .filter((path) => path.endsWith('.ts'))
    .flatMap((path) => faultsOf(join(layer, path), layer)),
);
for (const fault of faults) console.error(fault);
process.exitCode = faults.length > 0 ? 1 : 0;
