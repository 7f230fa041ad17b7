// Statistics over `floats[from..to)`, skipping NaN. They give NaN where there is no answer.

/** The sample variance. Two passes keep it exact for values that are large beside their spread. */
export function variance(floats: Float64Array, from: number, to: number): number {
  const { count, xx } = comoments(floats, floats, from, to);
  return count < 2 ? NaN : xx / (count - 1);
}

/** Pearson's coefficient, over the rows that have both values. */
export function correlation(xs: Float64Array, ys: Float64Array, from: number, to: number): number {
  const { xx, yy, xy } = comoments(xs, ys, from, to);
  return xx === 0 || yy === 0 ? NaN : Math.max(-1, Math.min(1, xy / Math.sqrt(xx) / Math.sqrt(yy)));
}

function comoments(
  xs: Float64Array,
  ys: Float64Array,
  from: number,
  to: number,
): Record<'count' | 'xx' | 'yy' | 'xy', number> {
  let first = from;
  while (first < to && (Number.isNaN(xs[first]) || Number.isNaN(ys[first]))) first++;
  // Measured from the first value, equal values have a mean of exactly zero.
  const [originX, originY] = [xs[first], ys[first]];
  let [count, sumX, sumY] = [0, 0, 0];
  for (let row = first; row < to; row++) {
    if (Number.isNaN(xs[row]) || Number.isNaN(ys[row])) continue;
    count++;
    sumX += xs[row] - originX;
    sumY += ys[row] - originY;
  }
  const [meanX, meanY] = [sumX / count, sumY / count];
  let [xx, yy, xy] = [0, 0, 0];
  for (let row = first; row < to; row++) {
    if (Number.isNaN(xs[row]) || Number.isNaN(ys[row])) continue;
    const x = xs[row] - originX - meanX;
    const y = ys[row] - originY - meanY;
    xx += x * x;
    yy += y * y;
    xy += x * y;
  }
  return { count, xx, yy, xy };
}

/** Interpolates between the two values around the fraction `p`. It reorders the floats. */
export function percentile(floats: Float64Array, from: number, to: number, p: number): number {
  let end = from;
  for (let row = from; row < to; row++) if (!Number.isNaN(floats[row])) floats[end++] = floats[row];
  if (end === from) return NaN;
  const place = p * (end - from - 1);
  const below = from + Math.floor(place);
  selectInPlace(floats, from, end - 1, below);
  const fraction = place - Math.floor(place);
  if (fraction === 0) return floats[below];
  let above = Infinity;
  for (let row = below + 1; row < end; row++) if (floats[row] < above) above = floats[row];
  const gap = above - floats[below];
  return Number.isFinite(gap) ? floats[below] + gap * fraction : floats[below] * (1 - fraction) + above * fraction;
}

/** Quickselect: leaves at `wanted` the value that sorting would, with none greater before it and none less after. */
function selectInPlace(floats: Float64Array, first: number, last: number, wanted: number): void {
  let [low, high] = [first, last];
  while (low < high) {
    // A random pivot leaves no input that is slow every time.
    const pivot = floats[low + Math.floor(Math.random() * (high - low + 1))];
    let left = low;
    let right = high;
    while (left <= right) {
      while (floats[left] < pivot) left++;
      while (floats[right] > pivot) right--;
      if (left > right) break;
      const moved = floats[left];
      floats[left++] = floats[right];
      floats[right--] = moved;
    }
    if (wanted <= right) high = right;
    else if (wanted >= left) low = left;
    else return;
  }
}
