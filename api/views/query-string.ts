import { type Param, RESERVED_PARAMS, textParam } from '../../engine/index.ts';

/**
 * A view's params in a URL. A list's items come one to a mention, or in one mention between commas that are not
 * escaped. A name that starts with an underscore, as tools add to get past a cache, is no param.
 */
export function paramsInUrl(url: string): Map<string, Param> {
  const mentions = new Map<string, string[]>();
  for (const pair of new URL(url).search.slice(1).split('&')) {
    const [escaped, ...value] = pair.split('=');
    const name = decoded(escaped);
    if (name === '' || name.startsWith('_') || RESERVED_PARAMS.includes(name)) continue;
    mentions
      .set(name, mentions.get(name) ?? [])
      .get(name)
      ?.push(value.join('='));
  }
  const paramOf = (texts: readonly string[]): Param => {
    const items = texts.length > 1 ? texts : texts[0] === '' ? [] : texts[0].split(',');
    return textParam(texts.map(decoded), items.map(decoded));
  };
  return new Map(Array.from(mentions, ([name, texts]) => [name, paramOf(texts)]));
}

function decoded(text: string): string {
  return new URLSearchParams(`x=${text}`).get('x') as string;
}
