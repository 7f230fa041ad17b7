import { judge } from './judge.ts';
import { Oracle } from './oracle.ts';
import { scenarioOf } from './scenario.ts';
import { shrunkenReport } from './shrink.ts';
import { Subject } from './subject.ts';

export interface Tally {
  /** Plans on which both agreed: on some rows, on none, or that a value was at fault. */
  withRows: number;
  empty: number;
  faulty: number;
  disagreements: number;
}

/** Runs the seeds' plans, and reports each disagreement, until there have been `mostReports`. */
export async function runSeeds(
  seeds: Iterable<number>,
  mostReports: number,
  report: (text: string) => void,
): Promise<Tally> {
  const [oracle, subject] = [await Oracle.open(), new Subject()];
  const tally: Tally = { withRows: 0, empty: 0, faulty: 0, disagreements: 0 };
  try {
    for (const seed of seeds) {
      const { disagreement, rows } = await judge(scenarioOf(seed), oracle, subject);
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
