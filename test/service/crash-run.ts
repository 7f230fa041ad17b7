// The long form of crash.test.ts: `npm run crashes -- [KILLS]`.
import { appendThroughCrashes } from './support/crashes.ts';

const kills = Number(process.argv[2] ?? 100);
const { batches, retries, replays } = await appendThroughCrashes(kills);
console.log(`${kills} kills: each of ${batches} batches counts once, after ${retries} retries and ${replays} replays.`);
