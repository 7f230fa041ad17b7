import { type CompletionContext, type CompletionResult, ifNotIn } from '@codemirror/autocomplete';
import { keywordCompletionSource, SQLDialect, schemaCompletionSource } from '@codemirror/lang-sql';
import type { Extension } from '@codemirror/state';
import { computed } from '@preact/signals';
import { sources } from '../state/catalog.ts';
import { columnCompletion, functionCompletions } from './completions.ts';
import { sqlName } from './names.ts';

/** The words of a SELECT. PostgreSQL's whole list would bury a table's columns under hundreds that are refused. */
const DIALECT = SQLDialect.define({
  keywords:
    'select distinct from where group by having order asc desc nulls limit offset with as join inner left right full ' +
    'cross natural lateral on using union intersect except all any exists values and or not in is between like ilike ' +
    'case when then else end cast over partition window rows range unbounded preceding following current row filter ' +
    'rollup cube grouping sets',
  types: 'boolean smallint integer bigint real double precision numeric text date time timestamp timestamptz interval',
  builtin: 'date_trunc date_part date_bin extract make_date to_char row_number dense_rank split_part nullif',
  doubleDollarQuotedStrings: true,
});

/** Offers tables, and the columns after a table's name or alias and a dot. */
const qualifiedNames = computed(() => {
  const entries = Array.from(sources.value, ([name, columns]) => {
    const self = { label: name, apply: sqlName(name), type: 'class', detail: 'table', boost: 1 };
    const children = columns.map((column) => columnCompletion(column, sqlName(column.name)));
    return [name.replaceAll('.', '\\.'), { self, children }];
  });
  return schemaCompletionSource({ dialect: DIALECT, schema: Object.fromEntries(entries) });
});

/** Offers functions, and the columns of the tables that the statement mentions; before it mentions any, of all. */
async function bareNames(context: CompletionContext): Promise<CompletionResult | null> {
  const word = context.matchBefore(/[\p{L}\d_]*/u);
  if (!word || (!word.text && !context.explicit) || context.matchBefore(/(\.|\b(from|join)\s+)\w*/i)) return null;
  const text = context.state.doc.toString().toLowerCase();
  const all = [...sources.value];
  const mentioned = all.filter(([name]) => text.includes(name.toLowerCase()));
  const columns = (mentioned.length > 0 ? mentioned : all).flatMap(([, each]) => each);
  const options = columns.map((column) => columnCompletion(column, sqlName(column.name)));
  return {
    from: word.from,
    options: [...options, ...((await functionCompletions()) ?? [])],
    validFor: /^[\p{L}\d_]*$/u,
  };
}

export const sqlLanguage: Extension = [
  DIALECT.language,
  [
    keywordCompletionSource(DIALECT, false, (label, type) => ({
      label: type === 'keyword' ? label.toUpperCase() : label,
      type,
    })),
    (context: CompletionContext) => qualifiedNames.value(context),
    ifNotIn(['String', 'QuotedIdentifier', 'LineComment', 'BlockComment'], bareNames),
  ].map((autocomplete) => DIALECT.language.data.of({ autocomplete })),
];
