import { BodkinError } from '../errors.ts';
import type { ByteSource } from '../formats/read.ts';
import { type AllowedSources, locationOf } from './allowed-sources.ts';
import { contentTypeOf, type ExternalFile, type FileState, SourceChangedError } from './external-file.ts';
import { IncomingBody } from './incoming-body.ts';
import type { Session } from './session.ts';

const MAX_REDIRECTS = 5;
const ANSWER_MILLIS = 30_000;
const REDIRECTS = new Set([301, 302, 303, 307, 308]);

/** A file behind a URL. It is read by range where its server allows, and otherwise downloaded. */
export class RemoteFile implements ExternalFile {
  readonly location: string;
  readonly #url: URL;
  readonly #allowed: AllowedSources;

  constructor(url: string, allowed: AllowedSources) {
    this.#url = new URL(url);
    this.#allowed = allowed;
    this.location = locationOf(this.#url);
  }

  async inspect(session: Session): Promise<FileState> {
    const probe = await this.#fetch(session, 'bytes=0-0');
    const contentType = contentTypeOf(this.#url.pathname) ?? probe.headers.get('content-type') ?? undefined;
    const stamp = stampOf(probe);
    if (!stamp) {
      // Nothing but the content tells whether it changed.
      const whole = probe.status === 200 ? probe : await probe.body?.cancel().then(() => this.#fetch(session));
      const { source, digest } = await this.#download(whole ?? probe, session, true);
      return { stamp: digest, contentType, open: async () => source };
    }
    await probe.body?.cancel();
    const fetchUnchanged = async (range?: string): Promise<Response> => {
      const response = await this.#fetch(session, range);
      if (stampOf(response) === stamp) return response;
      await response.body?.cancel();
      throw new SourceChangedError(this.location);
    };
    const size = sizeOf(probe);
    const read = async (offset: number, length: number): Promise<Uint8Array> => {
      if (length === 0) return new Uint8Array(0);
      const response = await fetchUnchanged(`bytes=${offset}-${offset + length - 1}`);
      const bytes = await response.arrayBuffer().catch(() => undefined);
      if (bytes?.byteLength !== length) throw this.#unavailable('did not send the bytes that were asked for');
      return new Uint8Array(bytes);
    };
    const open = async (): Promise<ByteSource> =>
      probe.status === 206 && size
        ? { size, read }
        : (await this.#download(await fetchUnchanged(), session, false)).source;
    return { stamp, contentType, open };
  }

  async #download(
    response: Response,
    session: Session,
    digest: boolean,
  ): Promise<{ source: ByteSource; digest: string }> {
    const body = new IncomingBody(response.body ?? new Blob().stream(), { digest });
    return { source: await session.spool(body), digest: await body.finish() };
  }

  /** Follows redirects itself, so that each one is checked before anything is sent there. */
  async #fetch(session: Session, range?: string): Promise<Response> {
    let url = this.#url;
    for (let hop = 0; hop <= MAX_REDIRECTS; hop++) {
      this.#allowed.check(url);
      const response = await this.#send(url, range, session);
      if (response.ok) return response;
      await response.body?.cancel();
      if (response.status === 416 && range) return this.#fetch(session);
      const target = REDIRECTS.has(response.status) && response.headers.get('location');
      if (!target || !URL.canParse(target, url)) throw this.#unavailable(`answered ${response.status}`);
      url = new URL(target, url);
    }
    throw this.#unavailable(`redirects more than ${MAX_REDIRECTS} times`);
  }

  async #send(url: URL, range: string | undefined, session: Session): Promise<Response> {
    const impatience = new AbortController();
    const timer = setTimeout(() => impatience.abort(), ANSWER_MILLIS);
    const headers = { 'accept-encoding': 'identity', ...(range && { range }) };
    const signal = session.signal ? AbortSignal.any([session.signal, impatience.signal]) : impatience.signal;
    try {
      return await fetch(url, { headers, signal, redirect: 'manual', cache: 'no-store' });
    } catch {
      throw this.#unavailable('cannot be reached');
    } finally {
      clearTimeout(timer);
    }
  }

  #unavailable(fault: string): BodkinError {
    return new BodkinError('source_unavailable', `The source ${this.location} ${fault}.`);
  }
}

function sizeOf({ status, headers }: Response): number | undefined {
  const size = status === 206 ? headers.get('content-range')?.split('/')[1] : headers.get('content-length');
  return Number(size) || undefined;
}

function stampOf(response: Response): string | undefined {
  const { headers } = response;
  const modified = headers.get('last-modified') ?? '';
  // A date has whole seconds, so a file written in this second may change again under the same one.
  const isSettled = Date.parse(headers.get('date') ?? '') > Date.parse(modified);
  const validator = headers.get('etag') ?? (isSettled && modified);
  return validator ? `${validator} ${sizeOf(response)}` : undefined;
}
