import { createRequire } from 'node:module';
import { Piscina } from 'piscina';
import type { ThreadPool } from '../../engine/index.ts';

/** V8 would let each thread's young objects take 48 MB, though nearly all that a thread works on is in the arena. */
const YOUNG_MEGABYTES = 12;

export interface ThreadOptions {
  /** Starts the threads at once, so that the first query does not wait for them. */
  readonly eager?: boolean;
}

/** A pool of `count` threads over an arena's memory. Idle threads do not keep the process alive. */
export function startThreads(count: number, options: ThreadOptions = {}): (memory: WebAssembly.Memory) => ThreadPool {
  return (memory) => {
    const start = (): Piscina =>
      new Piscina({
        filename: createRequire(import.meta.url).resolve('#thread'),
        minThreads: count,
        maxThreads: count,
        workerData: memory,
        // Flags of the host program, such as --input-type, would stop a thread from loading.
        execArgv: [],
        recordTiming: false,
        resourceLimits: { maxYoungGenerationSizeMb: YOUNG_MEGABYTES },
      });
    let threads = options.eager ? start() : undefined;
    return {
      size: count,
      run(request) {
        threads ??= start();
        return threads.run(request);
      },
      close: async () => threads?.destroy(),
    };
  };
}
