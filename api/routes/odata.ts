import { BodkinError } from '../../engine/index.ts';
import { ODATA_OPERATIONS } from '../../openapi/odata.ts';
import { respondWithCount, respondWithEntities } from '../odata/entities.ts';
import { readableSets } from '../odata/entity-sets.ts';
import { serviceRootOf } from '../odata/links.ts';
import { metadataOf } from '../odata/metadata.ts';
import { jsonStyleOf, odataResponse, optionsInUrl } from '../odata/protocol.ts';
import { HttpError } from '../problem.ts';
import type { Call, Router } from '../router.ts';

export function routeOData(router: Router): void {
  const { odataService, odataRead, odataCount } = ODATA_OPERATIONS;
  router.handle(odataService, respondWithService);
  router.handle({ ...odataService, path: '/odata/' }, respondWithService);

  router.handle(odataRead, (call) =>
    call.context.req.param('resource') === '$metadata' ? respondWithMetadata(call) : respondWithEntities(call),
  );

  router.handle(odataCount, (call) => {
    if (call.context.req.param('segment') === '$count') return respondWithCount(call);
    throw new BodkinError('not_found', 'Only /$count may follow an entity set. To read some properties, use $select.');
  });
}

async function respondWithService(call: Call): Promise<Response> {
  const { hasContext, contentType } = jsonStyleOf(call.request, formatAlone(call));
  const value = (await readableSets(call)).map(({ name, title }) => ({ name, kind: 'EntitySet', url: name, title }));
  const context = hasContext ? `${serviceRootOf(call.request, 0)}$metadata` : undefined;
  return odataResponse(JSON.stringify({ '@odata.context': context, value }), contentType);
}

async function respondWithMetadata(call: Call): Promise<Response> {
  if (!/^(application\/)?xml$/i.test(formatAlone(call) ?? 'xml')) {
    throw new HttpError(406, 'unsupported', 'The metadata comes only as XML.');
  }
  return odataResponse(metadataOf(await readableSets(call)), 'application/xml');
}

/** The `$format` of a request that takes no other option. */
function formatAlone({ request }: Call): string | undefined {
  const options = optionsInUrl(new URL(request.url));
  const other = [...options.keys()].find((name) => name !== '$format');
  if (other === undefined) return options.get('$format');
  throw new BodkinError('invalid_request', `The option "${other}" is not supported here.`, { pointer: other });
}
