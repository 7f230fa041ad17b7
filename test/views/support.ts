import type { Grant } from '../../api/caller.ts';
import type { Client } from '../service/support/client.ts';
import { FRESH } from '../service/support/client.ts';

export function saveView(api: Client, name: string, definition: object, headers?: Record<string, string>) {
  return api.call('PUT', `/v1/views/${name}`, JSON.stringify(definition), headers);
}

/** Saves a plan that must be accepted. */
export async function addView(api: Client, name: string, from: unknown, steps: object[] = [], params?: object) {
  const reply = await saveView(api, name, { plan: { from, steps }, params });
  if (reply.status !== 200) throw new Error(reply.text);
}

/** A view's result, past the result cache. */
export async function readView(api: Client, name: string, search = '', headers?: Record<string, string>) {
  const reply = await api.get(`/v1/views/${name}/rows?${search}`, { ...FRESH, ...headers });
  if (reply.status !== 200) throw new Error(reply.text);
  return reply.json;
}

/** The headers that send a new token. */
export async function tokenFor(api: Client, grant: Grant & { expiresIn?: number }) {
  const reply = await api.call('POST', '/v1/tokens', JSON.stringify({ expiresIn: 600, ...grant }));
  if (!reply.json.token) throw new Error(reply.text);
  return { authorization: `Bearer ${reply.json.token}` };
}

export async function subscribe(api: Client, name: string, search = '', headers?: Record<string, string>) {
  const response = await api.fetch(`/v1/views/${name}/rows?${search}`, {
    headers: { accept: 'text/event-stream', ...headers },
  });
  if (!response.ok || !response.body) throw new Error(await response.text());
  const reader = response.body.getReader();
  const decoder = new TextDecoder();
  let text = '';
  /** The next event's name and JSON, past any comment. Undefined once the stream has ended. */
  async function next() {
    while (!text.includes('\n\n')) {
      const { done, value } = await reader.read();
      if (done) return undefined;
      text += decoder.decode(value, { stream: true });
    }
    const [block] = text.split('\n\n', 1);
    text = text.slice(block.length + 2);
    if (block.startsWith(':')) return next();
    const data = Array.from(block.matchAll(/^data: (.*)$/gm), ([, line]) => line).join('\n');
    return { event: /^event: (.*)$/m.exec(block)?.[1], ...JSON.parse(data) };
  }
  return { next, close: () => reader.cancel() };
}
