import type { JSX } from 'preact';
import { ApiError } from '../../client/index.ts';
import { select } from '../editor/editors.ts';
import { faultRange, type Range } from '../editor/fault-range.ts';
import { draft } from '../state/draft.ts';
import type { Failed } from '../state/run.ts';
import { messageOf } from '../wording.ts';

/** How much of a line is shown on each side of a fault. */
const CONTEXT = 60;

export function Fault({ failed: { query, error } }: { readonly failed: Failed }): JSX.Element {
  const range = faultRange(query, error);
  return (
    <div class="problem" role="alert">
      <h2>{error instanceof ApiError ? error.problem.title : 'The query was not answered'}</h2>
      <p>{messageOf(error)}</p>
      {range && <Excerpt text={query.text} range={range} />}
    </div>
  );
}

function Excerpt({ text, range }: { readonly text: string; readonly range: Range }): JSX.Element {
  const linesBefore = text.slice(0, range.from).split('\n');
  const [marked, ...moreMarked] = text.slice(range.from, range.to).split('\n');
  const after = moreMarked.length > 0 ? '' : text.slice(range.to).split('\n')[0];
  return (
    <button type="button" title="Go there" disabled={draft.value.text !== text} onClick={() => select(range)}>
      <span class="muted">Line {linesBefore.length}</span>
      <code>
        {linesBefore.at(-1)?.trimStart().slice(-CONTEXT)}
        <mark>{marked.slice(0, CONTEXT)}</mark>
        {after.slice(0, CONTEXT)}
      </code>
    </button>
  );
}
