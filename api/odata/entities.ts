import {
  BodkinError,
  entitySetName,
  joinBytes,
  type ODataEnvelope,
  type Session,
  writeResult,
} from '../../engine/index.ts';
import { Answer, type Rows } from '../answer.ts';
import { pinsOf } from '../bind-question.ts';
import { respondInSession } from '../chunked-response.ts';
import { type Page, pageOf } from '../cursor.ts';
import type { Question } from '../question.ts';
import type { Reply } from '../reply.ts';
import { wantsFresh } from '../result.ts';
import type { Call } from '../router.ts';
import { nextLinkOf, serviceRootOf } from './links.ts';
import { type JsonStyle, jsonStyleOf, ODATA_HEADERS, odataResponse, optionsInUrl, pageSizeOf } from './protocol.ts';
import { type ODataQuestion, questionOf } from './question.ts';

/** Answers with a page of an entity set, or with one entity. */
export async function respondWithEntities(call: Call): Promise<Reply> {
  const options = optionsInUrl(new URL(call.request.url));
  const take = (name: string): string | undefined => {
    const text = options.get(name);
    options.delete(name);
    return text;
  };
  const style = jsonStyleOf(call.request, take('$format'));
  const [counting, cursor] = [take('$count'), take('$skiptoken')];
  const question = await questionOf(call, options);
  if (!question.key) return respondWithPage(call, question, style, { isCounted: isTrue(counting), cursor });
  if (counting === undefined && cursor === undefined) return respondWithEntity(call, question, style);
  throw new BodkinError('invalid_request', 'One entity takes neither $count nor $skiptoken.');
}

export async function respondWithCount(call: Call): Promise<Reply> {
  const { key, count } = await questionOf(call, optionsInUrl(new URL(call.request.url)));
  if (key) throw new BodkinError('not_found', 'Only an entity set has a $count.');
  return respondInSession(call, async (session) => {
    return odataResponse(String(await countOf(count, undefined, call, session)), 'text/plain');
  });
}

function isTrue(counting = 'false'): boolean {
  if (/^(true|false)$/i.test(counting)) return counting.toLowerCase() === 'true';
  throw new BodkinError('invalid_request', `It takes true or false, and not "${counting}".`, { pointer: '$count' });
}

async function respondWithPage(
  call: Call,
  question: ODataQuestion,
  style: JsonStyle,
  { isCounted, cursor }: { isCounted: boolean; cursor: string | undefined },
): Promise<Reply> {
  const size = pageSizeOf(call.request);
  const limit = cursor === undefined || size.isPreferred ? size.rows : undefined;
  const page = (await pageOf({ limit, cursor }, question.rows.identity, call)) as Page;
  return respondInSession(call, async (session) => {
    const answer = await Answer.open(question.rows, page, call, session);
    const sameVersions = { ...page, offset: 0, limit: 1, tables: pinsOf(answer.sources) };
    const count = isCounted ? await countOf(question.count, sameVersions, call, session) : undefined;
    const rows = await rowsOf(answer, call);
    const before = {
      ...contextOf(call, question, rows, style),
      '@odata.count': style.numbersAsStrings ? count?.toString() : count,
    };
    const after = { '@odata.nextLink': rows.next && nextLinkOf(call.request, rows.next) };
    const applied = size.isPreferred && { 'preference-applied': `odata.maxpagesize=${size.rows}` };
    const headers = { ...ODATA_HEADERS, 'content-type': style.contentType, ...applied };
    return { chunks: encode(rows, { before, after }, style, session), headers };
  });
}

function respondWithEntity(call: Call, question: ODataQuestion, style: JsonStyle): Promise<Reply> {
  return respondInSession(call, async (session) => {
    const rows = await rowsOf(await Answer.open(question.rows, undefined, call, session), call);
    const members = (await valueText(rows, style, session)).slice('{'.length);
    if (members === '') throw new BodkinError('not_found', `"${question.table}" has no row ${question.key?.value}.`);
    const context = JSON.stringify(contextOf(call, question, rows, style)).slice(0, -'}'.length);
    return odataResponse(`${context}${style.hasContext ? ',' : ''}${members}`, style.contentType);
  });
}

async function countOf(question: Question, page: Page | undefined, call: Call, session: Session): Promise<number> {
  const rows = await rowsOf(await Answer.open(question, page, call, session), call);
  const text = await valueText(rows, { numbersAsStrings: false }, session);
  return text === '' ? 0 : JSON.parse(text).count;
}

/** A view that merges nothing has no result at all. */
async function rowsOf(answer: Answer, { request }: Call): Promise<Rows> {
  return (await answer.rows({ fresh: wantsFresh(request) })) ?? { fields: [], batches: [], changesAt: Infinity };
}

function encode(
  rows: Rows,
  odata: ODataEnvelope,
  { numbersAsStrings }: Pick<JsonStyle, 'numbersAsStrings'>,
  { execution }: Session,
): AsyncGenerator<Uint8Array> {
  return writeResult('json', rows, { numbersAsStrings, odata }, execution);
}

/** The JSON of a result's only row, with exact digits; or nothing if it has none. */
async function valueText(rows: Rows, style: Pick<JsonStyle, 'numbersAsStrings'>, session: Session): Promise<string> {
  const chunks: Uint8Array[] = [];
  for await (const chunk of encode(rows, { before: {}, after: {} }, style, session)) chunks.push(chunk);
  return new TextDecoder().decode(joinBytes(chunks)).slice('{"value":['.length, -']}'.length);
}

function contextOf({ request }: Call, question: ODataQuestion, { fields }: Rows, style: JsonStyle): object {
  if (!style.hasContext) return {};
  const listed = question.isProjected ? `(${fields.map(({ name }) => name).join()})` : '';
  const fragment = `${entitySetName(question.table)}${listed}${question.key ? '/$entity' : ''}`;
  return { '@odata.context': `${serviceRootOf(request, 1)}$metadata#${fragment}` };
}
