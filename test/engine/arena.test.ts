import { describe, expect, test } from 'vitest';
import { Arena, ArenaFullError } from '../../engine/columns/arena.ts';
import { Scope } from '../../engine/columns/scope.ts';
import { seeded } from '../support/dice.ts';

describe('the arena', () => {
  test('never gives out memory twice, and gets it all back', () => {
    const arena = Arena.create(8 << 20);
    const scope = new Scope(arena);
    const random = seeded(1);
    const live = [];
    for (let turn = 0; turn < 20_000; turn++) {
      if (live.length > 0 && (random() < 0.48 || live.length > 150)) {
        const [{ bytes, mark }] = live.splice(Math.floor(random() * live.length), 1);
        expect(bytes.every((byte) => byte === mark)).toBe(true);
        scope.free(bytes.byteOffset);
      } else {
        const mark = turn % 251;
        live.push({ bytes: scope.array(Uint8Array, Math.floor(2 ** (random() * 13))).fill(mark), mark });
      }
    }
    scope.release();
    expect(arena.usedBytes).toBe(0);
    expect(() => new Scope(arena).allocate(arena.capacityBytes - 4096)).not.toThrow();
  });

  test('keeps what another scope holds', () => {
    const arena = Arena.create(1 << 20);
    const [maker, holder] = [new Scope(arena), new Scope(arena)];
    const kept = maker.child().array(Int32Array, 100).fill(7);
    holder.hold([kept.byteOffset]);
    maker.release();
    new Scope(arena).array(Int32Array, 1000).fill(0);
    expect([...new Set(kept)]).toEqual([7]);
  });

  test('refuses what does not fit, and goes on', () => {
    const scope = new Scope(Arena.create(1 << 20));
    for (const bytes of [1 << 20, 2 ** 33, 2 ** 53]) expect(() => scope.allocate(bytes)).toThrow(ArenaFullError);
    expect(scope.array(Uint8Array, 1 << 19)).toHaveLength(1 << 19);
  });
});
