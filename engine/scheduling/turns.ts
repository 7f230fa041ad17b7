/** Heavy runs get at least one turn in so many. */
const HEAVY_SHARE = 4;

/** One run's wish for a thread. */
export interface Turn {
  readonly isHeavy: boolean;
  /** Asks the run to end its slice early. */
  hurry(): void;
}

/** Hands out a pool's threads. Light queries go first, and do not wait for the end of a heavy one's slice. */
export class Turns {
  readonly #threads: number;
  readonly #running = new Set<Turn>();
  readonly #light: (() => void)[] = [];
  readonly #heavy: (() => void)[] = [];
  #lightInARow = 0;

  constructor(threads: number) {
    this.#threads = threads;
  }

  async take<Result>(turn: Turn, run: () => Promise<Result>): Promise<Result> {
    if (this.#running.size < this.#threads) this.#running.add(turn);
    else await this.#waitFor(turn);
    try {
      if (this.#light.length > 0) turn.hurry();
      return await run();
    } finally {
      this.#running.delete(turn);
      const isLightNext = this.#light.length > 0 && (this.#heavy.length === 0 || this.#lightInARow < HEAVY_SHARE - 1);
      this.#lightInARow = isLightNext ? this.#lightInARow + 1 : 0;
      (isLightNext ? this.#light : this.#heavy).shift()?.();
    }
  }

  #waitFor(turn: Turn): Promise<void> {
    if (!turn.isHeavy) for (const other of this.#running) other.hurry();
    return new Promise((resume) => {
      (turn.isHeavy ? this.#heavy : this.#light).push(() => {
        this.#running.add(turn);
        resume();
      });
    });
  }
}
