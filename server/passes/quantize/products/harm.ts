// Measures what quantizing each layer alone does to the outputs. One model has every layer in both forms, and an input
// that chooses, so that it loads only once.
import { currentShapes } from "../../../analysis/current-shapes";
import { Editor } from "../../../ir/editor";
import { elementCountOf } from "../../../ir/element-type";
import { required } from "../../../ir/errors";
import type { Model } from "../../../ir/model";
import { Tensor } from "../../../ir/tensor";
import { tensorType } from "../../../ir/type";
import type { Value } from "../../../ir/value";
import { valuesDefinedIn } from "../../../ir/walk";
import { ErrorSum } from "../../../measure/error";
import { Padding } from "../../../measure/padding";
import { pinRandomness } from "../../../measure/verify/randomness";
import { int64s } from "../../../rewrite/term";
import { makeData, readerOf } from "../../../runtime/data";
import type { Values } from "../../../runtime/messages";
import type { Bench } from "../../budget/bench";
import type { Candidates } from "./candidates";
import type { Treated } from "./treated";

/** The runs together do about this many multiply-adds in the native runtime, which takes a minute or two. */
const WORK = 3e12;
const WASM_SLOWDOWN = 8;
const MOST_SAMPLES = 6;
/** Of a larger output, such as a language model's logits, only about this many elements are fetched and compared. */
const MOST_ELEMENTS = 1 << 17;

/** How the model gives one of the judged values. */
interface Outlet {
  readonly value: Value;
  /** Every n-th element, where the input `stride` is n. Without that, it is the value itself. */
  readonly name: string;
  readonly stride?: string;
  readonly shape?: string;
}

/** The noise power for each layer, as a share of the outputs' own. `multiplyAdds` are those of one sample. */
export async function measureHarm(
  bench: Bench,
  candidates: Candidates,
  all: readonly Treated[],
  multiplyAdds: number,
): Promise<number[]> {
  const { model, chooser } = gatedModel(candidates, all);
  const outlets = addOutlets(model, bench);
  const { seeds, isRandom } = pinRandomness(model, model);
  const fetched = outlets.flatMap(({ name, shape }) => (shape ? [name, shape] : name));
  const session = bench.open({ model, fetched, optimized: true, seeds, reloads: isRandom });

  const { fitting, basis } = bench;
  const affordable = Math.round(
    WORK / (basis.runtime.name === "wasm" ? WASM_SLOWDOWN : 1) / (all.length * multiplyAdds),
  );
  const count = Math.min(fitting.length, MOST_SAMPLES, Math.max(1, affordable));
  const sums = all.map(() => outlets.map(() => new ErrorSum()));
  for (let sample = 0; sample < count; sample++) {
    const given = required(fitting[Math.floor(((sample + 0.5) * fitting.length) / count)], "a sample").read();
    const [padding, feed] = [new Padding(bench.model, given), new Map(given)];
    const setStride = ({ stride }: Outlet, size: number): void => {
      if (stride)
        feed.set(
          stride,
          makeData("int64", [1], () => size),
        );
    };
    const run = (layer: number): Promise<Values> =>
      session.run(
        feed.set(
          chooser,
          makeData("int32", [], () => layer),
        ),
      );
    for (const outlet of outlets) setStride(outlet, MOST_ELEMENTS);
    const sizes = await run(-1);
    const masks = outlets.map((outlet) => {
      const dims = dimsIn(sizes, outlet);
      const stride = outlet.stride ? strideFor(dims) : 1;
      setStride(outlet, stride);
      return padding.of(outlet.value, dims)?.filter((_, index) => index % stride === 0);
    });
    const reference = await run(-1);
    for (const [layer, ofLayer] of sums.entries()) {
      bench.progress(`Ranking the layers by their harm (${sample * all.length + layer + 1} of ${count * all.length})`);
      const results = await run(layer);
      for (const [index, { name }] of outlets.entries()) {
        const [before, after] = [reference.get(name), results.get(name)];
        if (before && after) ofLayer[index]?.add(ErrorSum.of(before, after, masks[index]));
      }
    }
  }
  return sums.map((ofLayer) => ofLayer.reduce((harm, { sqnr }) => harm + 10 ** (-sqnr / 10), 0));
}

/** The input `chooser` has the index of the layer that is quantized. */
function gatedModel(candidates: Candidates, all: readonly Treated[]): { model: Model; chooser: string } {
  let chooser = "";
  const { model } = candidates.build(all, (editor) => {
    const { graph } = editor.model;
    const place = graph.first ? { before: graph.first } : { endOf: graph };
    const input = editor.newValue(graph, "quantized_layer");
    editor.addDeclaration("input", graph, input, tensorType("int32", []));
    chooser = input.name;
    return all.map((_, index) => {
      const [number, gate] = [editor.newValue(graph, `layer_${index}`), editor.newValue(graph, `gate_${index}`)];
      editor.setInitializer(number, Tensor.of("int32", [], Int32Array.of(index)));
      editor.addNode({ opType: "Equal", inputs: [input, number], outputs: [gate] }, place);
      return gate;
    });
  });
  return { model, chooser };
}

function addOutlets(model: Model, bench: Bench): Outlet[] {
  const [editor, { graph }, shapes] = [new Editor(model), model, currentShapes(bench.model)];
  const values = new Map(valuesDefinedIn(graph).map((value) => [value.name, value]));
  const add = (opType: string, ...inputs: Value[]): Value => {
    const result = editor.newValue(graph, `outlet_${opType}`);
    editor.addNode({ opType, inputs, outputs: [result] }, { endOf: graph });
    return result;
  };
  const constant = (number: number): Value => {
    const value = editor.newValue(graph, "outlet_constant");
    editor.setInitializer(value, int64s([number]));
    return value;
  };
  return bench.judged.map((value) => {
    const [copy, type] = [values.get(value.name), shapes.elementTypeOf(value)];
    if (!copy || (type !== "float" && type !== "float16")) return { value, name: value.name };
    const stride = editor.newValue(graph, "outlet_stride");
    editor.addDeclaration("input", graph, stride, tensorType("int64", [1]));
    const [flat, zero] = [add("Reshape", copy, constant(-1)), constant(0)];
    const thinned = add("Slice", flat, zero, constant(Number.MAX_SAFE_INTEGER), zero, stride);
    return { value, name: thinned.name, stride: stride.name, shape: add("Shape", copy).name };
  });
}

function dimsIn(results: Values, { name, shape }: Outlet): readonly number[] {
  const data = results.get(shape ?? name);
  if (!data || !shape) return data?.dims ?? [];
  return Array.from({ length: elementCountOf(data.dims) }, (_, axis) => readerOf(data)(axis));
}

/** It shares no factor with the last axis, so that every channel is met. */
function strideFor(dims: readonly number[]): number {
  const commonFactor = (a: number, b: number): number => (b === 0 ? a : commonFactor(b, a % b));
  let stride = Math.max(1, Math.floor(elementCountOf(dims) / MOST_ELEMENTS));
  while (stride > 1 && commonFactor(stride, dims.at(-1) ?? 1) > 1) stride++;
  return stride;
}
