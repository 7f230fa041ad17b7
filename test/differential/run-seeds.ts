import { judge } from './judge.ts';
import { Oracle } from './oracle.ts';
import { scenarioOf } from './scenario.ts';
import { shrunkenReport } from './shrink.ts';
import { MODES, type Mode, Subject } from './subject.ts';

export interface Tally {
  /** Plans on which both agreed: on some rows, on none, or that a value was at fault. */
  withRows: number;
  empty: number;
  faulty: number;
  disagreements: number;
}

/** Two modes that differ in every respect. Seeds take turns among the pairs, for a quarter of the cost of all modes. */
export function oppositeModes(seed: number): Mode[] {
  const first = seed % (MODES.length / 2);
  return [MODES[first], MODES[MODES.length - 1 - first]];
}

/** Runs the seeds' plans, and reports each disagreement, until there have been `mostReports`. */
export async function runSeeds(
  seeds: Iterable<number>,
  mostReports: number,
  report: (text: string) => void,
  modesOf: (seed: number) => readonly Mode[] = () => MODES,
): Promise<Tally> {
  const [oracle, subject] = [await Oracle.open(), new Subject()];
  const tally: Tally = { withRows: 0, empty: 0, faulty: 0, disagreements: 0 };
  try {
    for (const seed of seeds) {
      const { disagreement, rows } = await judge(scenarioOf(seed), oracle, subject, modesOf(seed));
      tally[disagreement ? 'disagreements' : rows === undefined ? 'faulty' : rows > 0 ? 'withRows' : 'empty']++;
      if (disagreement) report(await shrunkenReport(seed, disagreement, oracle, subject));
      if (tally.disagreements >= mostReports) break;
    }
    return tally;
  } finally {
    oracle.close();
    await subject.close();
  }
}
