import type { Arena } from '../columns/arena.ts';
import type { Kernel } from './compile.ts';
import { KERNELS_KEPT, type KernelHandle } from './library.ts';
import { Recent } from './recent.ts';

/** One thread's kernels, bound to an arena. */
export class KernelInstances {
  readonly #imports: WebAssembly.Imports;
  readonly #exports = new Recent<number, WebAssembly.Exports>(KERNELS_KEPT);

  constructor(arena: Arena) {
    this.#imports = { arena: { memory: arena.memory } };
  }

  get({ moduleId, module, name }: KernelHandle): Kernel {
    return this.#exports.get(moduleId, () => new WebAssembly.Instance(module, this.#imports).exports)[name] as Kernel;
  }
}
