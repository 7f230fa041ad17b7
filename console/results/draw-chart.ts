import { areaY, axisX, barY, dot, lineY, type Markish, plot, pointer, ruleY, stackY, tip } from '@observablehq/plot';
import type { Result } from '../../client/index.ts';
import { valueText } from '../../client/json.ts';
import { STYLE_NONCE } from '../session.ts';
import { counted } from '../wording.ts';
import { isNumeric, isTemporal } from './cells.ts';
import { type ChartChoice, MAX_SERIES } from './chart-choice.ts';

/** Each is an element of its own, or a label on the axis. */
const MAX_POINTS = 10_000;
const MAX_LABELS = 200;
const LEGEND_HEIGHT = 36;
const LABEL_WIDTH = 72;

interface Point {
  readonly x: Date | number | string | null;
  readonly y: number | null;
  readonly series: string;
  /** The row's own values, which a position only comes near. */
  readonly text: string;
}

/** `caveat` says so if the figure leaves rows out. */
export function drawChart(
  result: Result,
  choice: ChartChoice,
  width: number,
  height: number,
): { figure: Element; caveat: string } {
  const { kind } = choice;
  const [x, y] = [result.columns[choice.x], result.columns[choice.y]];
  const hasSeries = choice.series >= 0;
  const hasLabels = kind === 'bar' || !(isNumeric(x) || isTemporal(x));
  const { points, labels } = pointsOf(result, choice, hasLabels);
  const colour = hasSeries ? 'series' : 'var(--accent)';
  const place = { x: 'x', y: 'y' };
  const sort = hasLabels ? undefined : 'x';
  const marks: Record<ChartChoice['kind'], () => Markish> = {
    line: () => lineY(points, { ...place, sort, stroke: colour, strokeWidth: 2, marker: points.length < 40 }),
    area: () => areaY(points, { ...place, sort, fill: colour, fillOpacity: 0.85 }),
    bar: () => barY(points, { ...place, fill: colour }),
    dot: () => dot(points, { ...place, fill: colour, r: 2.5, fillOpacity: 0.7 }),
  };
  const isStacked = kind === 'area' || kind === 'bar';
  const tipped = { ...place, title: 'text' };
  const everyNth = Math.ceil((labels.length * LABEL_WIDTH) / width);
  const figure = plot({
    width,
    height: Math.max(120, height - (hasSeries ? LEGEND_HEIGHT : 0)),
    marginLeft: 64,
    marginTop: 28,
    marginBottom: 48,
    style: { font: 'inherit', fontSize: '12px' },
    x: { label: x.name, ...(hasLabels && { type: kind === 'bar' ? 'band' : 'point', domain: labels }) },
    y: { label: y.name, grid: true, nice: true, tickFormat: (value) => COMPACT.format(value) },
    color: hasSeries ? { type: 'categorical', legend: true } : undefined,
    marks: [
      hasLabels
        ? axisX(
            labels.filter((_, at) => at % everyNth === 0),
            { lineWidth: 7, textOverflow: 'ellipsis' },
          )
        : null,
      marks[kind](),
      isStacked ? ruleY([0]) : null,
      tip(
        points,
        pointer({ ...(isStacked ? stackY({ ...tipped, z: 'series' }) : tipped), maxRadius: 200, lineHeight: 1.3 }),
      ),
    ],
  });
  for (const style of figure.querySelectorAll('style')) style.nonce = STYLE_NONCE;
  const isPartial = result.next !== undefined || points.length < result.rows.length;
  return { figure, caveat: isPartial ? `Only ${counted(points.length, 'row')} are drawn. Aggregate to see all.` : '' };
}

const COMPACT = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 6 });

function pointsOf(
  { columns, rows }: Result,
  choice: ChartChoice,
  hasLabels: boolean,
): { points: Point[]; labels: string[] } {
  const [x, y, series] = [columns[choice.x], columns[choice.y], columns[choice.series]];
  const named = [...new Set([x, ...(series ? [series] : []), y])];
  const [labels, groups] = [new Set<string>(), new Set<string>()];
  const admits = (seen: Set<string>, value: string, most: number): boolean =>
    seen.has(value) || (seen.size < most && !!seen.add(value));
  const points = rows.slice(0, MAX_POINTS).flatMap((row): Point[] => {
    const label = valueText(row[x.name]);
    const group = series ? valueText(row[series.name]) : '';
    if (!admits(groups, group, MAX_SERIES) || (hasLabels && !admits(labels, label, MAX_LABELS))) return [];
    const text = named.map(({ name }) => `${name}: ${valueText(row[name])}`).join('\n');
    const at = hasLabels ? label : isTemporal(x) ? clockTime(row[x.name]) : numberOf(row[x.name]);
    return [{ x: at, y: numberOf(row[y.name]), series: group, text }];
  });
  return { points, labels: [...labels] };
}

function numberOf(value: unknown): number | null {
  return value !== null && Number.isFinite(Number(value)) ? Number(value) : null;
}

/** The axis is in UTC, so it shows the column's own clock if its time is read as UTC. */
function clockTime(value: unknown): Date | null {
  return value === null ? null : new Date(String(value).replace(/(T[\d:.]+).*/, '$1Z'));
}
