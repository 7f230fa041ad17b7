import { availableParallelism, cpus } from 'node:os';
import { parseArgs } from 'node:util';
import type { Suite } from './benchmark.ts';
import { withEngines } from './engines/engines.ts';
import { type Measurement, measure, QUICK, THOROUGH } from './measure.ts';
import { reportOf } from './report.ts';
import { around } from './suites/around.ts';
import { exports } from './suites/exports.ts';
import { formats } from './suites/formats.ts';
import { functions } from './suites/functions.ts';
import { h2o } from './suites/h2o.ts';
import { headline } from './suites/headline.ts';
import { load } from './suites/load.ts';
import { odata } from './suites/odata.ts';
import { requests } from './suites/requests.ts';
import { steps } from './suites/steps.ts';
import { text } from './suites/text.ts';
import { tpch } from './suites/tpch.ts';
import { trino } from './suites/trino.ts';
import { views } from './suites/views.ts';
import { wide } from './suites/wide.ts';
import { workers } from './suites/workers.ts';

const SUITES = new Map<string, Suite>(
  Object.entries({
    headline,
    wide,
    h2o,
    steps,
    functions,
    text,
    formats,
    exports,
    around,
    tpch,
    odata,
    views,
    requests,
    load,
    workers,
    trino,
  }),
);
const USAGE = `Usage: npm run bench -- [${[...SUITES.keys()].join('|')} ...] [--rows N] [--threads N] [--only PATTERN] [--quick] [--verbose]`;

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    rows: { type: 'string' },
    threads: { type: 'string', default: String(availableParallelism()) },
    only: { type: 'string', default: '' },
    quick: { type: 'boolean', default: false },
    verbose: { type: 'boolean', default: false },
  },
});
const threads = Number(options.threads);
const wanted = new RegExp(options.only, 'i');

if (positionals.some((name) => !SUITES.has(name))) {
  console.error(USAGE);
  process.exit(2);
}

console.log(`${cpus()[0].model} (${process.arch}), ${threads} threads, Node ${process.versions.node}`);
for (const [name, suite] of SUITES) {
  // Trino needs Java, so it runs only by name.
  if (positionals.length > 0 ? !positionals.includes(name) : name === 'trino') continue;
  const rows = Number(options.rows ?? suite.defaultRows);
  console.log(`\n## ${name}, ${rows.toLocaleString('en')} rows\n`);
  const measurements = await withEngines(threads, async (engines) => {
    const measured: Measurement[] = [];
    for (const benchmark of await suite.prepare(engines, rows, wanted)) {
      if (!wanted.test(benchmark.name)) continue;
      if (options.verbose) console.error(benchmark.name);
      measured.push(await measure(benchmark, options.quick ? QUICK : THOROUGH));
    }
    return measured;
  });
  console.log(reportOf(measurements));
  for (const fault of measurements.flatMap((row) => row.faults.map((text) => `${row.name}: ${text}`))) {
    console.error(fault);
    process.exitCode = 1;
  }
}
