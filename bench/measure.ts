import type { Benchmark, EngineName, Entrant, Row } from './benchmark.ts';

const TIMED_RUNS = 41;

/** A slow entrant gets fewer runs, so that a suite ends in minutes. */
interface Effort {
  readonly warmUpMillis: number;
  readonly timedMillis: number;
  readonly fewestRuns: number;
}

export const THOROUGH: Effort = { warmUpMillis: 1000, timedMillis: 1000, fewestRuns: 3 };
export const QUICK: Effort = { warmUpMillis: 100, timedMillis: 150, fewestRuns: 1 };

/** Float sums depend on the order of their terms. */
const RELATIVE_TOLERANCE = 1e-9;

export interface Measurement {
  readonly name: string;
  readonly medianMillis: Partial<Record<EngineName, number>>;
  readonly faults: readonly string[];
}

export async function measure(
  { name, entrants, takesTurns, ownFigures }: Benchmark,
  effort: Effort,
): Promise<Measurement> {
  const medianMillis: Measurement['medianMillis'] = (await ownFigures?.()) ?? {};
  const answers: [EngineName, readonly Row[]][] = [];
  const faults: string[] = [];
  for (const entrant of entrants) {
    try {
      answers.push([entrant.engine, await answerOf(entrant)]);
      if (takesTurns) continue;
      await timeRuns(entrant, 0, Infinity, effort.warmUpMillis);
      const times = await timeRuns(entrant, effort.fewestRuns, TIMED_RUNS, effort.timedMillis);
      medianMillis[entrant.engine] = Math.min(medianOf(times), medianMillis[entrant.engine] ?? Infinity);
    } catch (error) {
      faults.push(`${entrant.engine} failed: ${error}`);
    }
  }
  if (takesTurns && faults.length === 0)
    Object.assign(medianMillis, await timeInTurns(entrants, 3 * effort.fewestRuns));
  for (const [engine, answer] of answers.slice(1)) {
    const difference = differenceBetween(answers[0][1], answer);
    if (difference) faults.push(`${answers[0][0]} and ${engine} disagree: ${difference}`);
  }
  return { name, medianMillis, faults };
}

function medianOf(times: readonly number[]): number {
  return times.toSorted((a, b) => a - b)[times.length >> 1];
}

async function timeInTurns(entrants: readonly Entrant[], rounds: number): Promise<Measurement['medianMillis']> {
  const times = entrants.map((): number[] => []);
  for (let round = 0; round < rounds; round++) {
    for (const [n, entrant] of entrants.entries()) times[n].push(...(await timeRuns(entrant, 1, 1, 0)));
  }
  return Object.fromEntries(entrants.map(({ engine }, n) => [engine, medianOf(times[n])]));
}

async function answerOf(entrant: Entrant): Promise<readonly Row[]> {
  const outcome = await entrant.run();
  const answer = await outcome.answer();
  await outcome.release?.();
  return answer;
}

async function timeRuns(entrant: Entrant, fewest: number, most: number, budgetMillis: number): Promise<number[]> {
  const times: number[] = [];
  const deadline = performance.now() + budgetMillis;
  while (times.length < fewest || (times.length < most && performance.now() < deadline)) {
    const start = performance.now();
    const outcome = await entrant.run();
    times.push(performance.now() - start);
    await outcome.release?.();
  }
  return times;
}

function differenceBetween(ours: readonly Row[], theirs: readonly Row[]): string | undefined {
  if (ours.length !== theirs.length) return `${ours.length} rows against ${theirs.length}`;
  for (const [index, row] of ours.entries()) {
    for (const name of Object.keys({ ...row, ...theirs[index] })) {
      const [a, b] = [comparable(row[name]), comparable(theirs[index][name])];
      const close =
        typeof a === 'number' && typeof b === 'number' && Math.abs(a - b) <= RELATIVE_TOLERANCE * Math.abs(a);
      if (a !== b && !close) return `${name} in row ${index} is ${a} against ${b}`;
    }
  }
  return undefined;
}

function comparable(value: unknown): unknown {
  if (value instanceof Date) return value.toISOString();
  if (typeof value === 'bigint') return Number(value);
  return Number.isNaN(value) ? null : value;
}
