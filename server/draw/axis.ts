import type { Axis } from "../protocol";

const MAX_INTERVALS = 5;

/** Makes an axis from zero to at least `most`, with ticks at round multiples of `unit`. */
export function axisUpTo(title: string, most: number, unit: number, format: (value: number) => string): Axis {
  return axisBetween(title, 0, most, unit, (value) => (value === 0 ? "0" : format(value)));
}

/** Makes an axis that reaches from `least` to `most` at least. */
export function axisBetween(
  title: string,
  least: number,
  most: number,
  unit: number,
  format: (value: number) => string,
): Axis {
  const rough = Math.max(1, (most - least) / unit / MAX_INTERVALS);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = unit * power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const first = Math.floor(least / step);
  const values = Array.from(
    { length: Math.max(1, Math.ceil(most / step) - first) + 1 },
    (_, index) => (first + index) * step,
  );
  return { title, ticks: values.map((value) => ({ value, label: format(value) })) };
}
