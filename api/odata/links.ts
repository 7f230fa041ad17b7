const HOST = /^([\w.-]+|\[[\da-f:.]+\])(:\d{1,5})?$/i;
const PREFIX = /^(\/[\w.~%-]+)+\/?$/;

/**
 * The service's address as the caller knows it, ending in a slash. `depth` counts the request's path segments below it.
 * The proxy's headers need no trust: they shape only this caller's links, in a response that no shared cache may keep.
 */
export function serviceRootOf({ url, headers }: Request, depth: number): string {
  const root = new URL(url);
  const first = (name: string): string | undefined => headers.get(name)?.split(',')[0].trim();
  const forwarded = (name: 'proto' | 'host'): string | undefined =>
    new RegExp(`(?:^|;)\\s*${name}="?([^;"]+)`, 'i').exec(first('forwarded') ?? '')?.[1] ??
    first(`x-forwarded-${name}`);
  const valid = (text: string | undefined, pattern: RegExp): string | undefined =>
    text && pattern.test(text) ? text : undefined;

  const scheme = valid(forwarded('proto'), /^https?$/i) ?? root.protocol.slice(0, -1);
  const host = valid(forwarded('host'), HOST) ?? root.host;
  const prefix = valid(first('x-forwarded-prefix'), PREFIX)?.replace(/\/$/, '') ?? '';
  const segments = root.pathname.replace(/\/$/, '').split('/');
  return `${scheme.toLowerCase()}://${host}${prefix}${segments.slice(0, segments.length - depth).join('/')}/`;
}

/** The same request for another page. Its options stay as they were written, since tools limit a URL's length. */
export function nextLinkOf(request: Request, cursor: string): string {
  const { pathname, search } = new URL(request.url);
  const kept = search
    .slice(1)
    .split('&')
    .filter((pair) => pair !== '' && [...new URLSearchParams(pair).keys()][0].toLowerCase() !== '$skiptoken');
  const entitySet = pathname.slice(pathname.lastIndexOf('/') + 1);
  return `${serviceRootOf(request, 1)}${entitySet}?${[...kept, `$skiptoken=${cursor}`].join('&')}`;
}
