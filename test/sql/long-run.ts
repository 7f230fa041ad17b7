// Usage: npm run differential:sql -- [first seed] [count]
import { runSeeds } from './run-seeds.ts';

const [first = 0, count = 5000] = process.argv.slice(2).map(Number);
const { compared, faults } = await runSeeds(first, count);
for (const fault of faults) console.error(`${fault}\n`);
console.log(`${compared} of ${count} statements compared, ${faults.length} differ.`);
process.exitCode = faults.length > 0 ? 1 : 0;
