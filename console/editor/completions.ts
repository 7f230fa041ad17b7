import { type Completion, snippetCompletion } from '@codemirror/autocomplete';
import type { Column } from '../../client/index.ts';
import { bodkin } from '../session.ts';

/** Asks once for what never changes. A failure gives nothing, and the next call asks again. */
export function askedOnce<Answer>(ask: () => Promise<Answer>): () => Promise<Answer | undefined> {
  let asked: Promise<Answer | undefined> | undefined;
  return () => {
    asked ??= ask().catch(() => (asked = undefined));
    return asked;
  };
}

export const functionCompletions = askedOnce(async () =>
  (await bodkin.functions()).map(({ name, description, signatures }) =>
    snippetCompletion(`${name}(#{})`, {
      label: name,
      type: 'function',
      info: `${signatures.join('\n')}\n\n${description}`,
      boost: -1,
    }),
  ),
);

export function columnCompletion({ name, type }: Column, written: string): Completion {
  return { label: name, apply: written, detail: type, type: 'property', boost: 2 };
}
