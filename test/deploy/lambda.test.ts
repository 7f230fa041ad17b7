import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { S3Store } from '../../infra/s3/s3-store.ts';
import { Client, generated, SECRET } from '../service/support/client.ts';
import { replica } from '../service/support/replica.ts';

/** The address of an S3 server for tests. `.ci/run` starts one. */
const S3 = process.env.BODKIN_TEST_S3;

describe.skipIf(!S3)('the Lambda handler', () => {
  const bucket = `test-${crypto.randomUUID()}`;
  const variables = {
    AWS_ENDPOINT_URL: S3,
    AWS_ENDPOINT_URL_S3: S3,
    AWS_ACCESS_KEY_ID: 'test',
    AWS_SECRET_ACCESS_KEY: 'test',
    AWS_SESSION_TOKEN: '',
    AWS_LAMBDA_FUNCTION_MEMORY_SIZE: '512',
    BODKIN_STORE: `s3://${bucket}/bodkin`,
    BODKIN_SECRET: SECRET,
    BODKIN_LOG: 'errors',
    BODKIN_THREADS: '1',
  };
  let lambda: Client;
  let other: Client;

  beforeAll(async () => {
    await fetch(`${S3}/${bucket}`, { method: 'PUT' });
    for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
    const { handler } = await import('../../infra/lambda/handler.ts');
    // The event and the result of a function URL.
    const request = async (path: string, { method = 'GET', headers, body }: RequestInit) => {
      const [rawPath, rawQueryString = ''] = path.split('?');
      const result = await handler({
        version: '2.0',
        rawPath,
        rawQueryString,
        headers,
        body: Buffer.from(await new Response(body).arrayBuffer()).toString('base64'),
        isBase64Encoded: true,
        requestContext: { domainName: 'bodkin.example', http: { method } },
      } as never);
      const bytes = result.body ? Buffer.from(result.body, result.isBase64Encoded ? 'base64' : 'utf8') : null;
      return new Response(bytes, { status: result.statusCode, headers: result.headers });
    };
    lambda = new Client({ request });
    other = replica(new S3Store(variables.BODKIN_STORE, variables));
    await other.put('sales', 'region,amount\nEU,1.5\nUS,2\nEU,3\n');
  }, 60_000);
  afterAll(() => vi.unstubAllEnvs());

  test('answers from what another replica wrote to S3, to callers with a token', async () => {
    const totals = await lambda.rows('sales', { op: 'agg', by: ['region'], columns: { total: 'sum(amount)' } });
    expect(totals).toEqual([
      { region: 'EU', total: 4.5 },
      { region: 'US', total: 2 },
    ]);
    expect((await lambda.get('/v1/tables', { authorization: '' })).status).toBe(401);
  });

  test('takes and gives binary files', async () => {
    const parquet = await lambda.export(generated(300, 'n = i * 7'), 'parquet');
    await lambda.call('PUT', '/v1/tables/sevens', parquet);
    expect(await other.column('sevens', 'n')).toEqual(Array.from({ length: 300 }, (_, i) => i * 7));
  });

  test('refuses a live result, and answers an unchanged one with 304', async () => {
    await lambda.call('PUT', '/v1/views/all', JSON.stringify({ plan: { from: 'sales' } }));
    const live = await lambda.get('/v1/views/all/rows', { accept: 'text/event-stream' });
    expect([live.status, live.json.code]).toEqual([422, 'unsupported']);
    const etag = (await lambda.get('/v1/views/all/rows')).headers.get('etag') as string;
    expect((await lambda.get('/v1/views/all/rows', { 'if-none-match': etag })).status).toBe(304);
  });

  test('refuses a result that Lambda could not send, and frees its query', async () => {
    const plan = generated(2_000_000, 'root = sqrt(i)');
    expect((await lambda.query(plan)).json.detail).toMatch(/more than Lambda can send/);
    expect((await lambda.query(plan, '?limit=10')).json.rows).toHaveLength(10);
    await vi.waitFor(async () => expect((await lambda.get('/metrics')).text).toMatch(/^bodkin_queries_open 0$/m));
  });
});
