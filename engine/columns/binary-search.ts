/** The first number from `from` that passes a test which, once passed, stays so; or else `to`. */
export function firstWhere(from: number, to: number, passes: (candidate: number) => boolean): number {
  let [low, high] = [from, to];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (passes(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}
