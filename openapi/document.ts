import { OpenAPIHono } from '@hono/zod-openapi';
import type { z } from 'zod';
import { ODATA_OPERATIONS, odataError } from './odata.ts';
import { OPERATIONS, type Operation } from './operations.ts';
import { problem } from './schemas.ts';
import { type Document, VIEW_OPERATIONS } from './views.ts';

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
  return builder.getOpenAPI31Document({
    openapi: '3.1.0',
    info: { title: 'Bodkin', version: '1', description: 'A stateless HTTP query API over a columnar SIMD engine.' },
    servers: [{ url: '.', description: 'Where this document was served from.' }],
    security: [{ bearer: [] }, { basic: [] }],
  }) as Document;
}
