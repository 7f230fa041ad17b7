import { BodkinError, type ErrorCode, type Param, RowFilter, readParams } from '../engine/index.ts';

const FILE_FAULTS: readonly ErrorCode[] = ['invalid_file', 'invalid_value', 'overflow', 'schema_mismatch'];

export type Action = 'read' | 'write';

/** What a token grants. */
export interface Grant {
  readonly scopes: readonly string[];
  readonly params?: Readonly<Record<string, unknown>>;
  readonly filters?: Readonly<Record<string, string>>;
}

/** Who asks: what they may do, and which rows they see. */
export class Caller {
  /** The holder of the secret, or anyone on a local server without one. */
  static readonly OWNER = new Caller({ scopes: ['admin'] });
  /** For a route that needs no token. */
  static readonly NOBODY = new Caller({ scopes: [] });

  readonly isAdmin: boolean;
  /** Pinned: they take the place of any that the caller gives. A formula reads them with `$` alone. */
  readonly params: ReadonlyMap<string, Param>;
  /** By table. Only `visibleRows` applies them. */
  readonly filters: ReadonlyMap<string, RowFilter>;
  /** The same for callers who get the same answers. It belongs in every cache key, ETag and cursor. */
  readonly key: string;
  /** In milliseconds since 1970. */
  readonly expiresAt: number;
  readonly #scopes: ReadonlySet<string>;

  constructor({ scopes, params = {}, filters = {} }: Grant, expiresAt = Infinity) {
    const pinned = [...readParams(params, '/params')];
    const paramsKey = JSON.stringify(pinned, (_, value) => (typeof value === 'bigint' ? String(value) : value));
    this.isAdmin = scopes.includes('admin');
    this.params = new Map(pinned.map(([name, param]) => [name, { ...param, dollarOnly: true }]));
    this.filters = new Map(
      Object.entries(filters).map(([table, condition]) => [table, new RowFilter(condition, this.params, paramsKey)]),
    );
    this.key = JSON.stringify([scopes, filters]) + paramsKey;
    this.expiresAt = expiresAt;
    this.#scopes = new Set(scopes);
  }

  /** Whether the caller may name this table or view. What lies under a view needs no scope. */
  may(action: Action, name: string): boolean {
    if (action === 'write' && this.filters.has(name)) return false;
    return this.isAdmin || this.#scopes.has(`${action}:*`) || this.#scopes.has(`${action}:${name}`);
  }

  /** Call it before looking the name up, so that a refusal does not tell whether it exists. */
  require(action: Action, name: string): void {
    if (this.may(action, name)) return;
    const isFiltered = action === 'write' && this.filters.has(name);
    const reason = isFiltered ? `filters "${name}", and so may not change it` : `lacks the scope "${action}:${name}"`;
    throw new BodkinError('forbidden', `The token ${reason}.`);
  }

  /** A fault in finding or opening a table, without what it shows of other names or of rows that are filtered out. */
  censor(error: unknown, name: string): unknown {
    if (!(error instanceof BodkinError) || this.isAdmin) return error;
    if (error.code === 'not_found') {
      const [question, nearest] = / Did you mean "(.*)"\?/s.exec(error.message) ?? [];
      if (!question || this.may('read', nearest)) return error;
      return new BodkinError('not_found', error.message.replace(question, ''));
    }
    if (!this.filters.has(name) || !FILE_FAULTS.includes(error.code)) return error;
    return new BodkinError(error.code, `The file of "${name}" cannot be read. An admin is told why.`);
  }

  requireAdmin(): void {
    if (!this.isAdmin) throw new BodkinError('forbidden', 'This needs the scope "admin".');
  }
}
