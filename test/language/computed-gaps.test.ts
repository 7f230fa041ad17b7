import { expect, test } from 'vitest';
import { MemoryStore } from '../../engine/index.ts';
import { replica } from '../service/support/replica.ts';
import { faultOf, query } from '../support/query.ts';

const from = { values: { time: ['2025-06-01T12:01Z'], n: [7] }, types: { time: 'timestamp(s,UTC)' } };
const filled = (fields: object) => ({ from, steps: [{ op: 'fillGaps', column: 'time', every: '1m', ...fields }] });

test('the range may follow the clock', () => {
  const plan = filled({ start: { formula: 'lowerBin(now() - 2 * MINUTE, MINUTE)' }, end: { formula: 'now()' } });
  const times = query(plan, { now: Date.parse('2025-06-01T12:02:00.250Z') }).rows;
  expect(times).toEqual([
    ['2025-06-01T12:00:00Z', null],
    ['2025-06-01T12:01:00Z', 7],
    ['2025-06-01T12:02:00Z', null],
  ]);
});

test('a null bound is one that was left out', () => {
  expect(query(filled({ start: { formula: 'null' }, end: { formula: 'null' } })).rows).toHaveLength(1);
});

test.each([
  [{ start: { formula: 'time' } }, /cannot read a column/, '/steps/0/start/formula'],
  [{ end: { formula: 'sinse' } }, /no column or param/, '/steps/0/end/formula'],
  [{ end: { formula: "timestamp('soon')" } }, /soon/, '/steps/0/end/formula'],
  [{ end: { formula: 'true' } }, /bool/, '/steps/0/end'],
  [{ every: { formula: 'null' } }, /greater than zero/, '/steps/0/every'],
])('%j is refused', (fields, message, pointer) => {
  expect(faultOf(() => query(filled(fields)))).toMatchObject({ message: expect.stringMatching(message), pointer });
});

test("a view's range and step follow its params, request after request", async () => {
  const api = replica(new MemoryStore());
  await api.put('events', 'ts\n2025-06-01T12:01:05Z\n2025-06-01T12:03:10Z\n');
  const steps = [
    { op: 'filter', where: 'ts >= since && ts < until' },
    { op: 'agg', by: ['time = lowerBin(ts, step)'], columns: ['n = count()'] },
    {
      op: 'fillGaps',
      column: 'time',
      every: { formula: 'step' },
      start: { formula: 'lowerBin(since, step)' },
      end: { formula: 'until' },
      fill: { n: 0 },
    },
  ];
  const params = { since: { type: 'timestamp' }, until: { type: 'timestamp' }, step: { type: 'duration' } };
  const saved = await api.call('PUT', '/v1/views/traffic', JSON.stringify({ params, plan: { from: 'events', steps } }));
  expect(saved.json).toMatchObject({ name: 'traffic' });
  const counts = async (since: string, until: string, step: string) => {
    const path = `/v1/views/traffic/rows?since=2025-06-01T${since}Z&until=2025-06-01T${until}Z&step=${step}`;
    return (await api.call('GET', path)).json.rows.map(({ n }) => n).join('');
  };
  expect(await counts('12:00:30', '12:05', '1m')).toBe('01010');
  expect(await counts('11:58:30', '12:05', '1m')).toBe('0001010');
  expect(await counts('11:58:30', '12:03', '1m')).toBe('00010');
  expect(await counts('11:58:30', '12:05', '2m')).toBe('0110');
  expect(await counts('12:00:30', '12:05', '1m')).toBe('01010');
});
