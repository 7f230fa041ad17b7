import { BodkinError } from '../errors.ts';

/** The URL prefixes that tables may be registered from. */
export class AllowedSources {
  readonly #prefixes: readonly URL[];

  constructor(prefixes: readonly string[]) {
    this.#prefixes = prefixes.map((prefix) => {
      if (/^https?:\/\//i.test(prefix) && URL.canParse(prefix)) return new URL(prefix);
      throw new BodkinError('invalid_request', `An allowed source is an http or https URL, not "${prefix}".`);
    });
  }

  check(url: URL): void {
    if (url.username || url.password) {
      throw new BodkinError('invalid_request', "A source's URL cannot hold a user name or a password.");
    }
    // Some servers decode these before they resolve a path, which would lead out of the prefix.
    const mayEscape = /%2f|%5c|%25(2e|2f|5c)|\/(\.|%2e){2}(;|%3b)/i.test(url.pathname);
    if (!mayEscape && this.#prefixes.some((prefix) => isUnder(url, prefix))) return;
    throw new BodkinError(
      'forbidden',
      `${locationOf(url)} is not under a prefix that the server allows. Add one with --allow-source.`,
    );
  }
}

/** Without the query, which may be a signature. */
export function locationOf(url: URL): string {
  return `${url.protocol}//${url.host}${url.pathname}`;
}

function isUnder(url: URL, prefix: URL): boolean {
  const isSameOrigin = url.protocol === prefix.protocol && url.host === prefix.host;
  return isSameOrigin && `${url.pathname}/`.startsWith(prefix.pathname.replace(/\/?$/, '/'));
}
