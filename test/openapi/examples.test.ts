import { afterAll, beforeAll, expect, test } from 'vitest';
import { type BodkinApp, createApp } from '../../infra/node/app.ts';
import { openApiDocument } from '../../openapi/document.ts';
import { EXAMPLES } from '../../openapi/examples.ts';
import { SECRET } from '../service/support/client.ts';
import { type Running, startHttp } from '../service/support/servers.ts';

const ORDERS = EXAMPLES.putTable.body as string;
const authorization = `Bearer ${SECRET}`;
const operations = new Map(
  Object.entries(JSON.parse(JSON.stringify(openApiDocument().paths))).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => [operation.operationId, { path, method, ...operation }]),
  ),
);

let files: Running;
let app: BodkinApp;

beforeAll(async () => {
  files = await startHttp((_, response) => response.end(ORDERS));
  app = createApp({ store: 'memory:', threads: 0, memoryBytes: 2 ** 27, secret: SECRET, allowedSources: [files.url] });
  await app.request('/v1/tables/orders', { method: 'PUT', body: ORDERS, headers: { authorization } });
});
afterAll(() => Promise.all([files.stop(), app.close()]));

const localized = (text: string) => text.replaceAll('https://data.example.com', files.url);

function exampleIn({ content }) {
  const [type] = Object.keys(content);
  return [type, content[type].examples.Example.value];
}

/** What an example stands for: a text may be cut short, and times and statistics vary. */
function pattern(example: unknown, key?: string): unknown {
  if (key === 'stats') return expect.any(Object);
  if (key?.endsWith('At')) return expect.stringMatching(/^\d{4}-.*Z$/);
  if (typeof example === 'string') {
    const start = example.slice(0, -1).replace(/\W/g, '\\$&');
    return example.endsWith('…') ? expect.stringMatching(new RegExp(`^${start}`)) : localized(example);
  }
  if (Array.isArray(example)) {
    const items = example.map((item) => pattern(item));
    return key === 'functions' ? expect.arrayContaining(items) : items;
  }
  if (typeof example !== 'object' || example === null) return example;
  return Object.fromEntries(Object.entries(example).map(([name, member]) => [name, pattern(member, name)]));
}

test('every operation has an example', () => {
  expect([...operations.keys()].sort()).toEqual(Object.keys(EXAMPLES).sort());
});

test.each(Object.keys(EXAMPLES))("the document's example of %s gets the answer that it shows", async (id) => {
  const { path, method, parameters = [], requestBody, responses } = operations.get(id);
  const given = parameters.filter(({ example }) => example !== undefined);
  const filled = path.replace(/\{(\w+)\}/g, (_, wanted) => given.find(({ name }) => name === wanted).example);
  const query = given
    .filter((parameter) => parameter.in === 'query')
    .flatMap(({ name, example, explode }) => (explode ? Object.entries(example) : [[name, example]]));
  const [type, body] = requestBody ? exampleIn(requestBody) : ['text/plain'];
  const response = await app.request(`http://localhost:8787${filled}?${new URLSearchParams(query)}`, {
    method: method.toUpperCase(),
    headers: { authorization, 'content-type': type },
    body: typeof body === 'object' ? localized(JSON.stringify(body)) : body,
  });

  if (!responses[200]) return expect(response.status).toBe(204);
  const [, example] = exampleIn(responses[200]);
  if (typeof example === 'string') expect(await response.text()).toEqual(pattern(example));
  else expect(await response.json()).toMatchObject(pattern(example) as object);
});
