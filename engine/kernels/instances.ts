import type { Arena } from '../columns/arena.ts';
import type { Kernel } from './compile.ts';
import { KERNELS_KEPT, type KernelHandle } from './library.ts';
import { Recent } from './recent.ts';
import { usePrecompiledRoutines } from './routine.ts';

/** One thread's kernels, bound to an arena. */
export class KernelInstances {
  readonly #imports: WebAssembly.Imports;
  readonly #exports = new Recent<number, WebAssembly.Exports>(KERNELS_KEPT);

  /** `operators` is the module that was compiled ahead of time, if there is one. */
  constructor(arena: Arena, operators?: WebAssembly.Module) {
    this.#imports = { arena: { memory: arena.memory } };
    if (operators) usePrecompiledRoutines(arena, this.#instantiate(operators));
  }

  get({ moduleId, module, name }: KernelHandle): Kernel {
    return this.#exports.get(moduleId, () => this.#instantiate(module))[name] as Kernel;
  }

  #instantiate(module: WebAssembly.Module): WebAssembly.Exports {
    return new WebAssembly.Instance(module, this.#imports).exports;
  }
}
