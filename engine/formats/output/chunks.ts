// V8 collects its whole heap each time that some tens of megabytes of buffers were allocated. That took longer than
// encoding a large result, so a server that knows when a chunk is sent gives its memory back.

const SIZE_STEP_BYTES = 65_536;
const MAX_REUSED_BYTES = 4 * 2 ** 20;
const MAX_SPARES = 8;

const lent = new WeakSet<ArrayBufferLike>();
const spares: ArrayBuffer[] = [];

/** An unshared copy. */
export function chunkOf(bytes: Uint8Array): Uint8Array {
  const { length } = bytes;
  if (length < SIZE_STEP_BYTES || length > MAX_REUSED_BYTES) return bytes.slice();
  const fitting = spares.findIndex((spare) => spare.byteLength >= length);
  const [buffer = new ArrayBuffer(Math.ceil(length / SIZE_STEP_BYTES) * SIZE_STEP_BYTES)] =
    fitting < 0 ? [] : spares.splice(fitting, 1);
  lent.add(buffer);
  const chunk = new Uint8Array(buffer, 0, length);
  chunk.set(bytes);
  return chunk;
}

/** Says that nothing will read a chunk of a result again. It ignores any other bytes. */
export function recycleChunk({ buffer }: Uint8Array): void {
  if (!lent.delete(buffer)) return;
  if (spares.push(buffer as ArrayBuffer) > MAX_SPARES) spares.shift();
}
