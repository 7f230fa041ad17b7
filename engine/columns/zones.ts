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
    zones.set(surveyBlock(stored.subarray(start, start + BLOCK_ROWS), validity?.subarray(start)), zone);
    low = Math.min(low, zones[zone]);
    high = Math.max(high, zones[zone + 1]);
    missing += zones[zone + 2];
  }
  return { zones: zones.byteOffset, low, high, missing };
}

function surveyBlock(stored: Float64Array, validity: Uint8Array | undefined): [number, number, number] {
  let low = Infinity;
  let high = -Infinity;
  let present = 0;
  for (let row = 0; row < stored.length; row++) {
    if (validity !== undefined && validity[row] === 0) continue;
    const number = stored[row];
    // Nearly every number lies between those before it. A NaN fails every test.
    if (number >= low && number <= high) {
      present++;
    } else if (!Number.isNaN(number)) {
      present++;
      low = Math.min(low, number);
      high = Math.max(high, number);
    }
  }
  return [low, high, stored.length - present];
}
