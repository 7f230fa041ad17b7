import type { Address } from './arena.ts';
import { BLOCK_ROWS, blockCount, ZONE_LENGTH } from './column.ts';
import type { Scope } from './scope.ts';

export interface Survey {
  readonly zones: Address;
  /** Of the numbers present. With none, `low` is above `high`. */
  readonly low: number;
  readonly high: number;
  /** Nulls and NaNs. */
  readonly missing: number;
}

/** Writes the zone of each block. */
export function surveyZones(scope: Scope, stored: Float64Array, validity: Uint8Array | undefined): Survey {
  const zones = scope.array(Float64Array, blockCount(stored.length) * ZONE_LENGTH);
  let [low, high, missing] = [Infinity, -Infinity, 0];
  for (let start = 0, zone = 0; start < stored.length; start += BLOCK_ROWS, zone += ZONE_LENGTH) {
    surveyBlock(stored, validity, start, Math.min(stored.length, start + BLOCK_ROWS), zones, zone);
    low = Math.min(low, zones[zone]);
    high = Math.max(high, zones[zone + 1]);
    missing += zones[zone + 2];
  }
  return { zones: zones.byteOffset, low, high, missing };
}

function surveyBlock(
  stored: Float64Array,
  validity: Uint8Array | undefined,
  from: number,
  to: number,
  zones: Float64Array,
  zone: number,
): void {
  let low = Infinity;
  let high = -Infinity;
  let missing = 0;
  for (let row = from; row < to; row++) {
    const number = stored[row];
    if ((validity !== undefined && validity[row] === 0) || Number.isNaN(number)) {
      missing++;
      continue;
    }
    if (number < low) low = number;
    if (number > high) high = number;
  }
  zones[zone] = low;
  zones[zone + 1] = high;
  zones[zone + 2] = missing;
}
