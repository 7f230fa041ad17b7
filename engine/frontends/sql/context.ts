import type { CommonTableExpr, RangeVar } from 'libpg-query';
import type { Place } from '../../errors.ts';
import { checkLimit, type Limit } from '../../limits.ts';
import type { DataType } from '../../types/data-type.ts';
import type { Inspector, Param, Source } from '../query.ts';
import type { Scope } from './resolve/scope.ts';
import type { Target } from './tables.ts';
import type { SqlText } from './text.ts';

interface Given {
  readonly text: SqlText;
  readonly params: ReadonlyMap<string, Param>;
  readonly targets: ReadonlyMap<RangeVar, Target>;
  readonly sources: readonly Source[];
  readonly inspector: Inspector;
}

/** Gives out names, with a number after one that is taken. */
export class Names {
  readonly #uses = new Map<string, number>();
  readonly #wanted = new Map<string, string>();

  fresh(wanted: string): string {
    let [name, uses] = [wanted, this.#uses.get(wanted) ?? 0];
    while (this.#uses.has(name)) name = `${wanted}_${++uses}`;
    this.#uses.set(name, 1).set(wanted, Math.max(uses, 1));
    this.#wanted.set(name, wanted);
    return name;
  }

  wantedFor(name: string): string {
    return this.#wanted.get(name) ?? name;
  }
}

/** The state of translating one statement. */
export class Context {
  readonly given: Given;
  /** Every column of the statement has a name of its own, so a term means the same wherever it is moved. */
  readonly names = new Names();
  /** For a table's column: its type, the table's rows, and roughly its different values. */
  readonly statistics = new Map<
    string,
    { readonly type: DataType; readonly rows: number; distinct(): number | undefined }
  >();
  /** What each CTE sees of the queries around its WITH. */
  readonly cteScopes = new Map<CommonTableExpr, Scope | undefined>();
  readonly #spent = new Map<Limit, number>();
  #depth = 0;

  constructor(given: Given) {
    this.given = given;
  }

  placeOf(location: number | undefined): Place {
    return this.given.text.placeOf(location);
  }

  /** Counts towards a limit on the whole statement. A CTE counts each time that it is read. */
  spend(limit: Limit, amount: number, place: Place): void {
    const spent = (this.#spent.get(limit) ?? 0) + amount;
    checkLimit(limit, spent, place);
    this.#spent.set(limit, spent);
  }

  /** Runs one level deeper, or `levels` of them. */
  nested<Result>(levels: number, place: Place, run: () => Result): Result {
    this.#depth += levels;
    checkLimit('sqlDepth', this.#depth, place);
    const result = run();
    this.#depth -= levels;
    return result;
  }
}
