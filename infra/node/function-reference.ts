import { createRegistry, describeFunctions, type FunctionDescription } from '../../engine/index.ts';

const INTRODUCTION = `# Functions

<!-- Written by \`npm run docs:functions\` from the registry in engine/functions. Change that, not this page. -->

Every function that a [formula](formulas.md) can call. \`GET /v1/functions\` gives the same list, with the host's own
functions added. Each example runs as a test.

- Names ignore case, and \`x.f(a)\` is \`f(x, a)\`.
- A null or NaN argument gives null, unless the description says otherwise.
- In a signature, \`exact\` is an integer or a decimal, and \`number\` is those or a float. \`?\` marks an optional
  parameter and \`…\` one that repeats. Where no result type is shown, it follows the arguments.
- A \`zone\` is an IANA name such as \`'Europe/Berlin'\` or an offset such as \`'+05:30'\`, given as a literal or a param.
  It defaults to the timestamp's own zone, or else UTC. A local time that the clocks skipped moves forward by the gap,
  and one that they showed twice means the later, as in PostgreSQL.
- \`PI\` is a number, and \`MILLI\`, \`SECOND\`, \`MINUTE\`, \`HOUR\`, \`DAY\` and \`WEEK\` are durations.`;

function anchorOf(heading: string): string {
  return `#${heading.toLowerCase().replaceAll(' ', '-')}`;
}

function entryOf({ name, aliases, description, signatures, example }: FunctionDescription): string {
  const also = aliases.length > 0 ? ` Also named ${aliases.map((alias) => `\`${alias}\``).join(' and ')}.` : '';
  const given = Object.entries(example.given ?? {}).map(([column, values]) => `${column} = ${JSON.stringify(values)}`);
  const shown = [...given, `${example.formula}  ⇒  ${JSON.stringify(example.result)}`];
  return [`### ${name}`, '', description + also, '', '```', ...signatures, '', ...shown, '```'].join('\n');
}

/** The text of docs/functions.md. */
export function functionReference(): string {
  const functions = describeFunctions(createRegistry());
  const families = [...new Set(functions.map(({ family }) => family))].map((title) => ({
    title,
    members: functions.filter(({ family }) => family === title),
  }));
  const index = families.map(
    ({ title, members }) => `- **${title}:** ${members.map(({ name }) => `[${name}](${anchorOf(name)})`).join(', ')}`,
  );
  const sections = families.flatMap(({ title, members }) => [`## ${title}`, ...members.map(entryOf)]);
  return `${[INTRODUCTION, '## Index', index.join('\n'), ...sections].join('\n\n')}\n`;
}
