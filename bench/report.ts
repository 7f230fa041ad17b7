import { ENGINE_NAMES, type EngineName } from './benchmark.ts';
import type { Measurement } from './measure.ts';

/** A Markdown table of medians, with each peer's time as a multiple of Bodkin's. The worst rows come first. */
export function reportOf(measurements: readonly Measurement[]): string {
  const engines = ENGINE_NAMES.filter((engine) => measurements.some((row) => engine in row.medianMillis));
  const peers = engines.filter((engine) => engine !== 'Bodkin');
  const means = peers.map((peer) => geometricMean(measurements.flatMap((row) => speedUp(row, peer) ?? [])));
  return markdownTable([
    ['', ...engines.map((engine) => `${engine} ms`), ...peers.map((peer) => `${peer} ÷ Bodkin`)],
    ...measurements
      .toSorted((a, b) => leastSpeedUp(a) - leastSpeedUp(b))
      .map((row) => [
        row.name,
        ...engines.map((engine) => figure(row.medianMillis[engine])),
        ...peers.map((peer) => figure(speedUp(row, peer))),
      ]),
    ['Geometric mean', ...engines.map(() => ''), ...means.map(figure)],
  ]);
}

function speedUp({ medianMillis }: Measurement, peer: EngineName): number | undefined {
  const [ours, theirs] = [medianMillis.Bodkin, medianMillis[peer]];
  return ours && theirs ? theirs / ours : undefined;
}

function leastSpeedUp(row: Measurement): number {
  return Math.min(speedUp(row, 'DuckDB') ?? Infinity, speedUp(row, 'Polars') ?? Infinity);
}

function geometricMean(ratios: readonly number[]): number {
  return Math.exp(ratios.reduce((total, ratio) => total + Math.log(ratio), 0) / ratios.length);
}

function figure(value: number | undefined): string {
  return value ? value.toFixed(value < 10 ? 2 : value < 100 ? 1 : 0) : '';
}

function markdownTable([header, ...body]: readonly string[][]): string {
  const widths = header.map((title, index) => Math.max(title.length, ...body.map((cells) => cells[index].length)));
  const rule = widths.map((width, index) => (index ? ':' : '-').padStart(width, '-'));
  const pad = (cell: string, index: number): string => (index ? cell.padStart(widths[index]) : cell.padEnd(widths[0]));
  return [header, rule, ...body].map((cells) => `| ${cells.map(pad).join(' | ')} |`).join('\n');
}
