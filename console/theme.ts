import { effect, signal } from '@preact/signals';
import { storageKey } from './session.ts';

type Theme = 'light' | 'dark';

const KEY = storageKey('theme');
const system = matchMedia('(prefers-color-scheme: dark)');
const systemTheme = (): Theme => (system.matches ? 'dark' : 'light');
const chosenTheme = (): Theme => (localStorage.getItem(KEY) as Theme | null) ?? systemTheme();

export const theme = signal(chosenTheme());

system.addEventListener('change', () => {
  theme.value = chosenTheme();
});
effect(() => document.documentElement.style.setProperty('color-scheme', theme.value));

/** Switching back to the system's theme follows the system again. */
export function switchTheme(): void {
  theme.value = theme.value === 'dark' ? 'light' : 'dark';
  if (theme.value === systemTheme()) localStorage.removeItem(KEY);
  else localStorage.setItem(KEY, theme.value);
}
