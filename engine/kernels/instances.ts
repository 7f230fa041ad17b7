import type { Arena } from '../columns/arena.ts';
import { compileKernels, type Kernel } from './compile.ts';
import { type Probe, type ProbeKind, probeFunctions, probeName } from './hashing.ts';
import { KERNELS_KEPT, type KernelHandle } from './library.ts';
import { Recent } from './recent.ts';

/** One thread's kernels, bound to an arena. */
export class KernelInstances {
  readonly #imports: WebAssembly.Imports;
  readonly #exports = new Recent<number, WebAssembly.Exports>(KERNELS_KEPT);
  #probes: WebAssembly.Module | undefined;

  /** `operators` is the module that was compiled ahead of time, if there is one. */
  constructor(arena: Arena, operators?: WebAssembly.Module) {
    this.#imports = { arena: { memory: arena.memory } };
    this.#probes = operators;
  }

  probe(kind: ProbeKind, words: number): Probe {
    this.#probes ??= new WebAssembly.Module(compileKernels(new Map(), probeFunctions()));
    return this.#exportsOf(0, this.#probes)[probeName(kind, words)] as Probe;
  }

  get({ moduleId, module, name }: KernelHandle): Kernel {
    return this.#exportsOf(moduleId, module)[name] as Kernel;
  }

  #exportsOf(moduleId: number, module: WebAssembly.Module): WebAssembly.Exports {
    return this.#exports.get(moduleId, () => new WebAssembly.Instance(module, this.#imports).exports);
  }
}
