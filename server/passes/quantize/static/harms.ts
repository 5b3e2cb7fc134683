// The harm of a layer is the noise at the outputs when it alone is quantized.
import type { Model } from "../../../ir/model";
import type { Bench } from "../../budget/bench";
import type { MeasuredError } from "../../budget/plan";
import type { Loading } from "../../budget/units";
import type { Calibrated } from "./calibrate";
import type { Layer } from "./operations";
import { valuesOf } from "./placement";
import { FOLDED, type LevelOf, LEVELS } from "./quantizer";
import type { Bits } from "./rules";

/** Each probe loads the model, so a large one gets fewer, and its layers are probed in runs of neighbours. */
const [PROBED_BYTES, FEWEST_PROBES, MOST_PROBES] = [1e10, 12, 128];
/** A probe runs on enough samples for about this many rows of a batch. */
const PROBE_ROWS = 4;

/** The noise of the worst float output, as a share of its power. */
export function noiseOf({ outputs }: MeasuredError): number {
  const floats = outputs.filter(({ equal }) => equal === undefined);
  return Math.max(...(floats.length > 0 ? floats : outputs).map(({ sqnr }) => 10 ** (-sqnr / 10)));
}

/** The noise that the layer adds to its own values, which is known without a run. */
function localNoiseOf({ head, operations }: Layer, bits: Bits, { fits, weightNoise }: Calibrated): number {
  const values = new Set(operations.flatMap(valuesOf));
  return [...values].reduce(
    (sum, value) => sum + (fits.get(value)?.[bits]?.noise ?? 0),
    weightNoise.get(head) ?? 1e-12,
  );
}

export type Harms = ReadonlyMap<Layer, ReadonlyMap<Bits, number>>;

export interface HarmTask {
  readonly layers: readonly Layer[];
  readonly widths: readonly Bits[];
  readonly calibrated: Calibrated;
  readonly modelBytes: number;
  readonly loading: Loading;
  readonly build: (levelOf: LevelOf) => Model;
}

export async function measureHarms(bench: Bench, task: HarmTask): Promise<Harms> {
  const { layers, widths, calibrated, modelBytes, loading, build } = task;
  const harms = new Map(layers.map((layer) => [layer, new Map<Bits, number>()]));
  const probes = Math.min(MOST_PROBES, Math.max(FEWEST_PROBES, PROBED_BYTES / modelBytes)) / widths.length;
  const length = Math.ceil(layers.length / probes);
  const samples = samplesToProbe(bench);
  for (let start = 0; start < layers.length; start += length) {
    bench.progress(`Measuring the harm of each layer (${start + 1} of ${layers.length})`);
    const run = new Set(layers.slice(start, start + length));
    for (const bits of widths) {
      const candidate = build((layer) => (run.has(layer) ? LEVELS[bits].id : undefined));
      const noise = noiseOf(await bench.probe(candidate, samples, loading));
      const shares = new Map(Array.from(run, (layer) => [layer, localNoiseOf(layer, bits, calibrated) + 1e-15]));
      const total = [...shares.values()].reduce((sum, share) => sum + share, 0);
      for (const [layer, share] of shares) harms.get(layer)?.set(bits, (noise * share) / total);
    }
  }
  return harms;
}

/**
 * The harm of each layer whose weight alone is rounded. One probe measures them all together, and each gets a part by
 * its weight's share in its harm.
 */
export async function measureWeightHarms(bench: Bench, task: HarmTask, harms: Harms): Promise<Map<Layer, number>> {
  const { layers, widths, calibrated, loading, build } = task;
  const [bits = 8] = widths;
  const shares = layers.flatMap((layer) => {
    const noise = calibrated.weightNoise.get(layer.head);
    if (noise === undefined) return [];
    const share = ((harms.get(layer)?.get(bits) ?? 0) * noise) / (localNoiseOf(layer, bits, calibrated) || 1);
    return [[layer, share + 1e-15] as const];
  });
  const total = shares.reduce((sum, [, share]) => sum + share, 0);
  const candidate = build(() => FOLDED.id);
  const noise = noiseOf(await bench.probe(candidate, samplesToProbe(bench), loading));
  return new Map(shares.map(([layer, share]) => [layer, (noise * share) / total]));
}

function samplesToProbe({ fitting }: Bench): number {
  const [input] = fitting[0]?.read().values() ?? [];
  return Math.ceil(PROBE_ROWS / Math.max(1, input?.dims[0] ?? 1));
}
