// Reduces what a layer reads in the samples to its smoothing, its second moments and an estimate of its rounding noise.
import { fitGrid } from "../numerics/grid";
import { copyOf, type Matrix, stacked, zeros } from "../numerics/matrix";
import { type Conditioning, conditionInputs, conditionWeights } from "./conditioning";
import type { Layer } from "./layers";
import type { Layout } from "./packing";

/** A token with more than this many times the median power counts as if it had only that much. */
const POWER_CAP = 4;
/** A channel that the samples hardly use may still come alive, so smoothing takes it to have this share of the median. */
const POWER_FLOOR = 0.05;
/** Estimates of noise rest on about this many rows of the inputs, and of each weight. */
const [INPUT_ROWS, WEIGHT_ROWS] = [768, 128];
/** Rounding to steps of 1 adds this much noise power. */
const ROUNDING_NOISE = 1 / 12;
const UINT8_STEPS = 255;

/** What a layer read in one run, with a row for each token. */
export interface Batch {
  readonly inputs: Matrix;
  /** A 1 for each row that is padding. Such rows widen the range, and their own error does not count. */
  readonly padded: Uint8Array | undefined;
}

export interface Noise {
  /** From rounding the activations with one scale, and with one for each token. */
  readonly perTensor: number;
  readonly perToken: number;
  /** From rounding the weights to their nearest codes. */
  ofWeights(layout: Layout): number;
}

const medianOf = (numbers: ArrayLike<number>): number => Float64Array.from(numbers).sort()[numbers.length >> 1] ?? 0;
const largestOf = (numbers: Iterable<number>): number => [...numbers].reduce((a, b) => Math.max(a, b), 0);
const sumOf = (numbers: Float32Array): number => numbers.reduce((a, b) => a + b, 0);

function powerOfRows({ rows, columns, data }: Matrix): Float32Array {
  return new Float32Array(rows).map((_, row) => {
    let sum = 0;
    for (let at = row * columns, end = at + columns; at < end; at++) sum += (data[at] ?? 0) * (data[at] ?? 0);
    return sum;
  });
}

/** Adds each row's squares to `sums`, times its share. */
function addPowerOfColumns(sums: Float32Array, { rows, columns, data }: Matrix, shares?: Float32Array): void {
  for (let row = 0; row < rows; row++) {
    const share = shares?.[row] ?? 1;
    for (let column = 0, at = row * columns; share > 0 && column < columns; column++, at++) {
      sums[column] = (sums[column] ?? 0) + share * (data[at] ?? 0) * (data[at] ?? 0);
    }
  }
}

export class LayerStatistics {
  /** The factors that give each channel the same power in the inputs as in the weights. Their geometric mean is 1. */
  readonly smoothing: Float32Array;
  /** A clause about what makes the inputs hard to round, if something stands out. */
  readonly evidence: string | undefined;
  /** A number too large to square counts as infinite, since a scale for it would leave nothing of the others. */
  readonly hasFiniteWeights: boolean;
  /** How much each row of each batch counts. A few huge tokens, as language models have, would drown all the others. */
  private readonly shares: readonly Float32Array[];
  /** Some rows of all weights, scaled to stand for the rest too. */
  private readonly weights: Matrix;

  /** Without batches, all channels are taken to be alike. */
  constructor(
    private readonly layer: Layer,
    private readonly batches: readonly Batch[],
  ) {
    const powers = batches.map(({ inputs }) => powerOfRows(inputs));
    const real = powers.flatMap((each, index) => [...each].filter((_, row) => !batches[index]?.padded?.[row]));
    const typical = medianOf(real.filter((power) => power > 0));
    this.shares = powers.map((each, index) =>
      each.map((power, row) => (batches[index]?.padded?.[row] ? 0 : Math.min(1, (POWER_CAP * typical) / power) || 0)),
    );
    const [ofInputs, ofWeights] = [new Float32Array(layer.width), new Float32Array(layer.width)];
    batches.forEach(({ inputs }, index) => addPowerOfColumns(ofInputs, inputs, this.shares[index]));
    this.weights = sampleOfWeights(layer, ofWeights);
    this.hasFiniteWeights = ofWeights.every(Number.isFinite);
    this.smoothing = smoothingFor(ofInputs, ofWeights);

    const times = (ratio: number): number => Number(Math.sqrt(ratio).toPrecision(2));
    const [token, channel] = [times(largestOf(real) / typical), times(largestOf(ofInputs) / medianOf(ofInputs))];
    const [what, factor] = token > channel ? ["token", token] : ["channel", channel];
    const standsOut = factor >= 4 && factor < Infinity;
    this.evidence = standsOut ? `one ${what} of its input is ${factor} times as large as the median` : undefined;
  }

  /** The real tokens, each scaled by what it counts. */
  tokens(): Matrix {
    const { width } = this.layer;
    const count = this.shares.reduce((sum, shares) => sum + shares.filter((share) => share > 0).length, 0);
    const tokens = zeros(count, width);
    let to = 0;
    for (const [index, { inputs }] of this.batches.entries()) {
      for (const [row, share] of this.shares[index]?.entries() ?? []) {
        const factor = Math.sqrt(share);
        for (let at = row * width, end = at + width; share > 0 && at < end; at++) {
          tokens.data[to++] = factor * (inputs.data[at] ?? 0);
        }
      }
    }
    return tokens;
  }

  /** The noise power in the layer's outputs. Only the ratios between figures of one layer mean something. */
  noiseWith(conditioning: Conditioning): Noise {
    const weights = conditionWeights(copyOf(this.weights), conditioning);
    const power = new Float32Array(this.layer.width).fill(this.batches.length > 0 ? 0 : 1);
    let [perTensor, perToken, rows] = [0, 0, 0];
    for (const [index, batch] of this.batches.entries()) {
      if (rows >= INPUT_ROWS) break;
      rows += batch.inputs.rows;
      const [inputs, shares] = [conditionInputs(copyOf(batch.inputs), conditioning), this.shares[index]];
      addPowerOfColumns(power, inputs, shares);
      const noise = roundingNoiseOf(inputs, shares);
      perTensor += noise.perTensor;
      perToken += noise.perToken;
    }
    const gain = sumOf(powerOfRows(weights));
    return {
      perTensor: perTensor * gain,
      perToken: perToken * gain,
      ofWeights({ format }) {
        const { scales, blockSize, blocksPerRow } = fitGrid(weights, format);
        const blocks = new Float32Array(blocksPerRow).map((_, at) =>
          sumOf(power.subarray(at * blockSize, (at + 1) * blockSize)),
        );
        // A block of zeros has the scale 1, and no error.
        const noiseOf = (scale: number, at: number): number =>
          scale === 1 ? 0 : ROUNDING_NOISE * scale ** 2 * (blocks[at % blocksPerRow] ?? 0);
        return scales.reduce((sum, scale, at) => sum + noiseOf(scale, at), 0);
      },
    };
  }
}

/** The noise that `DynamicQuantizeLinear` adds to one element of each row, summed over the rows. */
function roundingNoiseOf(inputs: Matrix, shares: Float32Array | undefined): Omit<Noise, "ofWeights"> {
  const { rows, columns, data } = inputs;
  const largest = new Float32Array(rows);
  let [low, high, scaledLow, scaledHigh] = [0, 0, 0, 0];
  for (let row = 0; row < rows; row++) {
    let [least, most] = [0, 0];
    for (let at = row * columns, end = at + columns; at < end; at++) {
      const element = data[at] ?? 0;
      if (element < least) least = element;
      if (element > most) most = element;
    }
    const size = (largest[row] = Math.max(most, -least)) || 1;
    [low, high] = [Math.min(low, least), Math.max(high, most)];
    [scaledLow, scaledHigh] = [Math.min(scaledLow, least / size), Math.max(scaledHigh, most / size)];
  }
  const powers = powerOfRows(inputs);
  // A token that lies wholly within one step is lost, and no more than that.
  const noiseAt = (rangeOf: (row: number) => number): number =>
    powers.reduce((sum, power, row) => {
      const noise = Math.min(ROUNDING_NOISE * (rangeOf(row) / UINT8_STEPS) ** 2, power / columns);
      return sum + noise * (shares?.[row] ?? 1);
    }, 0);
  return {
    perTensor: noiseAt(() => high - low),
    perToken: noiseAt((row) => (largest[row] ?? 0) * (scaledHigh - scaledLow)),
  };
}

/** Evenly spaced rows of the layer's weights. It adds the power of each of their columns, over all rows, to `power`. */
function sampleOfWeights({ weights, width }: Layer, power: Float32Array): Matrix {
  const kept: Matrix[] = [];
  for (const weight of weights) {
    const stride = Math.ceil(weight.rows / WEIGHT_ROWS);
    let top = 0;
    for (const panel of weight.panels()) {
      addPowerOfColumns(power, panel);
      for (let row = (stride - (top % stride)) % stride; row < panel.rows; row += stride) {
        const data = panel.data.subarray(row * width, (row + 1) * width).map((each) => each * Math.sqrt(stride));
        kept.push({ rows: 1, columns: width, data });
      }
      top += panel.rows;
    }
  }
  return stacked(kept, width);
}

function smoothingFor(ofInputs: Float32Array, ofWeights: Float32Array): Float32Array {
  const [inputs, weights] = [ofInputs, ofWeights].map((power) => {
    const floor = POWER_FLOOR * (medianOf(power.filter((each) => each > 0)) || 1);
    return power.map((each) => Math.log(each + floor));
  });
  const logarithms = ofInputs.map((_, at) => ((inputs?.[at] ?? 0) - (weights?.[at] ?? 0)) / 4);
  const mean = sumOf(logarithms) / logarithms.length;
  return logarithms.map((logarithm) => Math.exp(logarithm - mean) || 1);
}
