import { inspect } from 'node:util';
import { typeName } from '../../engine/types/data-type.ts';
import { type Disagreement, judge } from './judge.ts';
import type { Oracle } from './oracle.ts';
import { scenarioOf } from './scenario.ts';
import type { Subject } from './subject.ts';

const SHRINK_MILLIS = 20_000;
const SHOWN_VALUES = 24;
/** Fewer rows make every later try quicker, and a step takes many other places with it. */
const FIRST_CUTS = /#(segment|last|first|step)/;

/** Cuts away every part of a scenario that its disagreement does not need, and describes what is left. */
export async function shrunkenReport(
  seed: number,
  found: Disagreement,
  oracle: Oracle,
  subject: Subject,
): Promise<string> {
  const made = new Set<string>();
  const deadline = Date.now() + SHRINK_MILLIS;
  const stillDisagrees = async (): Promise<boolean> => {
    const { disagreement } = await judge(
      scenarioOf(seed, { made, offered: [] }),
      oracle,
      subject,
      found.modes.slice(0, 1),
    );
    return disagreement?.kind === found.kind;
  };
  const offers = (): string[] => {
    const offered: string[] = [];
    scenarioOf(seed, { made, offered });
    return offered.toSorted((a, b) => Number(FIRST_CUTS.test(b)) - Number(FIRST_CUTS.test(a)));
  };

  for (let before = -1; made.size > before; ) {
    before = made.size;
    const tried = new Set(made);
    for (let places = offers(); Date.now() < deadline; ) {
      const place = places.find((each) => !tried.has(each));
      if (place === undefined) break;
      tried.add(place);
      made.add(place);
      if (await stillDisagrees()) places = offers();
      else made.delete(place);
    }
  }

  const scenario = scenarioOf(seed, { made, offered: [] });
  const { kind, detail, modes } = (await judge(scenario, oracle, subject)).disagreement ?? found;
  const tables = scenario.tables.flatMap(({ name, fields, segments }) => [
    `table ${name}, in segments of [${segments.map((rows) => rows.length)}] rows`,
    ...fields.map((field, index) => {
      const values = segments.map((rows) => rows.map((row) => row[index]));
      return `  ${field.name} ${typeName(field.type)} ${inspect(values, { maxArrayLength: SHOWN_VALUES, breakLength: Infinity, compact: true, depth: 4 })}`;
    }),
  ]);
  const plan = JSON.stringify(scenario.plan, (_, value) => (typeof value === 'bigint' ? `${value}n` : value));
  const where = modes.length === 8 ? 'in every mode' : `in: ${modes.map((mode) => mode.name).join('; ')}`;
  return [`Seed ${seed}: ${kind}. ${detail}`, where, plan, ...tables].join('\n');
}
