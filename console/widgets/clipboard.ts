import { announce } from './notice.tsx';

export async function copy(text: string): Promise<void> {
  try {
    await navigator.clipboard.writeText(text);
    announce('Copied.');
  } catch {
    announce('This browser lets the page copy only over HTTPS or on localhost. Select the text instead.', true);
  }
}
