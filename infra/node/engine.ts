import { availableParallelism } from 'node:os';
import bytes from 'bytes';
import { BodkinError, createRegistry, type RegisteredFunction, Runtime, TableEngine } from '../../engine/index.ts';
import { defaultMemoryBytes } from './memory.ts';
import { startThreads } from './thread-pool.ts';

export interface EngineOptions {
  /** Functions for formulas to call, by name. */
  readonly functions?: Readonly<Record<string, RegisteredFunction>>;
  /** The threads for `Async` calls, one a core by default. They start at the first call that needs them. */
  readonly threads?: number;
  /**
   * The most that tables and running calls may hold, in bytes or as `'512MB'`. Half the RAM by default, up to 4 GiB.
   */
  readonly memory?: number | string;
}

/**
 * Bodkin in this process.
 *
 * @example
 * const engine = new Engine();
 * const orders = engine.table({ region: ['EU', 'US'], price: [120, 80] });
 * orders.filter("region == 'EU'").sum('price'); // 120
 * await engine.close();
 */
export class Engine extends TableEngine {
  constructor({ functions, threads = availableParallelism(), memory = defaultMemoryBytes() }: EngineOptions = {}) {
    const memoryBytes = bytes.parse(memory) ?? 0;
    if (!(memoryBytes > 0))
      throw new BodkinError('invalid_request', "memory must be bytes, or a size such as '512MB'.");
    if (!Number.isInteger(threads) || threads < 0) {
      throw new BodkinError(
        'invalid_request',
        'threads must be a whole number; 0 keeps all work on the calling thread.',
      );
    }
    const registry = createRegistry(functions);
    super(new Runtime({ memoryBytes, registry, startThreads: threads > 0 ? startThreads(threads) : undefined }));
  }
}
