import { z } from 'zod';
import { json, type Operation } from './operations.ts';

const TAGS = ['OData'];

export const odataError = z
  .object({ error: z.object({ code: z.string(), message: z.string(), target: z.string().optional() }) })
  .meta({ id: 'ODataError' });

const resource = z.object({
  resource: z.string().describe('`$metadata`, an entity set such as `orders`, or one entity such as `orders(7)`.'),
});

function option(description: string): z.ZodOptional<z.ZodString> {
  return z.string().optional().describe(description);
}

const counted = z.looseObject({
  $apply: option('`filter`, `compute`, `groupby` and `aggregate`, with `/` between them.'),
  $compute: option('Further properties, such as `price mul qty as total`.'),
  $filter: option("A condition, such as `region eq 'EU'`."),
});

const collection = counted.extend({
  $orderby: option('Such as `price desc,region`.'),
  $skip: option('How many rows to leave out.'),
  $top: option('The most rows to give, over all pages.'),
  $select: option('The properties to give.'),
  $count: option('`true` adds `@odata.count`.'),
  $skiptoken: option('As it came in `@odata.nextLink`.'),
  $format: option('`json`.'),
});

const page = z.looseObject({
  '@odata.context': z.string().optional(),
  '@odata.count': z.union([z.int(), z.string()]).optional(),
  value: z.array(z.looseObject({})).optional().describe('Absent for one entity, whose properties stand here.'),
  '@odata.nextLink': z.string().optional(),
});

const serviceDocument = z.object({
  '@odata.context': z.string(),
  value: z.array(z.object({ name: z.string(), kind: z.literal('EntitySet'), url: z.string(), title: z.string() })),
});

const TEXT = { schema: { type: 'string' } } as const;

export const ODATA_OPERATIONS = {
  odataService: {
    method: 'get',
    path: '/odata',
    tags: TAGS,
    summary: 'List the entity sets',
    responses: { 200: json('Every table and view that the token may read.', serviceDocument) },
  },
  odataRead: {
    method: 'get',
    path: '/odata/{resource}',
    tags: TAGS,
    summary: 'Read entities, or the metadata',
    request: { params: resource, query: collection },
    responses: {
      200: {
        description: 'A page of entities, one entity, or CSDL.',
        content: { 'application/json': { schema: page }, 'application/xml': TEXT },
      },
    },
  },
  odataCount: {
    method: 'get',
    path: '/odata/{resource}/{segment}',
    tags: TAGS,
    summary: 'Count entities',
    request: { params: resource.extend({ segment: z.literal('$count') }), query: counted },
    responses: { 200: { description: 'The number.', content: { 'text/plain': TEXT } } },
  },
} satisfies Record<string, Operation>;
