// Rounds one weight to int8, with the inputs that its layers met on the samples.
import { elementCountOf } from "../../../ir/element-type";
import type { Node } from "../../../ir/node";
import { Tensor } from "../../../ir/tensor";
import type { Arithmetic } from "../numerics/arithmetic";
import { feedbackOf, roundWithGptq } from "../numerics/gptq";
import { biasCorrection, fitGrid, type Grid, INT8, residualOf, roundToNearest, SAFE_INT8 } from "../numerics/grid";
import { floatsOf, type Matrix, rowsOf, zeros } from "../numerics/matrix";
import { momentsOf } from "../numerics/moments";
import type { LayerInputs } from "./observe";
import type { QdqRules } from "./rules";
import { channelAxisOf, groupsOf, isPerChannel, outputChannelsOf, type QuantizedWeight } from "./weights";

/** GPTQ takes time in the cube of its columns, so it works on blocks of channels with no more columns than this. */
const BLOCK_COLUMNS = 1152;

/**
 * A weight as a matrix with a row for each output channel. Its columns go by the window's positions and then by the
 * group's channels, which is the order in which the CPU's kernels pair them.
 */
export class Layout {
  readonly rows: number;
  readonly groups: number;
  /** Of one group. */
  readonly channels: number;
  readonly taps: number;

  constructor(
    readonly node: Node,
    readonly weight: Tensor,
  ) {
    this.rows = outputChannelsOf(node, weight);
    this.groups = groupsOf(node);
    this.taps = elementCountOf(weight.dims.slice(2));
    this.channels = weight.elementCount / this.rows / this.taps;
  }

  get columns(): number {
    return this.channels * this.taps;
  }

  /** The outputs of a transposed convolution each read other taps, so it has no one set of inputs. */
  get hasPatches(): boolean {
    return !this.node.is("ConvTranspose");
  }

  get takesGptq(): boolean {
    return this.hasPatches && this.columns > 1;
  }

  /** For each element of the matrix, its position in the tensor. */
  positions(): Int32Array {
    const { rows, groups, channels, taps } = this;
    const [height, byRows] = [rows / groups, channelAxisOf(this.node) === 0];
    const positions = new Int32Array(rows * this.columns);
    for (let row = 0, at = 0; row < rows; row++) {
      const first = byRows ? row * channels : Math.floor(row / height) * channels * height + (row % height);
      const step = byRows ? taps : height * taps;
      for (let tap = 0; tap < taps; tap++) {
        for (let channel = 0; channel < channels; channel++) positions[at++] = first * taps + channel * step + tap;
      }
    }
    return positions;
  }

  /** The columns of a patch that a group reads, for its channels from `start` to before `end`. */
  patchColumns(group: number, start = 0, end = this.channels): Int32Array {
    return this.columnsAt(this.groups * this.channels, group * this.channels + start, end - start);
  }

  /** `count` channels from `first` on, at each tap of a row that has `stride` channels for each. */
  columnsAt(stride: number, first: number, count: number): Int32Array {
    return new Int32Array(this.taps * count).map((_, at) => Math.floor(at / count) * stride + first + (at % count));
  }
}

export interface Rounded extends QuantizedWeight {
  /** For each of the layers' inputs, what to add to that layer's bias. */
  readonly corrections: readonly (Float32Array | undefined)[];
  /** About the share of the output's power that rounding adds as noise. */
  readonly noise: number;
}

export interface RoundingTask {
  readonly layout: Layout;
  /** Of each layer that reads the weight. */
  readonly inputs: readonly (LayerInputs | undefined)[];
  /** A smaller scale would make the row's bias overflow. */
  readonly leastScales: Float32Array;
}

/** Without `arithmetic`, each weight gets its nearest code. */
export async function roundWeight(
  { layout, inputs, leastScales }: RoundingTask,
  rules: QdqRules,
  arithmetic: Arithmetic | undefined,
): Promise<Rounded> {
  const { node, weight, rows, columns, groups } = layout;
  const positions = layout.positions();
  const weights = { ...pick({ rows: 1, columns: positions.length, data: floatsOf(weight) }, positions), rows, columns };
  const byRows = isPerChannel(node, rules);
  // The depthwise kernels widen each product, so they cannot saturate.
  const format = rules.saturates && (groups === 1 || layout.channels > 1 || groups < rows) ? SAFE_INT8 : INT8;
  const seen = inputs.filter((each): each is LayerInputs => each !== undefined && each.count > 0);
  const power = seen[0]?.power;
  const importance = groups === 1 ? power : undefined;
  const grid = fitGrid(weights, { ...format, block: byRows ? undefined : "tensor" });
  const least = leastScales.reduce((a, b) => Math.max(a, b), 0);
  grid.scales.set(grid.scales.map((scale, row) => Math.max(scale, byRows ? (leastScales[row] ?? 0) : least)));

  const codes = roundToNearest(weights, grid);
  if (arithmetic && layout.takesGptq && seen.length > 0) await refine(layout, weights, grid, codes, seen, arithmetic);
  const residual = residualOf(weights, grid, codes);
  const stored = new Int8Array(codes.length);
  for (let at = 0; at < codes.length; at++) stored[positions[at] ?? 0] = codes[at] ?? 0;
  return {
    codes: Tensor.of("int8", weight.dims, stored),
    scales: byRows ? Tensor.of("float", [rows], grid.scales) : Tensor.of("float", [], grid.scales.slice(0, 1)),
    corrections: inputs.map((each) => (each?.count ? correctionFor(layout, residual, each.mean) : undefined)),
    noise: powerOf(residual, importance) / (powerOf(weights, importance) || 1),
  };
}

/** Replaces the codes with those of GPTQ. */
async function refine(
  layout: Layout,
  weights: Matrix,
  grid: Grid,
  codes: Int16Array,
  inputs: readonly LayerInputs[],
  arithmetic: Arithmetic,
): Promise<void> {
  const { rows, columns, groups, channels } = layout;
  const height = rows / groups;
  const patches = inputs.map((each) => each.readRows());
  // A block must not part the two weights of a pair, which an odd number of channels would make it do.
  const blocks = channels % 2 === 0 ? Math.ceil(columns / BLOCK_COLUMNS) : 1;
  const width = 2 * Math.ceil(channels / blocks / 2);
  for (let group = 0; group < groups; group++) {
    const [top, bottom] = [group * height, (group + 1) * height];
    for (let start = 0; start < channels; start += width) {
      const end = Math.min(channels, start + width);
      const [read, own] = [layout.patchColumns(group, start, end), layout.columnsAt(channels, start, end - start)];
      const batches = patches.map((each) => pick(each, read));
      const moments = await momentsOf(batches, arithmetic);
      const feedback = moments && (await feedbackOf(moments, arithmetic));
      if (!feedback) continue;
      const [scales, zeroPoints] = [grid.scales.subarray(top, bottom), grid.zeroPoints.subarray(top, bottom)];
      const part = pick(rowsOf(weights, top, bottom), own);
      const found = await roundWithGptq(part, { ...grid, scales, zeroPoints }, feedback, arithmetic);
      for (let row = top, at = 0; row < bottom; row++) {
        for (const column of own) codes[row * columns + column] = found[at++] ?? 0;
      }
    }
  }
}

function correctionFor(layout: Layout, residual: Matrix, mean: Float32Array): Float32Array {
  const { rows, groups } = layout;
  const [correction, height] = [new Float32Array(rows), rows / groups];
  for (let group = 0; group < groups; group++) {
    const { data } = pick({ rows: 1, columns: mean.length, data: mean }, layout.patchColumns(group));
    correction.set(biasCorrection(rowsOf(residual, group * height, (group + 1) * height), data), group * height);
  }
  return correction;
}

/** A copy with these columns. */
function pick({ rows, columns, data }: Matrix, picked: Int32Array): Matrix {
  const part = zeros(rows, picked.length);
  for (let row = 0, at = 0; row < rows; row++) {
    for (let index = 0; index < picked.length; index++)
      part.data[at++] = data[row * columns + (picked[index] ?? 0)] ?? 0;
  }
  return part;
}

function powerOf({ rows, columns, data }: Matrix, importance: Float32Array | undefined): number {
  let power = 0;
  for (let row = 0, at = 0; row < rows; row++) {
    for (let column = 0; column < columns; column++) power += (data[at++] ?? 0) ** 2 * (importance?.[column] ?? 1);
  }
  return power;
}
