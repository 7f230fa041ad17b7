import type { Benchmark, Entrant, Suite } from '../benchmark.ts';
import type { Engines } from '../engines/engines.ts';
import { QUESTIONS, type Question } from '../wide/questions.ts';
import { wideTables } from '../wide/tables.ts';

/** Many kinds of question and data. Small results go over HTTP, and large ones stay in memory. */
export const wide: Suite = {
  defaultRows: 10_000_000,
  async prepare(engines, rows, wanted) {
    const questions = QUESTIONS.filter(({ name }) => wanted.test(name));
    const selects = wideTables(rows);
    for (const name of new Set(questions.flatMap(tablesOf))) await engines.addTable(name, selects[name]);
    return questions.map((question): Benchmark => ({ name: question.name, entrants: entrantsOf(question, engines) }));
  },
};

function tablesOf({ tables }: Question): readonly string[] {
  return tables ?? ['events'];
}

function entrantsOf(question: Question, { server, library, duckdb, polars }: Engines): Entrant[] {
  const { steps, sql, large } = question;
  const plan = { from: tablesOf(question)[0], steps };
  const digest = { unordered: large === 'unordered' };
  const asked = question.polars ?? sql;
  const frame = () => (typeof asked === 'string' ? polars.sql(asked, tablesOf(question)) : asked(polars));
  return large
    ? [library.run(plan, digest), duckdb.collect(sql, digest), ...polars.collect(frame, digest)]
    : [server.query(plan), duckdb.query(sql), ...polars.query(frame)];
}
