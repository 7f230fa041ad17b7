// Usage: npm run differential:sql -- [first seed] [count]
import { fuzz } from './fuzz.ts';
import { runSeeds } from './run-seeds.ts';

const [first = 0, count = 5000] = process.argv.slice(2).map(Number);
const [random, damaged] = [await runSeeds(first, count), await fuzz(first, count * 3)];
for (const fault of [...random.faults, ...damaged.faults]) {
  console.error(`${fault}\n`);
  process.exitCode = 1;
}
console.log(`${random.compared} of ${count} statements were compared, and ${random.faults.length} differ.`);
console.log(
  `${damaged.answered} of ${count * 3} damaged ones were answered, and ${damaged.faults.length} failed uncleanly.`,
);
