// Runs the fitting samples, and hands over what each layer reads.
import { currentShapes } from "../../../analysis/current-shapes";
import { isStatic } from "../../../analysis/shapes";
import { sizesOfInputs } from "../../../analysis/unnamed-dims";
import { elementCountOf } from "../../../ir/element-type";
import type { Model } from "../../../ir/model";
import type { Value } from "../../../ir/value";
import { Padding } from "../../../measure/padding";
import { type Occurrence, visitValues } from "../../../measure/values/across-samples";
import { PartRunner } from "../../../measure/values/parts";
import { numbersOf } from "../../../runtime/data";
import { inputsOf } from "../../../runtime/inputs";
import type { Values } from "../../../runtime/messages";
import type { Bench } from "../../budget/bench";
import { type Matrix, zeros } from "../numerics/matrix";
import type { Layer } from "./layers";
import type { Batch } from "./statistics";

/** More tokens than this add little to the second moments. A layer's inputs are held at once, so their size is limited. */
const [ENOUGH_TOKENS, MOST_ELEMENTS] = [8192, 1 << 24];
/** One sample may have any number of tokens, but too few samples show too little. */
const [LEAST_SAMPLES, MOST_SAMPLES] = [4, 256];

/** `tokens` is how many rows the layer's products read in a sample, on average. */
type Observer = (layer: Layer, batches: readonly Batch[], tokens: number) => Promise<void>;

/** Tells `observe` of each layer once. One that no sample reaches, or that has no product, has no batches. */
export async function observeLayers(
  bench: Bench,
  model: Model,
  layers: readonly Layer[],
  observe: Observer,
): Promise<void> {
  const feeds = enoughFeeds(bench, model, layers);
  const paddings = feeds.map((feed) => new Padding(model, feed));
  const states = layers.map((layer) => {
    const inputs = new Set(layer.products.map(({ input }) => input));
    return { layer, inputs, missing: inputs.size, batches: new Array<Batch>(), rows: 0 };
  });
  const byInput = new Map(states.flatMap((state) => Array.from(state.inputs, (input) => [input, state] as const)));
  const open = new Set(states);
  const close = async (state: (typeof states)[number]): Promise<void> => {
    open.delete(state);
    bench.progress(`Measuring what the layers read (${states.length - open.size} of ${states.length})`);
    await observe(state.layer, state.batches.splice(0), state.rows / feeds.length / Math.max(1, state.inputs.size));
  };
  const visit = async (value: Value, occurrences: readonly Occurrence[]): Promise<void> => {
    const state = byInput.get(value);
    if (!state) return;
    const { width } = state.layer;
    const rows = occurrences.reduce((sum, { data }) => sum + elementCountOf(data.dims) / width, 0);
    const room = Math.min(ENOUGH_TOKENS, MOST_ELEMENTS / width) / state.inputs.size;
    state.rows += rows;
    for (const { sample, data } of occurrences) {
      const inputs = matrixOf(numbersOf(data), width);
      const padded = paddings[sample]?.of(value, data.dims.with(-1, 1));
      if (inputs.rows > 0) state.batches.push(thinned({ inputs, padded }, room / rows));
    }
    if (--state.missing === 0) await close(state);
  };
  if (byInput.size > 0) await visitValues(new PartRunner(model, feeds, bench.open), model.graph, byInput.keys(), visit);
  for (const state of open) await close(state);
}

function matrixOf(numbers: Float32Array | Float64Array, columns: number): Matrix {
  const data = numbers instanceof Float32Array ? numbers : new Float32Array(numbers);
  return { rows: data.length / columns, columns, data };
}

/** About this share of the rows, evenly spaced. The first stays, since it is often the one that stands out. */
function thinned({ inputs, padded }: Batch, share: number): Batch {
  if (share >= 1) return { inputs, padded };
  const { rows, columns, data } = inputs;
  const kept = zeros(Math.ceil(rows * share), columns);
  const sources = Array.from({ length: kept.rows }, (_, row) => Math.floor((row * rows) / kept.rows));
  sources.forEach((source, row) =>
    kept.data.set(data.subarray(source * columns, (source + 1) * columns), row * columns),
  );
  return { inputs: kept, padded: padded && Uint8Array.from(sources, (source) => padded[source] ?? 0) };
}

function enoughFeeds({ fitting }: Bench, model: Model, layers: readonly Layer[]): Values[] {
  const first = fitting[0]?.read();
  const sizes = sizesOfInputs(inputsOf(model), ({ value }) => [first?.get(value.name) ?? []].flat());
  const shapes = currentShapes(model, sizes);
  const tokens = layers
    .flatMap(({ products }) => products.map(({ input }) => shapes.shapeOf(input)))
    .flatMap((shape) => (isStatic(shape) ? elementCountOf(shape.slice(0, -1)) : []))
    .sort((a, b) => a - b);
  const wanted = Math.ceil(ENOUGH_TOKENS / (tokens[tokens.length >> 1] ?? 256));
  const count = Math.min(fitting.length, Math.max(LEAST_SAMPLES, Math.min(MOST_SAMPLES, wanted)));
  return Array.from(
    { length: count },
    (_, at) => fitting[Math.floor((at * fitting.length) / count)]?.read() ?? [],
  ).flat();
}
