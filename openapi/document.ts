import { OpenAPIHono } from '@hono/zod-openapi';
import type { z } from 'zod';
import { EXAMPLES, type Example } from './examples.ts';
import { ODATA_OPERATIONS, odataError } from './odata.ts';
import { OPERATIONS, type Operation } from './operations.ts';
import { problem } from './schemas.ts';
import { type Document, VIEW_OPERATIONS } from './views.ts';

const DESCRIPTION = `A stateless HTTP query API over a columnar SIMD engine. Upload a table, post a JSON plan or SQL, and get JSON or Arrow back.

\`\`\`sh
curl -T orders.csv localhost:8787/v1/tables/orders
curl localhost:8787/v1/sql -d '{"sql": "SELECT region, count(*) FROM orders GROUP BY region"}'
\`\`\`

- **Examples** read a table \`orders\`, which the console offers as sample data on an empty server.
- **Tokens** are needed if the server has a \`BODKIN_SECRET\`. The secret is itself an admin token.
- **Numbers** in JSON carry their exact digits. A client that parses them into doubles should ask for \`numbers=string\`.
- **Errors** are \`application/problem+json\`, with a stable \`code\` and a \`detail\` that says what to change.`;

const LICENSE = { name: 'MIT', identifier: 'MIT' };

const TAGS = [
  { name: 'Queries', description: 'JSON plans and SQL. Both have the same optimizer, formats, pages and caches.' },
  { name: 'Tables', description: 'A write makes a whole new version of a table, or changes nothing.' },
  { name: 'Views', description: 'Saved queries with typed params, each with a URL and live results.' },
  { name: 'OData', description: 'Every table and view as a read-only entity set, for Power BI, Excel and Tableau.' },
  { name: 'Service', description: 'Tokens, metrics and health.' },
];

type Content = Record<string, object>;

type Union = { readonly anyOf: { readonly type?: string; items?: object }[]; readonly properties?: object };

/** The parts of an operation's description that take examples. */
interface Described {
  readonly operationId: keyof typeof EXAMPLES;
  readonly parameters?: { readonly name: string; example?: unknown }[];
  readonly requestBody?: { content: Content };
  readonly responses: Record<number, { content: Content }>;
}

/** The API's OpenAPI 3.1 description. `npm run openapi` writes it to openapi.json. */
export function openApiDocument(): Document {
  const builder = new OpenAPIHono();
  const registry = builder.openAPIRegistry;
  registry.registerComponent('securitySchemes', 'bearer', { type: 'http', scheme: 'bearer' });
  registry.registerComponent('securitySchemes', 'basic', {
    type: 'http',
    scheme: 'basic',
    description: 'The token is the password, with any user name.',
  });
  const register = (operations: Record<string, Operation>, failure: Record<string, { schema: z.ZodType }>): void => {
    const failures = {
      '4XX': { description: 'The request cannot be served as it is.', content: failure },
      '5XX': { description: 'The server, its store or a source failed.', content: failure },
    };
    for (const [operationId, operation] of Object.entries(operations)) {
      registry.registerPath({ operationId, ...operation, responses: { ...operation.responses, ...failures } });
    }
  };
  register({ ...OPERATIONS, ...VIEW_OPERATIONS }, { 'application/problem+json': { schema: problem } });
  register(ODATA_OPERATIONS, { 'application/json': { schema: odataError } });
  const document = builder.getOpenAPI31Document({
    openapi: '3.1.0',
    info: { title: 'Bodkin', version: '1', description: DESCRIPTION, license: LICENSE },
    servers: [{ url: '.', description: 'Where this document was served from.' }],
    security: [{ bearer: [] }, { basic: [] }],
    tags: TAGS,
  }) as Document;
  const operations = Object.values(document.paths).flatMap((methods) => Object.values(methods) as Described[]);
  for (const operation of operations) illustrate(operation, EXAMPLES[operation.operationId]);
  unnest(document.components.schemas.Source as Union);
  return document;
}

/** A list of sources may hold lists. Said by recursion, that gives generated TypeScript that does not compile. */
function unnest({ anyOf }: Union): void {
  const singles = anyOf.filter(({ type }) => type !== 'array');
  for (const list of anyOf)
    if (list.items) list.items = { anyOf: [...singles, { type: 'null' }, { type: 'array', items: {} }] };
}

function illustrate({ parameters = [], requestBody, responses }: Described, { params, body, answer }: Example): void {
  for (const [at, parameter] of parameters.entries())
    parameters[at] = { ...parameter, example: params?.[parameter.name] };
  if (requestBody) requestBody.content = withExample(requestBody.content, body, 'text/csv');
  if (answer) responses[200].content = withExample(responses[200].content, answer, 'text/plain');
}

/** The example's media type comes first, since that is the one that tools show and send. */
function withExample(content: Content, example: unknown, textType: string): Content {
  const type = typeof example === 'string' ? textType : 'application/json';
  const { [type]: illustrated, ...others } = content;
  return { [type]: { ...illustrated, examples: { Example: { value: example } } }, ...others };
}
