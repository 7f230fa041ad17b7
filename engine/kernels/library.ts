import { compileKernels } from './compile.ts';
import { Recent } from './recent.ts';
import { routineFunctions } from './routine.ts';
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

/** A module with every routine, and kernels for single operations and `fused`, for platforms that cannot compile. */
export function compileOperatorKernels(fused: readonly Shape[] = []): Uint8Array<ArrayBuffer> {
  const shapes = new Map([...operatorShapes(), ...fused].map((shape) => [shape.key, shape]));
  return compileKernels(shapes, routineFunctions());
}

/** Compiles each shape once, or finds it in a module that was compiled ahead of time. */
export class KernelLibrary {
  readonly #operators: WebAssembly.Module | undefined;
  readonly #handles = new Recent<string, KernelHandle>(KERNELS_KEPT);
  readonly #exported: ReadonlySet<string> | undefined;
  #compiled = 0;
  #recorded: Shape[] | undefined;

  constructor(operators?: WebAssembly.Module) {
    this.#operators = operators;
    this.#exported = operators && new Set(WebAssembly.Module.exports(operators).map(({ name }) => name));
  }

  get canCompile(): boolean {
    return this.#operators === undefined;
  }

  /** Whether `find` can give the shape. It always can for a single operation. */
  has(shape: Shape): boolean {
    return this.#exported?.has(shape.key) ?? true;
  }

  /** A list that gains each shape that is compiled from now on. */
  record(): readonly Shape[] {
    this.#recorded ??= [];
    return this.#recorded;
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
      this.#recorded?.push(shape);
      return { moduleId: ++this.#compiled, module, name };
    });
  }
}
