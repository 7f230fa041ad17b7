import { type GuardedStore, StoreError } from './guarded-store.ts';
import { TableKeys } from './layout.ts';
import {
  type Content,
  decodeManifest,
  encodeJson,
  isLive,
  type Manifest,
  nextManifest,
  openingOf,
} from './manifest.ts';

const decoder = new TextDecoder();

/**
 * One table's versions, and the commit protocol. It reads no clock, and rests on three facts:
 *
 * - Version N + 1 is made by creating its key, which only one writer can do.
 * - A sweep deletes manifests oldest first, and never the newest. So while a manifest still stands, no later one has
 *   been deleted, and a later key that is free was never used.
 * - A writer that stalled may create a key that a sweep has freed. Such a stray is never the newest, and no manifest
 *   names it as its parent, so it is never acknowledged and never read.
 */
export class VersionLog {
  readonly keys: TableKeys;
  readonly #store: GuardedStore;
  readonly #onAdvance: (from: Manifest, to: Manifest) => void;
  #known: Manifest | undefined;
  #askedAt = 0;
  #nextLookUp: Promise<Manifest | undefined> | undefined;
  /** Changes whenever a version that was known has gone, since the store may then hold another history. */
  epoch = crypto.randomUUID();

  constructor(store: GuardedStore, name: string, onAdvance: (from: Manifest, to: Manifest) => void) {
    this.keys = new TableKeys(name);
    this.#store = store;
    this.#onAdvance = onAdvance;
  }

  /** The newest version that this process has seen. */
  get known(): Manifest | undefined {
    return this.#known;
  }

  /** A version at least as new as any that was acknowledged before the call. If nothing changed, it takes two reads. */
  async newest(): Promise<Manifest | undefined> {
    const known = this.#known;
    if (known) {
      const version = await this.#lastAfter(known.version);
      const last = version === known.version ? known : await this.fetch(version);
      if (last && (await this.#stands(known))) return this.#remember(last);
      this.#known = undefined;
      this.epoch = crypto.randomUUID();
    }
    for (let version = await this.#lastListed(); version; version = await this.#lastListed()) {
      const last = await this.fetch(version);
      if (!last) continue;
      if (known) this.#onAdvance(known, last);
      return this.#remember(last);
    }
    return undefined;
  }

  /** As `newest`. Callers who come before `gathered` resolves share one look-up, which starts after they all came. */
  newestTogether(gathered: (() => Promise<void>) | undefined): Promise<Manifest | undefined> {
    this.#nextLookUp ??= gathered?.().then(() => {
      this.#nextLookUp = undefined;
      return this.newest();
    });
    return this.#nextLookUp ?? this.newest();
  }

  /** The newest version that this process knows. The store is asked again if no such call has for `maxAgeMillis`. */
  async recent(maxAgeMillis: number): Promise<Manifest | undefined> {
    if (Date.now() - this.#askedAt < maxAgeMillis) return this.#known;
    this.#askedAt = Date.now();
    return this.newest();
  }

  /** A version up to `newest`, if it is still kept. */
  async at(version: number, newest: Manifest): Promise<Manifest | undefined> {
    if (version > newest.version) return undefined;
    return (await this.history(version, 1, newest))[0];
  }

  /** At most `count` kept versions, from `version` back. */
  async history(version: number, count: number, newest: Manifest): Promise<Manifest[]> {
    const from = Math.min(version, newest.version);
    const length = Math.min(count, from - newest.firstVersion + 1);
    const read = (wanted: number): Promise<Manifest | undefined> | Manifest =>
      wanted >= newest.version ? newest : this.fetch(wanted);
    const manifests = await Promise.all(Array.from({ length }, (_, back) => read(from - back)));
    const kept: Manifest[] = [];
    let expected = from === newest.version ? newest.commit : (await read(from + 1))?.parent;
    for (const manifest of manifests) {
      if (!isLive(manifest) || manifest.commit !== expected) break;
      kept.push(manifest);
      expected = manifest.parent;
    }
    return kept;
  }

  /**
   * The version after `parent`, or undefined if another writer took its number. If it throws, nobody knows: the caller
   * must neither delete the content's segments nor commit them again.
   */
  async commit(parent: Manifest | undefined, content: Content): Promise<Manifest | undefined> {
    const version = (parent?.version ?? 0) + 1;
    const key = this.keys.manifest(version);
    // Each try has its own id, so that a late one cannot bring back a swept manifest as if it had never gone.
    const tries: Manifest[] = [];
    const isCreated = await this.#store.create(key, () => {
      tries.unshift(nextManifest(parent, content));
      return encodeJson(tries[0]);
    });
    const winner = isCreated ? tries[0] : await this.fetch(version);
    if (!winner) throw overtaken();
    if (!(parent && (await this.#stands(parent))) && !(await this.#isInLine(winner))) {
      await this.#store.delete(key);
      throw overtaken();
    }
    this.#remember(winner);
    return tries.some(({ commit }) => commit === winner.commit) ? winner : undefined;
  }

  /** Whatever the version's key holds, which may be a stray. */
  async fetch(version: number): Promise<Manifest | undefined> {
    const key = this.keys.manifest(version);
    const bytes = await this.#store.get(key);
    return bytes && decodeManifest(bytes, key);
  }

  async #stands(manifest: Manifest): Promise<boolean> {
    const opening = openingOf(manifest);
    const bytes = await this.#store.get(this.keys.manifest(manifest.version), [0, opening.length]);
    return decoder.decode(bytes) === opening;
  }

  async #isInLine({ version, commit }: Manifest): Promise<boolean> {
    return (await this.#lastListed()) === version || (await this.fetch(version + 1))?.parent === commit;
  }

  async #lastListed(): Promise<number | undefined> {
    const [first] = await this.#store.list(this.keys.versions, { limit: 1 });
    return first && this.keys.versionAt(first.key);
  }

  /** The last of the unbroken run of versions that follows `version`, found in strides that double and then halve. */
  async #lastAfter(version: number): Promise<number> {
    const exists = (wanted: number): Promise<unknown> => this.#store.get(this.keys.manifest(wanted), [0, 1]);
    let last = version;
    let stride = 1;
    for (; await exists(last + stride); stride *= 2) last += stride;
    for (stride /= 2; stride >= 1; stride /= 2) if (await exists(last + stride)) last += stride;
    return last;
  }

  #remember(manifest: Manifest): Manifest {
    const known = this.#known;
    if (known && known.version >= manifest.version) return known;
    this.#known = manifest;
    if (known) this.#onAdvance(known, manifest);
    return manifest;
  }
}

function overtaken(): StoreError {
  return new StoreError(new Error('A sweep overtook the commit, so its outcome is unknown.'));
}
