import { parseArgs } from 'node:util';
import { oppositeModes, runSeeds } from './run-seeds.ts';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    from: { type: 'string', default: '0' },
    plans: { type: 'string', default: '20000' },
    reports: { type: 'string', default: '20' },
  },
});

function* seedsWithProgress(from: number, count: number): Iterable<number> {
  for (let done = 0; done < count; done++) {
    if (done > 0 && done % 1000 === 0) console.error(`${done} of ${count} plans`);
    yield from + done;
  }
}

const seeds =
  positionals.length > 0 ? positionals.map(Number) : seedsWithProgress(Number(values.from), Number(values.plans));
const tally = await runSeeds(
  seeds,
  Number(values.reports),
  (report) => console.log(`${report}\n`),
  positionals.length > 0 ? undefined : oppositeModes,
);
console.log(tally);
process.exitCode = tally.disagreements > 0 ? 1 : 0;
