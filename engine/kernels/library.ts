import { compileKernels } from './compile.ts';
import { Recent } from './recent.ts';
import type { Shape } from './shape.ts';
import { operatorShapes } from './unfused.ts';

/** Compiled code, as it is sent to threads. */
export interface KernelHandle {
  /** Names the module, which loses its identity on the way. */
  readonly moduleId: number;
  readonly module: WebAssembly.Module;
  readonly name: string;
}

/** How many compiled shapes are kept. */
export const KERNELS_KEPT = 1024;

/** A module with a kernel for each single operation, for platforms that cannot compile during a request. */
export function compileOperatorKernels(): Uint8Array<ArrayBuffer> {
  return compileKernels(new Map(operatorShapes().map((shape) => [shape.key, shape])));
}

/** Compiles each shape once, or finds it in a module that was compiled ahead of time. */
export class KernelLibrary {
  readonly #operators: WebAssembly.Module | undefined;
  readonly #handles = new Recent<string, KernelHandle>(KERNELS_KEPT);
  #compiled = 0;

  constructor(operators?: WebAssembly.Module) {
    this.#operators = operators;
  }

  get canFuse(): boolean {
    return this.#operators === undefined;
  }

  /** How many kernels were compiled so far. */
  get compiled(): number {
    return this.#compiled;
  }

  find(shape: Shape): KernelHandle {
    if (this.#operators) return { moduleId: 0, module: this.#operators, name: shape.key };
    return this.#handles.get(shape.key, () => {
      const name = 'kernel';
      const module = new WebAssembly.Module(compileKernels(new Map([[name, shape]])));
      return { moduleId: ++this.#compiled, module, name };
    });
  }
}
