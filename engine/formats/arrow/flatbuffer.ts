import { ByteBuffer, Encoding } from 'flatbuffers';
import { damaged } from '../input/faults.ts';
import { decodeUtf8 } from '../input/vector.ts';

/** The library reads zeros past the end of its bytes, which would let damage pass for defaults. */
export class CheckedBuffer extends ByteBuffer {
  override readUint8(offset: number): number {
    return super.readUint8(this.#within(offset, 1));
  }

  override readUint16(offset: number): number {
    return super.readUint16(this.#within(offset, 2));
  }

  override readInt32(offset: number): number {
    return super.readInt32(this.#within(offset, 4));
  }

  override __vector_len(offset: number): number {
    const length = super.__vector_len(offset);
    this.#within(this.__vector(offset), length);
    return length;
  }

  override __string(offset: number): string {
    this.__vector_len(offset);
    return decodeUtf8(super.__string(offset, Encoding.UTF8_BYTES) as Uint8Array);
  }

  #within(offset: number, length: number): number {
    if (offset >= 0 && length >= 0 && offset + length <= this.capacity()) return offset;
    throw damaged('its Arrow metadata points outside itself');
  }
}

/** A part that the format requires. */
export function required<Part>(part: Part | null | undefined, name: string): Part {
  if (part === null || part === undefined) throw damaged(`its Arrow metadata has no valid ${name}`);
  return part;
}

/** A count or size. */
export function natural(declared: bigint | number, name: string): number {
  const count = Number(declared);
  if (!Number.isSafeInteger(count) || count < 0) throw damaged(`its Arrow metadata declares a ${name} of ${declared}`);
  return count;
}
