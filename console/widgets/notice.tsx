import { signal } from '@preact/signals';
import type { JSX } from 'preact';
import { messageOf } from '../wording.ts';

const notice = signal<{ readonly text: string; readonly isFault: boolean } | undefined>(undefined);
let timer: number | undefined;

/** Shows a line for a few seconds. */
export function announce(text: string, isFault = false): void {
  notice.value = { text, isFault };
  clearTimeout(timer);
  timer = window.setTimeout(() => (notice.value = undefined), isFault ? 10_000 : 3000);
}

/** For an action that has no place of its own to show a failure in. */
export function announceFault(error: unknown): void {
  announce(messageOf(error), true);
}

export function Notice(): JSX.Element {
  const shown = notice.value;
  return <output class="notice">{shown && <p class={shown.isFault ? 'fault' : ''}>{shown.text}</p>}</output>;
}
