import type { FileHandle } from 'node:fs/promises';

/** Fills the parts in turn, and gives the count of bytes. It falls short only where the file ends. */
export async function readParts(file: FileHandle, offset: number, parts: readonly Uint8Array[]): Promise<number> {
  let filled = 0;
  for (let rest = partsAfter(parts, 0); rest.length > 0; rest = partsAfter(parts, filled)) {
    const { bytesRead } = await file.readv(rest, offset + filled);
    if (bytesRead === 0) break;
    filled += bytesRead;
  }
  return filled;
}

export async function readRange(file: FileHandle, offset: number, length: number): Promise<Uint8Array> {
  const bytes = new Uint8Array(length);
  return bytes.subarray(0, await readParts(file, offset, [bytes]));
}

/** A full disk cuts a write short, and only the next gives the error. */
export async function writeParts(file: FileHandle, offset: number, parts: readonly Uint8Array[]): Promise<void> {
  for (let done = 0, rest = partsAfter(parts, 0); rest.length > 0; rest = partsAfter(parts, done)) {
    done += (await file.writev(rest, offset + done)).bytesWritten;
  }
}

/** What is left of the parts after so many bytes. */
export function partsAfter(parts: readonly Uint8Array[], bytes: number): Uint8Array[] {
  let skipped = 0;
  return parts.flatMap((part) => {
    const rest = part.subarray(Math.max(0, bytes - skipped));
    skipped += part.length;
    return rest.length > 0 ? [rest] : [];
  });
}
