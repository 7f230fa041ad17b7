import type { Kept, SegmentCache } from '../columns/segment-cache.ts';
import type { ByteSource, ReadOptions } from '../formats/read.ts';
import type { Allowance, Origin } from '../scheduling/admission.ts';
import { Execution } from '../scheduling/execution.ts';
import type { Runtime } from '../scheduling/runtime.ts';
import { fileTooLarge } from './incoming-body.ts';
import { type SpoolFile, spool } from './spool.ts';

export interface SessionSettings extends Pick<ReadOptions, 'gunzip' | 'releaseChunk'> {
  readonly runtime: Runtime;
  readonly kept: SegmentCache<Kept>;
  readonly segmentBytes: number;
  readonly maxUploadBytes: number;
  readonly openSpoolFile: () => SpoolFile;
  readonly waitUntil?: (work: Promise<unknown>) => void;
}

/** What one request holds: an execution's memory, and any spooled bodies. It must be closed. */
export class Session {
  readonly execution: Execution;
  readonly #origin: Origin;
  readonly #settings: SessionSettings;
  readonly #files: SpoolFile[] = [];
  readonly #lastActions: (() => void)[] = [];
  #onClosed: (() => void) | undefined;

  constructor(settings: SessionSettings, origin: Origin = {}, allowance?: Allowance) {
    this.execution = new Execution(settings.runtime, origin, allowance);
    this.execution.kept = settings.kept;
    this.#origin = origin;
    this.#settings = settings;
    // Work that the platform dropped when its caller left would never give its memory back.
    settings.waitUntil?.(
      new Promise<void>((resolve) => {
        this.#onClosed = resolve;
      }),
    );
  }

  get signal(): AbortSignal | undefined {
    return this.#origin.signal;
  }

  readonly spool = (stream: AsyncIterable<Uint8Array>): Promise<ByteSource> => {
    const openFile = (): SpoolFile => {
      const file = this.#settings.openSpoolFile();
      this.#files.push(file);
      return file;
    };
    return spool(stream, openFile, this.#settings.maxUploadBytes, this.#settings.releaseChunk);
  };

  readOptions(given: Pick<ReadOptions, 'contentType' | 'fields' | 'text'>): ReadOptions {
    const { segmentBytes, gunzip, releaseChunk, maxUploadBytes } = this.#settings;
    const onExpanded = (bytes: number): void => {
      if (bytes > maxUploadBytes) throw fileTooLarge(maxUploadBytes);
    };
    return { ...given, segmentBytes, gunzip, releaseChunk, onExpanded, spool: this.spool };
  }

  onClose(action: () => void): void {
    this.#lastActions.push(action);
  }

  /** Never fails: a sweep removes what could not be discarded. */
  async close(): Promise<void> {
    this.execution.close();
    for (const action of this.#lastActions) action();
    this.execution.allowance?.close();
    if (this.#files.length > 0) await Promise.allSettled(this.#files.splice(0).map((file) => file.discard()));
    this.#onClosed?.();
  }
}
