// Chooses a layer's codes by GPTQ, and corrects its biases.
import type { Spill } from "../../../formats/files/spill";
import { Tensor } from "../../../ir/tensor";
import type { Arithmetic } from "../numerics/arithmetic";
import { feedbackOf, roundWithGptq } from "../numerics/gptq";
import { biasCorrection, residualOf } from "../numerics/grid";
import { floatsOf } from "../numerics/matrix";
import { diagonalOf, type Moments } from "../numerics/moments";
import { type Conditioning, conditionMoments, conditionWeights } from "./conditioning";
import type { Layer } from "./layers";
import { type Layout, Packer } from "./packing";
import type { Fit, TunedWeight } from "./plan";
import { gridFor, spilled } from "./rounding";
import { fingerprintOfLayer } from "./treated";
import type { Weight } from "./weight";

/** GPTQ holds a few square matrices of the layer's width, which must fit into memory. */
export const WIDEST_TUNED = 5632;
/** Each panel costs many calls to the runtime, so few large ones are best. */
const PANEL_ELEMENTS = 1 << 21;

/** Moments that wait on disk until the search asks for the layer's codes. */
export type HeldMoments = Omit<Moments, "second"> & { readonly second: Tensor };

export function hold({ second: { rows, columns, data }, ...rest }: Moments, spill: Spill): HeldMoments {
  return { ...rest, second: spill.hold(Tensor.of("float", [rows, columns], data)) };
}

export interface Tuning {
  readonly layer: Layer;
  readonly storage: string;
  readonly moments: HeldMoments;
  readonly conditioning: Conditioning;
  layoutOf(weight: Weight): Layout;
  /** Whether the weight has one product, and that has a bias. */
  hasBias(weight: Weight): boolean;
}

/** It uses up the moments. There is no result if the layer's inputs were all zero, or not finite. */
export async function tune(tuning: Tuning, arithmetic: Arithmetic, spill: Spill): Promise<Fit["tuned"]> {
  const { layer, storage, conditioning, moments: held } = tuning;
  const second = { rows: layer.width, columns: layer.width, data: floatsOf(held.second) };
  const moments = conditionMoments({ ...held, second }, conditioning);
  const power = diagonalOf(moments.second);
  const feedback = await feedbackOf(moments, arithmetic);
  if (!feedback) return undefined;
  const weights: TunedWeight[] = [];
  for (const weight of layer.weights) {
    const layout = tuning.layoutOf(weight);
    const packer = new Packer(weight, layout);
    const correction = tuning.hasBias(weight) ? new Float32Array(weight.rows) : undefined;
    let top = 0;
    for (const panel of weight.panels(PANEL_ELEMENTS)) {
      const grid = gridFor(conditionWeights(panel, conditioning), layout, power);
      const codes = await roundWithGptq(panel, grid, feedback, arithmetic);
      packer.add(grid, codes);
      correction?.set(biasCorrection(residualOf(panel, grid, codes), moments.mean), top);
      top += panel.rows;
    }
    weights.push({
      ...spilled(packer.finish(), spill),
      correction: correction && Tensor.of("float", [weight.rows], correction),
    });
  }
  return { storage, fingerprint: fingerprintOfLayer(layer), weights };
}
