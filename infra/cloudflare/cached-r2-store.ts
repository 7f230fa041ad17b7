import { type ByteRange, isSegmentKey } from '../../engine/index.ts';
import { type R2Bucket, R2Store } from './r2-store.ts';

/** Unlike the default cache, a named one never answers a request from outside. */
const CACHE_NAME = 'bodkin-segments';
/** Also how long the bytes of a deleted table may linger, unreachable. */
const KEEP_SECONDS = 24 * 3600;

export interface CacheOptions {
  readonly caches: { open(name: string): Promise<Pick<Cache, 'match' | 'put'>> };
  readonly onError: (error: unknown) => void;
}

/** Keeps ranges of segments in the data centre's cache, for all its isolates. All else is read from R2 each time. */
export class CachedR2Store extends R2Store {
  readonly #options: CacheOptions;

  constructor(bucket: R2Bucket, options: CacheOptions) {
    super(bucket);
    this.#options = options;
  }

  /** A scan would otherwise leave some 60 MB of buffers to the garbage collector, which an isolate has no room for. */
  readonly release = ({ buffer }: Uint8Array): void => {
    if (buffer.byteLength > 0) (buffer as ArrayBuffer).transfer(0);
  };

  override async get(key: string, range?: ByteRange): Promise<Uint8Array | undefined> {
    if (!range || !isSegmentKey(key)) return super.get(key, range);
    const { caches, onError } = this.#options;
    const address = `https://${CACHE_NAME}.invalid/${key}/${range.join('-')}`;
    const cache = await caches.open(CACHE_NAME);
    const cached = await cache
      .match(address)
      .then((response) => response?.arrayBuffer())
      .catch(onError);
    if (cached && cached.byteLength === range[1]) return new Uint8Array(cached);

    const bytes = await super.get(key, range);
    if (!bytes) return undefined;
    const headers = { 'cache-control': `max-age=${KEEP_SECONDS}` };
    // Waiting keeps a scan from running ahead of the copies that are on their way to the cache.
    await cache.put(address, new Response(bytes as Uint8Array<ArrayBuffer>, { headers })).catch(onError);
    return bytes;
  }
}
