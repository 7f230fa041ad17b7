import { acceptCompletion, autocompletion, closeBrackets, closeBracketsKeymap } from '@codemirror/autocomplete';
import { defaultKeymap, history, historyKeymap, isolateHistory } from '@codemirror/commands';
import { bracketMatching, indentOnInput, syntaxHighlighting } from '@codemirror/language';
import { type Diagnostic, forceLinting, linter, lintKeymap } from '@codemirror/lint';
import { type Extension, StateEffect } from '@codemirror/state';
import { EditorView, keymap, lineNumbers, placeholder } from '@codemirror/view';
import { classHighlighter } from '@lezer/highlight';
import { effect } from '@preact/signals';
import { bodkin, STYLE_NONCE } from '../session.ts';
import { sources } from '../state/catalog.ts';
import { draft, edit, type Language, statementOf } from '../state/draft.ts';
import { outcome } from '../state/run.ts';
import { messageOf } from '../wording.ts';
import { faultRange, type Range } from './fault-range.ts';
import { formulaName, inJsonString, sqlName } from './names.ts';
import { planLanguage } from './plan-language.ts';
import { sqlLanguage } from './sql-language.ts';

/** The text is as it was, but its faults may not be. */
const recheck = StateEffect.define<null>();

/** One for each language, so that each keeps its cursor and what can be undone. */
export const editors: Readonly<Record<Language, EditorView>> = {
  sql: createEditor('sql', sqlLanguage, 'SELECT region, count(*) FROM orders GROUP BY region'),
  plan: createEditor('plan', planLanguage, '{ "from": "orders", "steps": [{ "op": "head", "n": 10 }] }'),
};

effect(() => {
  const { language, text } = draft.value;
  const editor = editors[language];
  if (editor.state.doc.toString() === text) return;
  const changes = { from: 0, to: editor.state.doc.length, insert: text };
  editor.dispatch({ changes, annotations: isolateHistory.of('full') });
});

for (const cause of [sources, outcome]) cause.subscribe(checkAgain);

export function insertName(column: string): void {
  const { language } = draft.peek();
  const editor = editors[language];
  editor.dispatch(
    editor.state.replaceSelection(language === 'sql' ? sqlName(column) : inJsonString(formulaName(column))),
  );
  editor.focus();
}

export function select({ from, to }: Range): void {
  const editor = editors[draft.peek().language];
  editor.dispatch({ selection: { anchor: from, head: to }, scrollIntoView: true });
  editor.focus();
}

function checkAgain(): void {
  const editor = editors[draft.peek().language];
  editor.dispatch({ effects: recheck.of(null) });
  forceLinting(editor);
}

function createEditor(language: Language, grammar: Extension, example: string): EditorView {
  return new EditorView({
    extensions: [
      grammar,
      lineNumbers(),
      history(),
      indentOnInput(),
      bracketMatching(),
      closeBrackets(),
      autocompletion({ icons: false }),
      syntaxHighlighting(classHighlighter),
      placeholder(example),
      linter(() => faultsIn(language), {
        needsRefresh: ({ transactions }) =>
          transactions.some(({ effects }) => effects.some((each) => each.is(recheck))),
      }),
      keymap.of([
        { key: 'Tab', run: acceptCompletion },
        ...closeBracketsKeymap,
        // Mod-Enter runs the query.
        ...defaultKeymap.filter(({ key }) => key !== 'Mod-Enter'),
        ...historyKeymap,
        ...lintKeymap,
      ]),
      EditorView.cspNonce.of(STYLE_NONCE),
      EditorView.contentAttributes.of({ 'aria-label': language === 'sql' ? 'SQL' : 'Plan' }),
      EditorView.updateListener.of(({ docChanged, state }) => docChanged && edit({ [language]: state.doc.toString() })),
    ],
  });
}

/** What the server finds without running the query, or else what it met when it last ran this very text. */
async function faultsIn(language: Language): Promise<Diagnostic[]> {
  const query = draft.peek();
  if (query.language !== language || !query.text.trim()) return [];
  const last = outcome.peek();
  let error = last?.kind === 'failed' && last.query.text === query.text ? last.error : undefined;
  try {
    await statementOf(query, bodkin).explain();
  } catch (found) {
    error = found;
  }
  const range = faultRange(query, error);
  return range ? [{ ...range, severity: 'error', message: messageOf(error) }] : [];
}
