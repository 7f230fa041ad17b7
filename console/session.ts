import { effect, signal } from '@preact/signals';
import { Client } from '../client/index.ts';

/** Where the API is mounted. Every script is in its `assets/`. */
export const ROOT = new URL('..', import.meta.url);

/** Several servers may be mounted on one origin. */
export function storageKey(name: string): string {
  return `bodkin ${ROOT.pathname} ${name}`;
}

/** Kept until the tab is closed. */
export const token = signal(sessionStorage.getItem(storageKey('token')) ?? '');
effect(() => sessionStorage.setItem(storageKey('token'), token.value));

/** A client with the tab's token, which sends its requests through `fetch`. */
export function connect(fetch?: (url: URL, init: RequestInit) => Promise<Response>): Client {
  return new Client(ROOT, { token: () => token.peek(), fetch });
}

export const bodkin = connect();

/** The page's Content-Security-Policy admits only the style elements that have it. */
export const STYLE_NONCE = document.querySelector<HTMLLinkElement>('link[rel=stylesheet]')?.nonce ?? '';

/** The OpenAPI document, with the views that the token may read. */
export async function fetchOpenApi<Document>(): Promise<Document> {
  const headers: HeadersInit = token.peek() ? { authorization: `Bearer ${token.peek()}` } : {};
  const response = await fetch(new URL('openapi.json', ROOT), { headers });
  if (!response.ok) throw new Error(`openapi.json could not be read: HTTP ${response.status}.`);
  return response.json();
}
