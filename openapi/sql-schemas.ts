import { z } from 'zod';
import { resultOptions } from './schemas.ts';

const SELECT = "One SELECT, in PostgreSQL's dialect.";

export const sqlRequest = z
  .strictObject({
    sql: z.string().describe(SELECT),
    params: z
      .union([z.array(z.unknown()), z.record(z.string(), z.unknown())])
      .optional()
      .describe('A list for `$1`, `$2` and so on, or an object for `$name`.'),
  })
  .meta({ id: 'SqlRequest', example: { sql: 'SELECT $1 + 1 AS answer', params: [41] } });

export const sqlOptions = resultOptions.extend({
  q: z.string().describe(SELECT),
  params: z.string().optional().describe("The params as JSON, as in a POST's body."),
});
