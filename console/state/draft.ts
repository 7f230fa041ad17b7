import { computed, effect, signal } from '@preact/signals';
import { parse } from 'lossless-json';
import type { Client, SqlParams, Statement } from '../../client/index.ts';
import { storageKey } from '../session.ts';
import { messageOf } from '../wording.ts';

export type Language = 'sql' | 'plan';

/** A query as it was typed. */
export interface Draft {
  readonly language: Language;
  readonly text: string;
  /** JSON, or empty. A plan holds its own. */
  readonly params: string;
}

type Desk = Readonly<Record<Language | 'params', string> & { language: Language }>;

const KEY = storageKey('draft');
/** A browser gives an origin about 5 MB. */
const MAX_KEPT_LENGTH = 1_000_000;

/** The text in each language. It outlasts a reload, and stays in its tab. */
const desk = signal<Desk>({
  language: 'sql',
  sql: '',
  plan: '',
  params: '',
  ...JSON.parse(sessionStorage[KEY] ?? '{}'),
});

effect(() => {
  const json = JSON.stringify(desk.value);
  sessionStorage.setItem(KEY, json.length > MAX_KEPT_LENGTH ? '{}' : json);
});

export const draft = computed((): Draft => {
  const { language, params } = desk.value;
  return { language, text: desk.value[language], params: language === 'sql' ? params : '' };
});

/** The view that the draft was last opened from or saved as. */
export const draftView = signal<string | undefined>(undefined);

export function edit(changes: Partial<Desk>): void {
  desk.value = { ...desk.peek(), ...changes };
}

/** Numbers keep the digits that they were typed with. */
export function sqlParamsOf({ params }: Draft): SqlParams {
  try {
    return params.trim() ? (parse(params) as SqlParams) : undefined;
  } catch (error) {
    throw new SyntaxError(`The params are not JSON: ${messageOf(error)}.`);
  }
}

export function statementOf(query: Draft, client: Client): Statement {
  return query.language === 'sql' ? client.sql(query.text, sqlParamsOf(query)) : client.query(query.text);
}
