import { AwsClient } from 'aws4fetch';
import { XMLParser } from 'fast-xml-parser';
import { BodkinError, type ByteRange, type ListOptions, type Store, type StoredObject } from '../../engine/index.ts';

const ANSWER_MILLIS = 120_000;
const PAGE_KEYS = 1000;

/** The variables that AWS's own tools read. */
export type S3Environment = Readonly<Record<string, string | undefined>>;

interface Listing {
  readonly Contents?: readonly { readonly Key: string; readonly LastModified: string }[];
  readonly CommonPrefixes?: readonly { readonly Prefix: string }[];
  readonly NextContinuationToken?: string;
}

const xml = new XMLParser({
  parseTagValue: false,
  trimValues: false,
  // Some servers write an apostrophe or a quote as a numeric reference, which only this option decodes.
  htmlEntities: true,
  isArray: (tag) => tag === 'Contents' || tag === 'CommonPrefixes',
});

/** A store under `s3://bucket/prefix`, on S3 or on any server that speaks its protocol with conditional writes. */
export class S3Store implements Store {
  readonly #client: AwsClient;
  readonly #bucketUrl: string;
  readonly #prefix: string;

  constructor(location: string, environment: S3Environment) {
    const [, bucket, folder] = /^s3:\/\/([^/]+)\/*(.*?)\/*$/.exec(location) ?? [];
    const { AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey } = environment;
    if (!bucket) throw new BodkinError('invalid_request', `An S3 store is s3://bucket/prefix, not "${location}".`);
    if (!accessKeyId || !secretAccessKey) {
      throw new BodkinError('invalid_request', 'An S3 store needs AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.');
    }
    const region = environment.AWS_REGION || environment.AWS_DEFAULT_REGION || 'us-east-1';
    const endpoint = environment.AWS_ENDPOINT_URL_S3 || environment.AWS_ENDPOINT_URL;
    const sessionToken = environment.AWS_SESSION_TOKEN;
    this.#client = new AwsClient({ accessKeyId, secretAccessKey, sessionToken, region, service: 's3' });
    this.#bucketUrl = bucketUrlOf(bucket, region, endpoint);
    this.#prefix = folder && `${folder}/`;
  }

  async get(key: string, range?: ByteRange): Promise<Uint8Array | undefined> {
    const headers: Record<string, string> = range ? { range: `bytes=${range[0]}-${range[0] + range[1] - 1}` } : {};
    const { status, body } = await this.#send(this.#urlOf(key), { headers }, 404);
    return status === 404 ? undefined : body;
  }

  /** S3 answers 409 while another write to the key is under way. That throws, and the caller asks again. */
  async create(key: string, bytes: Uint8Array): Promise<boolean> {
    const init = { method: 'PUT', headers: { 'if-none-match': '*' }, body: bytes as Uint8Array<ArrayBuffer> };
    return (await this.#send(this.#urlOf(key), init, 412)).status !== 412;
  }

  async list(prefix: string, { limit = Infinity, folders }: ListOptions = {}): Promise<StoredObject[]> {
    const found: StoredObject[] = [];
    let token: string | undefined;
    do {
      const options = {
        'list-type': '2',
        prefix: this.#prefix + prefix,
        'max-keys': String(Math.min(PAGE_KEYS, limit - found.length)),
        ...(folders && { delimiter: '/' }),
        ...(token && { 'continuation-token': token }),
      };
      const query = Object.entries(options).map(([name, value]) => `${name}=${encodeURIComponent(value)}`);
      const { body } = await this.#send(`${this.#bucketUrl}?${query.join('&')}`, {});
      const listing: Listing = xml.parse(new TextDecoder().decode(body)).ListBucketResult;
      const page = folders
        ? listing.CommonPrefixes?.map(({ Prefix }) => ({ key: Prefix, modified: 0 }))
        : listing.Contents?.map(({ Key, LastModified }) => ({ key: Key, modified: Date.parse(LastModified) }));
      for (const { key, modified } of page ?? []) found.push({ key: key.slice(this.#prefix.length), modified });
      token = listing.NextContinuationToken;
    } while (token && found.length < limit);
    return found;
  }

  async delete(key: string): Promise<void> {
    await this.#send(this.#urlOf(key), { method: 'DELETE' }, 404);
  }

  #urlOf(key: string): string {
    return `${this.#bucketUrl}/${(this.#prefix + key).split('/').map(encodeURIComponent).join('/')}`;
  }

  /** Signs the address and headers only, so that a body is not copied into a Request on the way. */
  async #send(url: string, init: RequestInit, expected?: number): Promise<{ status: number; body: Uint8Array }> {
    const { headers } = await this.#client.sign(url, { method: init.method ?? 'GET', headers: init.headers });
    const response = await fetch(url, {
      ...init,
      headers,
      redirect: 'manual',
      signal: AbortSignal.timeout(ANSWER_MILLIS),
    });
    const body = new Uint8Array(await response.arrayBuffer());
    if (response.ok || response.status === expected) return { status: response.status, body };
    const reason = /<Code>(\w+)<\/Code>/.exec(new TextDecoder().decode(body))?.[1] ?? response.statusText;
    throw new Error(`S3 answered ${response.status} ${reason} to ${init.method ?? 'GET'} ${url}`);
  }
}

/** A bucket with a dot in its name does not match the certificate of its own host. */
function bucketUrlOf(bucket: string, region: string, endpoint: string | undefined): string {
  if (endpoint) return `${endpoint.replace(/\/+$/, '')}/${bucket}`;
  const host = `s3.${region}.amazonaws.com`;
  return bucket.includes('.') ? `https://${host}/${bucket}` : `https://${bucket}.${host}`;
}
