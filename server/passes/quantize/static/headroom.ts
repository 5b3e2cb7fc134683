// Real inputs go beyond the samples, and clipping them harms far more than rounding does. Where a layer's rounding hardly
// shows at the outputs, as before a global pool, a wider range protects it at almost no cost.
import type { Harms } from "./harms";
import { valuesOf } from "./placement";
import type { Calibration } from "./plan";

/** The noise that wider ranges may add, as shares of the noise that there is. Within these, it is half the budget's slack. */
const [LEAST_SHARE, MOST_SHARE] = [0.2, 1.5];
/** It costs one bit. */
const WIDEST = 2;

/**
 * Widens the 8-bit ranges of the least harmful layers, until their harms reach one level. The others keep their ranges,
 * since quieter inputs than the samples suffer most there. `allowed` is the noise that the budget allows.
 */
export function withHeadroom(calibration: Calibration, harms: Harms, allowed: number): Calibration {
  const total = [...harms.values()].reduce((sum, harm) => sum + (harm.get(8) ?? 0), 0);
  const spare = Math.min(MOST_SHARE * total, Math.max(LEAST_SHARE * Math.min(total, allowed), (allowed - total) / 2));
  const factors = new Map<string, number>();
  for (const [{ operations }, harm] of harms) {
    // The noise of rounding grows with the square of the range.
    const factor = Math.max(1, Math.sqrt(spare / (harms.size * (harm.get(8) ?? 0))) || 1);
    for (const { name } of operations.flatMap(valuesOf))
      factors.set(name, Math.min(factor, factors.get(name) ?? WIDEST));
  }
  const ranges = calibration.ranges.map((each): Calibration["ranges"][number] => {
    const [range, factor = 1] = [each[8], factors.get(each.value)];
    return range ? { ...each, 8: [factor * range[0], factor * range[1]] } : each;
  });
  return { ...calibration, ranges };
}
