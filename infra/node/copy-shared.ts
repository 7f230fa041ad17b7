/** `target.set(source)`, where one is shared memory. `fill` is Node's one plain memcpy there, and up to five times as fast. */
export function copyShared(target: Uint8Array, source: Uint8Array): void {
  if (source.length > 0) Buffer.from(target.buffer, target.byteOffset, source.length).fill(source);
}
