// Runs the float model on the samples, and gathers each value's histogram and the inputs that each weight meets.
import type { Model } from "../../../ir/model";
import type { Node } from "../../../ir/node";
import type { Value } from "../../../ir/value";
import type { ScratchFile } from "../../../formats/files/scratch-file";
import { bytesOf } from "../../../ir/elements";
import type { TensorContent } from "../../../ir/tensor";
import { viewAs } from "../../../ops/kernels/numbers";
import type { DistributionRequest, Patches, PatchRequest, Window } from "../../../runtime/observations";
import type { Sample } from "../../../runtime/samples/read";
import type { Bench } from "../../budget/bench";
import { type Matrix, stacked } from "../numerics/matrix";
import { Histogram } from "./histogram";

/** What a layer has read: a row for each token, or for each place of a convolution's window. */
export class LayerInputs {
  count = 0;
  private sums: Float64Array = new Float64Array();
  private squares: Float64Array = new Float64Array();
  private readonly batches: TensorContent[] = [];

  /** The rows wait in the file, since those of all layers together can be larger than the model. */
  add({ count, rows, sums, squares }: Patches, file: ScratchFile): void {
    if (count === 0) return;
    this.count += count;
    this.sums = sums.map((sum, at) => sum + (this.sums[at] ?? 0));
    this.squares = squares.map((sum, at) => sum + (this.squares[at] ?? 0));
    if (rows) this.batches.push(file.append(bytesOf(rows)));
  }

  get mean(): Float32Array {
    return new Float32Array(this.sums.map((sum) => sum / this.count));
  }

  get power(): Float32Array {
    return new Float32Array(this.squares.map((sum) => sum / this.count));
  }

  readRows(): Matrix {
    const columns = this.sums.length;
    const parts = this.batches.map((content) => viewAs(Float32Array, content.read(0, content.byteLength)));
    return stacked(
      parts.map((data) => ({ rows: data.length / columns, columns, data })),
      columns,
    );
  }
}

export interface Wanted {
  readonly values: ReadonlyMap<Value, Omit<DistributionRequest, "name">>;
  /** `count` is for all samples together. */
  readonly layers: ReadonlyMap<Node, Omit<PatchRequest, "name">>;
}

export interface Observed {
  readonly sampleCount: number;
  readonly histograms: ReadonlyMap<Value, Histogram>;
  readonly inputs: ReadonlyMap<Node, LayerInputs>;
}

/** Automatic padding is taken to be the same on both sides, which is near enough for statistics. */
export function windowOf(conv: Node, kernel: readonly number[]): Window {
  const isPadded = conv.string("auto_pad")?.startsWith("SAME") ?? false;
  return kernel.map((size, axis) => {
    const [stride, dilation] = [conv.ints("strides")?.[axis] ?? 1, conv.ints("dilations")?.[axis] ?? 1];
    const padAt = (index: number): number =>
      isPadded ? Math.ceil(((size - 1) * dilation) / 2) : (conv.ints("pads")?.[index] ?? 0);
    return { size, stride, dilation, before: padAt(axis), after: padAt(axis + kernel.length) };
  });
}

export async function observe(
  bench: Bench,
  model: Model,
  samples: readonly Sample[],
  wanted: Wanted,
  file: ScratchFile,
  title: string,
): Promise<Observed> {
  const histograms = new Map(Array.from(wanted.values.keys(), (value) => [value, new Histogram()]));
  const inputs = new Map(Array.from(wanted.layers.keys(), (node) => [node, new LayerInputs()]));
  const distributions = Array.from(wanted.values, ([{ name }, request]) => ({ ...request, name }));
  const patches = Array.from(wanted.layers, ([node, request]) => ({
    ...request,
    name: node.inputs[0]?.name ?? "",
    count: Math.ceil(request.count / samples.length),
  }));
  const fetched = [...new Set([...distributions, ...patches].map(({ name }) => name))];
  const session = bench.open({ model, fetched });
  for (const [index, sample] of samples.entries()) {
    bench.progress(`${title} (sample ${index + 1} of ${samples.length})`);
    const request = await session.prepare(sample.read());
    const reply = await session.call("runAndObserve", { ...request, distributions, patches, seed: String(index) });
    const [histogramList, inputList] = [[...histograms.values()], [...inputs.values()]];
    for (const [at, distribution] of reply.distributions.entries()) histogramList[at]?.add(distribution);
    for (const [at, each] of reply.patches.entries()) inputList[at]?.add(each, file);
  }
  return { sampleCount: samples.length, histograms, inputs };
}
