import { describe, expect, test } from 'vitest';
import { BLOCK_ROWS } from '../../engine/columns/column.ts';
import { collectPlan } from '../../engine/execution/execute.ts';
import { createRegistry } from '../../engine/functions/builtins.ts';
import { compileOperatorKernels } from '../../engine/kernels/library.ts';
import { Execution } from '../../engine/scheduling/execution.ts';
import { Runtime } from '../../engine/scheduling/runtime.ts';
import { prepareQuery, query, testRuntime } from '../support/query.ts';
import { series } from '../support/series.ts';
import { tableOf } from './tables.ts';

const ROWS = 5 * BLOCK_ROWS + 7;
const values = {
  at: series(ROWS, BigInt),
  price: series(ROWS, (n) => ((n * 7919) % 100_000) / 100),
  shop: series(ROWS, (n) => (n % 11 === 0 ? null : `shop ${n % 5}`)),
};
const salesIn = (runtime) => ({ sales: tableOf(runtime, { at: 'int64', price: 'float64', shop: 'string' }, values) });

function totals(params) {
  const steps = [
    { op: 'filter', where: 'price >= least && shop != closed' },
    { op: 'agg', by: ['shop'], columns: { n: 'count()', top: 'max(price * rate)', late: 'sum(at + shift)' } },
  ];
  return { from: 'sales', steps, params };
}

describe('kernels', () => {
  test('one compiled shape serves any params', () => {
    const runtime = testRuntime();
    const options = { runtime, tables: salesIn(runtime) };
    query(totals({ least: 1, closed: 'shop 0', rate: 0.5, shift: 1 }), options);
    const { compiled } = runtime.library;
    expect(compiled).toBeGreaterThan(0);
    for (const [least, closed, rate, shift] of [
      [-5, 'none', 1.25, 0],
      [999.985, 'shop 4', 1e-9, -70_000],
      [12.5, '', -3.5, 1e9],
    ]) {
      const { rows } = query(totals({ least, closed, rate, shift }), options);
      const kept = values.shop.filter((shop, n) => shop !== null && shop !== closed && values.price[n] >= least);
      expect(rows.reduce((sum, [, n]) => sum + n, 0)).toBe(kept.length);
    }
    expect(runtime.library.compiled).toBe(compiled);
  });

  test('those compiled ahead of time give the same answers, and nothing is compiled later', () => {
    const operatorKernels = new WebAssembly.Module(compileOperatorKernels());
    const runtimes = [
      testRuntime(),
      new Runtime({ memoryBytes: 64 << 20, registry: createRegistry(), operatorKernels }),
    ];
    const plan = totals({ least: 250, closed: 'shop 2', rate: 1.1, shift: 3 });
    const [fused, chained] = runtimes.map((runtime) => query(plan, { runtime, tables: salesIn(runtime) }).rows);
    expect(fused).toHaveLength(4);
    expect(chained).toEqual(fused);
    expect(runtimes[1].library.compiled).toBe(0);
  });

  test.each([
    [[{ op: 'filter', where: `at >= ${2 * BLOCK_ROWS} && at < ${3 * BLOCK_ROWS}` }], BLOCK_ROWS, 5],
    [[{ op: 'filter', where: `at == 3 || at == ${BLOCK_ROWS}` }], 2 * BLOCK_ROWS, 4],
    [[{ op: 'filter', where: "shop == 'elsewhere'" }], 0, 6],
    [[{ op: 'filter', where: 'isNull(price)' }], 0, 6],
    [
      [
        { op: 'filter', where: 'price > 1' },
        { op: 'head', n: 3 },
      ],
      BLOCK_ROWS,
      0,
    ],
  ])('%j reads only the blocks that it must', (steps, rowsScanned, blocksSkipped) => {
    const runtime = testRuntime();
    const execution = new Execution(runtime);
    const { plan } = prepareQuery({ from: 'sales', steps }, { runtime, tables: salesIn(runtime) });
    execution.runSync(collectPlan(plan, execution));
    expect(execution.stats).toMatchObject({ rowsScanned, blocksSkipped });
  });
});
