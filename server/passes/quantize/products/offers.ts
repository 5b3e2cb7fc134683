// The treatments that a target has for a layer, with estimates of their time, their bytes and their noise.
import type { Target } from "../../../targets/target";
import { rotationBlockFor } from "./conditioning";
import type { Layer } from "./layers";
import { bytesOfLayout } from "./packing";
import type { Dialect, ProductsPlan } from "./plan";
import type { LayerStatistics, Noise } from "./statistics";
import { layoutIn, suits } from "./treated";
import { bitsOf, type Form, type Treatment, treatment } from "./treatments";

/**
 * Times, in multiply-adds of a float product: of one in int8, which lies between processors with VNNI and without, and
 * of each step for one element of the input or the output.
 */
const TIMES = { int8: 0.4, quantizing: 16, smoothing: 12, rotation: 16, dividing: 40, multiplying: 24 };
/** In a layer so small that its time is all overhead, plain int8 is taken to cost this share of float. */
const SMALL_LAYER_SHARE = 0.9;
/** GPTQ leaves about this share of the weights' noise on samples that it has not seen. */
const TUNED_SHARE = 0.6;
/** Smoothing for weights alone must save this share of the noise, unless it costs no time. */
const LEAST_SMOOTHING_GAIN = 0.07;

export interface Offer {
  readonly treatment: Treatment;
  /** For one token. */
  readonly time: number;
  readonly bytes: number;
  /** With the nearest codes, and as it will be stored. */
  readonly plainNoise: number;
  readonly noise: number;
}

export function dialectFor(scheme: ProductsPlan["scheme"], target: Target, leastBits: 4 | 8): Dialect {
  const { dynamic = false, weights } = target.definition.precisions ?? {};
  const isStandard = scheme === "weights" && weights?.form === "DequantizeLinear";
  return {
    leastOpset: isStandard ? (leastBits === 4 ? 21 : 19) : 11,
    tiesTables: scheme === "dynamic" || !weights || (isStandard ? weights.bits.includes(8) : weights.tables === true),
    isSymmetric: weights?.symmetric ?? false,
    roundsActivations: dynamic && weights !== undefined,
  };
}

/** A target that states nothing about weights in blocks still takes them, as WebAssembly does, but runs them slowly. */
export function treatmentsFor(scheme: ProductsPlan["scheme"], target: Target, leastBits: 4 | 8): Treatment[] {
  const flags = [false, true];
  if (scheme === "dynamic") {
    const ofProducts = flags.flatMap((scalesTokens) =>
      flags.flatMap((rotates) => flags.map((smooths) => treatment("dynamic", { smooths, rotates, scalesTokens }))),
    );
    return [...ofProducts, treatment("rows"), treatment("folded16")];
  }
  const { bits = [4, 8], form = "MatMulNBits" } = target.definition.precisions?.weights ?? {};
  const [four, eight]: [Form, Form] = form === "MatMulNBits" ? ["blocks4", "blocks8"] : ["standard4", "standard8"];
  return [
    ...(leastBits === 4 && bits.includes(4) ? flags.map((smooths) => treatment(four, { smooths })) : []),
    ...(bits.includes(8) ? [treatment(eight)] : []),
    treatment("rows"),
  ];
}

export const floatTimeOf = ({ products, width }: Layer): number =>
  products.reduce((sum, { weight }) => sum + width * weight.rows, 0);

function timeOf(layer: Layer, { form, smooths, rotates, scalesTokens }: Treatment, isFolded: boolean): number {
  const float = floatTimeOf(layer);
  if (form !== "dynamic") return float;
  const inputs = layer.width * new Set(layer.products.map(({ input }) => input)).size;
  const plain = Math.min(SMALL_LAYER_SHARE * float, TIMES.int8 * float + TIMES.quantizing * inputs);
  const perInput =
    (smooths && !isFolded ? TIMES.smoothing : 0) +
    (rotates ? TIMES.rotation + (rotationBlockFor(layer.width) ?? 0) : 0) +
    (scalesTokens ? TIMES.dividing : 0);
  return plain + perInput * inputs + (scalesTokens ? (TIMES.multiplying * float) / layer.width : 0);
}

export interface Situation {
  readonly layer: Layer;
  readonly dialect: Dialect;
  readonly statistics: LayerStatistics;
  /** Whether a sample reaches its products. */
  readonly isReached: boolean;
  /** Whether smoothing can go into the constants before it. */
  readonly isFolded: boolean;
  readonly canTune: boolean;
}

/**
 * The treatments that no cheaper one beats, by rising cost, and the `storage` that GPTQ is to tune. Each tuned form of a
 * weight costs time now and room in the recipe, so a layer has only one.
 */
export function offersFor(situation: Situation, treatments: readonly Treatment[]): { offers: Offer[]; tuned?: string } {
  const { layer, dialect, statistics, isReached, isFolded, canTune } = situation;
  const noises = new Map<string, Noise & { readonly weights: number }>();
  const estimates = treatments
    .filter((each) => suits(layer, each) && (isReached || !each.smooths))
    .map((each) => {
      const { form, smooths, rotates, scalesTokens, storage } = each;
      const layouts = layer.weights.map((weight) => layoutIn(layer, weight, each, dialect));
      let noise = noises.get(storage);
      if (!noise) {
        const found = statistics.noiseWith({ smoothing: smooths ? statistics.smoothing : undefined, rotates });
        noise = { ...found, weights: found.ofWeights(layoutIn(layer, layer.weights[0], each, dialect)) };
        noises.set(storage, noise);
      }
      // Where `MatMulNBits` rounds its activations, that adds about as much as 8-bit weights do.
      const inBlocks = form === "blocks8" && dialect.roundsActivations && isReached ? noise.weights : 0;
      const activations = form !== "dynamic" ? inBlocks : scalesTokens ? noise.perToken : noise.perTensor;
      const bytes = layouts.reduce((sum, layout) => sum + bytesOfLayout(layout), 0);
      const plainNoise = noise.weights + activations;
      return { treatment: each, time: timeOf(layer, each, isFolded), bytes, plainNoise, weights: noise.weights };
    })
    .filter(({ treatment, time }) => treatment.form !== "dynamic" || time < floatTimeOf(layer));

  const narrow = estimates.filter(({ treatment }) => bitsOf(treatment.form) < 16);
  if (narrow.length === 0) return { offers: [] };
  const fewest = estimates.filter(({ treatment }) => bitsOf(treatment.form) === 4);
  const handicap = ({ treatment, plainNoise }: (typeof estimates)[number]): number =>
    treatment.smooths && !isFolded && bitsOf(treatment.form) === 4
      ? plainNoise / (1 - LEAST_SMOOTHING_GAIN)
      : plainNoise;
  const [best] = (fewest.length > 0 ? fewest : narrow).toSorted((a, b) => handicap(a) - handicap(b));
  const tuned = canTune ? best?.treatment.storage : undefined;
  const ranked = estimates
    .filter((each) => each === best || !fewest.includes(each))
    .map(({ weights, ...offer }): Offer => {
      const saved = offer.treatment.storage === tuned ? (1 - TUNED_SHARE) * weights : 0;
      return { ...offer, noise: offer.plainNoise - saved };
    })
    .sort((a, b) => a.bytes - b.bytes || a.time - b.time || a.noise - b.noise);
  // Nothing is known of a product that no sample reaches, so it gets the most care there is.
  if (!isReached && layer.products.length > 0) {
    const careful = narrow.at(-1);
    return { offers: careful ? [{ ...careful, noise: careful.plainNoise }] : [] };
  }
  let least = Infinity;
  const offers = ranked.filter(({ noise }, index) => {
    const isBetter = index === 0 || noise < least;
    least = Math.min(least, noise);
    return isBetter;
  });
  return { offers, ...(tuned !== undefined && { tuned }) };
}
