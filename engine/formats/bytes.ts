export function byteLengthOf(parts: readonly Uint8Array[]): number {
  return parts.reduce((sum, part) => sum + part.length, 0);
}

export function joinBytes(parts: readonly Uint8Array[]): Uint8Array {
  const joined = new Uint8Array(byteLengthOf(parts));
  let at = 0;
  for (const part of parts) {
    joined.set(part, at);
    at += part.length;
  }
  return joined;
}

export function viewOf({ buffer, byteOffset, byteLength }: Uint8Array): DataView {
  return new DataView(buffer, byteOffset, byteLength);
}

/** For short runs, where a call of `set` costs more than the copy. */
export function copyBytes(source: DataView, start: number, end: number, target: DataView, at: number): void {
  const shift = at - start;
  if (end - start < 4) {
    for (let from = start; from < end; from++) target.setUint8(from + shift, source.getUint8(from));
    return;
  }
  for (let from = start; from < end - 4; from += 4) target.setInt32(from + shift, source.getInt32(from, true), true);
  target.setInt32(end - 4 + shift, source.getInt32(end - 4, true), true);
}
