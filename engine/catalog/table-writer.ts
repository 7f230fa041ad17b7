import { ArenaFullError } from '../columns/arena.ts';
import { residentSegment, rowCountOf } from '../columns/table-source.ts';
import { BodkinError } from '../errors.ts';
import { type ReadOptions, readTable } from '../formats/read.ts';
import type { Field } from '../types/data-type.ts';
import { isOnCluster } from './cluster-tables.ts';
import { conform } from './conform.ts';
import { digestOf } from './digest.ts';
import { type Change, Draft } from './draft.ts';
import { fileTooLarge, IncomingBody } from './incoming-body.ts';
import { checkKind, isLive, type Kind, type Manifest, type Registration, type StoredSegment } from './manifest.ts';
import { runsToMerge, sizeOf, tailToMerge } from './merge-policy.ts';
import { checkExpectation, type Expectation } from './precondition.ts';
import { fileReceipt, findReceipt, type Receipt } from './receipts.ts';
import type { SegmentImage } from './segment-image.ts';
import type { Session } from './session.ts';
import type { StoredTable } from './stored-table.ts';
import type { UploadGate } from './upload-gate.ts';

export interface Upload extends Pick<ReadOptions, 'contentType' | 'text'> {
  readonly body: AsyncIterable<Uint8Array>;
}

export interface Written extends Pick<Manifest, 'version' | 'rowCount' | 'fields' | 'source'> {
  /** An append with this idempotency key had been made already, and this is how it was answered. */
  readonly replayed?: boolean;
}

export interface WriteContext {
  readonly table: StoredTable;
  readonly session: Session;
  readonly expected: Expectation | undefined;
  readonly maxUploadBytes: number;
  readonly gate: UploadGate;
  /** Runs a commit after those that this process began on the table before. It only spares lost races. */
  inTurn<Result>(action: () => Promise<Result>): Promise<Result>;
  missing(kind?: Kind): Promise<BodkinError>;
}

/** One write to one table. Each either commits a whole version or leaves the table as it was. */
export class TableWriter {
  readonly #context: WriteContext;
  readonly #table: StoredTable;
  readonly #draft: Draft;
  /** Merging may widen lanes, so it stops well short of a full segment. */
  readonly #mergeBytes: number;
  #isOver = false;

  constructor(context: WriteContext) {
    this.#context = context;
    this.#table = context.table;
    this.#draft = new Draft(context.table, context.session.execution);
    this.#mergeBytes = context.table.storage.segmentBytes / 2;
  }

  async replace({ body, ...format }: Upload): Promise<Written> {
    const { session } = this.#context;
    this.#check(await this.#table.log.newest());
    const incoming = this.#receive(body, false);
    const options = { ...session.readOptions(format), onSegment: this.#draft.storeEarly };
    const reader = await readTable(incoming, options, session.execution);
    const segments: StoredSegment[] = [];
    for await (const segment of reader.segments)
      segments.push(await this.#draft.write(await this.#draft.prepare(segment)));
    await incoming.finish();
    return this.#commit(async (newest) => {
      this.#check(newest);
      const operation = isLive(newest) ? 'replace' : 'create';
      return { operation, fields: reader.fields, rowCount: sizeOf(segments).rows, segments };
    });
  }

  async append({ body, ...format }: Upload, idempotencyKey?: string): Promise<Written> {
    const { session } = this.#context;
    const { fields } = await this.#appendable(await this.#table.log.newest());
    const incoming = this.#receive(body, idempotencyKey !== undefined);
    const reader = await readTable(incoming, session.readOptions({ ...format, fields }), session.execution);
    const stored: StoredSegment[] = [];
    // The last segment waits, since it may be stored together with the table's tail.
    let last: SegmentImage | undefined;
    for await (const segment of conform(reader, fields, session.execution)) {
      if (last) stored.push(await this.#draft.write(last));
      last = await this.#draft.prepare(segment);
    }
    const digest = await incoming.finish();
    const request = idempotencyKey === undefined ? undefined : { key: await digestOf(idempotencyKey), body: digest };

    let receipt: Receipt | undefined;
    const written = await this.#commit(async (found, attempt) => {
      const newest = await this.#appendable(found, fields);
      receipt = request && (await findReceipt(this.#table, newest, request));
      if (receipt) return undefined;
      this.#check(newest);
      const segments = await this.#extend([...newest.segments, ...stored], last, fields, attempt === 1);
      await fileReceipt(this.#table, newest);
      return { operation: 'append', fields, rowCount: sizeOf(segments).rows, segments, request };
    });
    return receipt ? { version: receipt.version, rowCount: receipt.rowCount, fields, replayed: true } : written;
  }

  async register(source: Registration): Promise<Written> {
    const { session } = this.#context;
    const table = isOnCluster(source)
      ? await this.#table.storage.clusterTables.open(source, session, { registers: true })
      : (await this.#table.external(source).open(session)).table;
    return this.#commit(async (newest) => {
      this.#check(newest);
      return { operation: 'register', fields: table.fields, rowCount: rowCountOf(table), segments: [], source };
    });
  }

  saveView(view: string, fields: readonly Field[]): Promise<Manifest> {
    return this.#commit(async (newest) => {
      this.#check(newest, 'view');
      return { operation: 'view', fields, rowCount: 0, segments: [], view };
    });
  }

  drop(kind: Kind = 'table'): Promise<Written> {
    return this.#commit(async (newest) => {
      if (!isLive(newest)) throw await this.#context.missing(kind);
      this.#check(newest, kind);
      return { operation: 'drop', fields: [], rowCount: 0, segments: [] };
    });
  }

  /** Merges small neighbours anywhere in the table. It commits nothing if there are none. */
  async compact(): Promise<Manifest> {
    const before = await this.#table.log.newest();
    if (!isLive(before)) throw await this.#context.missing();
    const merges: { run: StoredSegment[]; merged: StoredSegment }[] = [];
    for (const run of runsToMerge(before.segments, this.#mergeBytes)) {
      const sources = run.flatMap((segment) => this.#table.slices(segment));
      merges.push({ run, merged: await this.#draft.merge(sources, before.fields) });
    }
    return this.#commit(async (newest) => {
      if (!isLive(newest)) throw await this.#context.missing();
      const segments = [...newest.segments];
      for (const { run, merged } of merges) {
        const start = segments.findIndex(({ id }) => id === run[0].id);
        const isIntact = run.every(({ id }, at) => segments[start + at]?.id === id);
        if (isIntact) segments.splice(start, run.length, merged);
      }
      if (segments.length === newest.segments.length) return undefined;
      await fileReceipt(this.#table, newest);
      return { operation: 'compact', fields: newest.fields, rowCount: newest.rowCount, segments };
    });
  }

  /** Makes one of the writes above, and cleans up after it. */
  async run<Result>(write: (writer: TableWriter) => Promise<Result>): Promise<Result> {
    try {
      return await write(this);
    } catch (error) {
      throw error instanceof ArenaFullError ? this.#context.gate.refusal(this) : error;
    } finally {
      this.#isOver = true;
      this.#context.gate.leave(this);
      await this.#draft.end();
    }
  }

  #receive(body: AsyncIterable<Uint8Array>, digest: boolean): IncomingBody {
    const { gate, maxUploadBytes, session } = this.#context;
    let hasEntered = false;
    const onProgress = (bytes: number): Promise<void> | undefined => {
      if (bytes > maxUploadBytes) throw fileTooLarge(maxUploadBytes);
      if (hasEntered || bytes <= gate.shortBytes) return undefined;
      hasEntered = true;
      return gate.enter(this, () => !this.#isOver && !session.signal?.aborted);
    };
    return new IncomingBody(body, { digest, onProgress });
  }

  async #commit(change: Change): Promise<Manifest> {
    await this.#draft.stored();
    const manifest = await this.#context.inTurn(() => this.#draft.commit(change));
    if (!manifest) throw await this.#context.missing();
    return manifest;
  }

  #check(newest: Manifest | undefined, kind: Kind = 'table'): void {
    checkKind(this.#table.name, newest, kind, 'conflict');
    checkExpectation(this.#table.name, newest, this.#context.expected);
  }

  async #appendable(newest: Manifest | undefined, fields?: readonly Field[]): Promise<Manifest> {
    if (!isLive(newest)) {
      throw new BodkinError('not_found', `${(await this.#context.missing()).message} A table's first rows take a PUT.`);
    }
    const { name } = this.#table;
    checkKind(name, newest, 'table', 'conflict');
    if (newest.source) {
      const kind = isOnCluster(newest.source) ? 'Trino table' : 'file';
      throw new BodkinError(
        'conflict',
        `The table "${name}" is a registered ${kind}, so rows cannot be appended to it.`,
      );
    }
    if (fields && fields !== newest.fields && JSON.stringify(fields) !== JSON.stringify(newest.fields)) {
      throw new BodkinError('schema_mismatch', `The table "${name}" was replaced by one with other columns meanwhile.`);
    }
    return newest;
  }

  /** After a lost race nothing is merged, so that a writer with more to do does not keep losing. */
  async #extend(
    segments: readonly StoredSegment[],
    added: SegmentImage | undefined,
    fields: readonly Field[],
    mayMerge: boolean,
  ): Promise<readonly StoredSegment[]> {
    if (!added) return segments;
    const kept = segments.length - (mayMerge ? tailToMerge(segments, added.segment, this.#mergeBytes) : 0);
    if (kept < segments.length) {
      const tail = segments.slice(kept).flatMap((segment) => this.#table.slices(segment));
      try {
        const merged = await this.#draft.merge([...tail, residentSegment(added.resident)], fields);
        return [...segments.slice(0, kept), merged];
      } catch (error) {
        // A rival may have merged the tail, and a sweep deleted it. The commit then loses, and is made again.
        const isSwept = error instanceof BodkinError && error.code === 'not_found';
        if (!isSwept && !(error instanceof ArenaFullError)) throw error;
      }
    }
    return [...segments, await this.#draft.write(added)];
  }
}
