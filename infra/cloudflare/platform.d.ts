declare module '*.wasm' {
  const module: WebAssembly.Module;
  export default module;
}

declare module 'cloudflare:workers' {
  /** Keeps the current request's work going after its response has ended. */
  export function waitUntil(work: Promise<unknown>): void;
}

declare class FixedLengthStream extends TransformStream<Uint8Array, Uint8Array> {
  constructor(length: number);
}

interface ArrayBuffer {
  /** Moves the bytes to a new buffer of this length, and leaves this one empty. Node 20 does not have it. */
  transfer(length: number): ArrayBuffer;
}

declare module 'libpg-query/wasm/libpg-query.js' {
  export default function start(options: object): Promise<unknown>;
}
