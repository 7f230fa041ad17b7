/** Heavy runs get at least one turn in so many. */
const HEAVY_SHARE = 4;

/** One run's wish for a thread. */
export interface Turn {
  readonly isHeavy: boolean;
  /** Asks the run to end its slice early. */
  hurry(): void;
  /** False once the other runs of its job have left it nothing to do. */
  isWanted(): boolean;
}

/** Waiting turns in order, each with the function that tells it whether it got a thread. */
type Line = Map<Turn, (isGranted: boolean) => void>;

/** Hands out a pool's threads. Light queries go first, and do not wait for the end of a heavy one's slice. */
export class Turns {
  readonly #threads: number;
  readonly #running = new Set<Turn>();
  readonly #light: Line = new Map();
  readonly #heavy: Line = new Map();
  #lightInARow = 0;

  constructor(threads: number) {
    this.#threads = threads;
  }

  get isIdle(): boolean {
    return this.#running.size === 0;
  }

  /** It does not run a turn that ceases to be wanted while it waits. */
  async take(turn: Turn, run: () => Promise<void>): Promise<void> {
    if (this.#running.size < this.#threads) this.#running.add(turn);
    else if (!(await this.#waitFor(turn))) return;
    try {
      if (this.#light.size > 0) turn.hurry();
      await run();
    } finally {
      this.#running.delete(turn);
      this.#passOn();
    }
  }

  #waitFor(turn: Turn): Promise<boolean> {
    if (!turn.isHeavy) for (const other of this.#running) other.hurry();
    return new Promise((resume) => (turn.isHeavy ? this.#heavy : this.#light).set(turn, resume));
  }

  #passOn(): void {
    for (const line of [this.#light, this.#heavy]) {
      for (const turn of line.keys()) if (!turn.isWanted()) release(line, turn, false);
    }
    const isLightNext = this.#light.size > 0 && (this.#heavy.size === 0 || this.#lightInARow < HEAVY_SHARE - 1);
    this.#lightInARow = isLightNext ? this.#lightInARow + 1 : 0;
    const line = isLightNext ? this.#light : this.#heavy;
    const [next] = line.keys();
    if (!next) return;
    this.#running.add(next);
    release(line, next, true);
  }
}

function release(line: Line, turn: Turn, isGranted: boolean): void {
  line.get(turn)?.(isGranted);
  line.delete(turn);
}
