import { Engine, type Plan, type Table } from 'bodkin';
import type { Entrant, Row } from '../benchmark.ts';
import { DIGEST_HEAD_ROWS, type DigestOptions, totalsOf } from './digest.ts';

/** Bodkin's library in this process, for results that are too large to send. */
export class Library {
  readonly tables: Record<string, Table> = {};
  readonly #engine: Engine;

  constructor(threads: number) {
    this.#engine = new Engine({ threads });
  }

  addTable(name: string, arrow: Uint8Array): void {
    this.tables[name] = this.#engine.fromArrow(arrow);
  }

  /** Times a call that makes a new table. Only `columns` are compared, if they are given. */
  collect(make: () => Promise<Table>, options: DigestOptions & { columns?: string[] } = {}): Entrant {
    const run: Entrant['run'] = async () => {
      const table = await make();
      return { answer: () => digestOf(table, options), release: async () => table.dispose() };
    };
    return { engine: 'Bodkin', run };
  }

  run(plan: Plan, options?: DigestOptions): Entrant {
    return this.collect(() => this.#engine.runAsync(plan, this.tables), options);
  }

  close(): Promise<void> {
    return this.#engine.close();
  }
}

async function digestOf(result: Table, options: DigestOptions & { columns?: string[] }): Promise<Row[]> {
  const table = result.view(...(options.columns ?? result.columnNames));
  const columns = table.columns.map(({ name, type }) => ({ name, numeric: /^(u?int|float|decimal)/.test(type) }));
  const totals = totalsOf(columns).map(({ label, aggregate, column }) => [
    label,
    `${aggregate}(${aggregate === 'sum' ? '(double)' : ''}[${column}])`,
  ]);
  const head = options.unordered ? [] : await table.toRowsAsync(DIGEST_HEAD_ROWS);
  const digest = [await table.aggAsync(Object.fromEntries(totals)), ...head];
  table.dispose();
  return digest;
}
