import { totalmem } from 'node:os';

/** Half the RAM, or of a container's limit. */
export function defaultMemoryBytes(): number {
  return Math.min(totalmem(), process.constrainedMemory() || Infinity) / 2;
}
