import type { Block } from '../block.ts';
import type { Context } from '../context.ts';
import type { Definition, Rows } from './rows.ts';

/** Has a block run once for each value of some columns, which its rows then have too. */
export interface Repeat {
  /** Each set of values for the outer columns that the block reads, under their own names. */
  readonly domain?: Rows;
  /** Or else columns to define from the block's own FROM. A value that no row has gives no rows. */
  readonly keys?: readonly Definition[];
}

/** How the parts of planning reach nested blocks. */
export interface Planner {
  readonly context: Context;
  /** The rows have the block's output columns, and maybe others. */
  plan(block: Block, repeat?: Repeat): Rows;
}
