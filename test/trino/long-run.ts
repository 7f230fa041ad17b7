import { runOnTrino } from './run-seeds.ts';

const [what = 'plans', from = '0', count = '1000'] = process.argv.slice(2);
const { disagreements, ...counts } = await runOnTrino(what, Number(from), Number(count), console.log);
console.log({ ...counts, disagreements: disagreements.length });
process.exitCode = disagreements.length > 0 ? 1 : 0;
