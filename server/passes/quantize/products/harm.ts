// Measures what quantizing each layer alone does to the outputs. One model has every layer in both forms, and an input
// that chooses, so that it loads only once.
import { required } from "../../../ir/errors";
import { Tensor } from "../../../ir/tensor";
import { tensorType } from "../../../ir/type";
import type { Value } from "../../../ir/value";
import { ErrorSum } from "../../../measure/error";
import { Padding } from "../../../measure/padding";
import { pinRandomness } from "../../../measure/verify/randomness";
import { makeData } from "../../../runtime/data";
import type { Bench } from "../../budget/bench";
import type { Candidates } from "./candidates";
import type { Treated } from "./treated";

/** The runs together do about this many multiply-adds in the native runtime, which takes a minute or two. */
const WORK = 3e12;
const WASM_SLOWDOWN = 8;
const MOST_SAMPLES = 6;
/** Threads that spin between runs would slow down the comparing that is done meanwhile. */
const NO_SPINNING = { "intra_op.allow_spinning": "0" };

/** The noise power for each layer, as a share of the outputs' own. `multiplyAdds` are those of one sample. */
export async function measureHarm(
  bench: Bench,
  candidates: Candidates,
  all: readonly Treated[],
  multiplyAdds: number,
): Promise<number[]> {
  let chooser: Value | undefined;
  const { model } = candidates.build(all, (editor) => {
    const { graph } = editor.model;
    const place = graph.first ? { before: graph.first } : { endOf: graph };
    const input = (chooser = editor.newValue(graph, "quantized_layer"));
    editor.addDeclaration("input", graph, input, tensorType("int32", []));
    return all.map((_, index) => {
      const [number, gate] = [editor.newValue(graph, `layer_${index}`), editor.newValue(graph, `gate_${index}`)];
      editor.setInitializer(number, Tensor.of("int32", [], Int32Array.of(index)));
      editor.addNode({ opType: "Equal", inputs: [input, number], outputs: [gate] }, place);
      return gate;
    });
  });
  const { seeds, isRandom } = pinRandomness(model, model);
  const fetched = bench.judged.map(({ name }) => name);
  const session = bench.open({ model, fetched, optimized: true, seeds, reloads: isRandom, config: NO_SPINNING });

  const work = bench.basis.runtime.name === "wasm" ? WORK / WASM_SLOWDOWN : WORK;
  const affordable = Math.round(work / (all.length * multiplyAdds));
  const count = Math.min(bench.fitting.length, MOST_SAMPLES, Math.max(1, affordable));
  const sums = all.map(() => bench.judged.map(() => new ErrorSum()));
  for (let sample = 0; sample < count; sample++) {
    const feed = required(
      bench.fitting[Math.floor(((sample + 0.5) * bench.fitting.length) / count)],
      "a sample",
    ).read();
    const run = (layer: number) =>
      session.run(
        new Map(feed).set(
          required(chooser, "the chooser").name,
          makeData("int32", [], () => layer),
        ),
      );
    const reference = await run(-1);
    const padding = new Padding(bench.model, feed);
    const outputs = bench.judged.map((value) => {
      const before = reference.get(value.name);
      return { name: value.name, before, padded: before && padding.of(value, before.dims) };
    });
    for (const [layer, ofLayer] of sums.entries()) {
      bench.progress(`Ranking the layers by their harm (${sample * all.length + layer + 1} of ${count * all.length})`);
      const results = await run(layer);
      for (const [index, { name, before, padded }] of outputs.entries()) {
        const after = results.get(name);
        if (before && after) ofLayer[index]?.add(ErrorSum.of(before, after, padded));
      }
    }
  }
  return sums.map((ofLayer) => ofLayer.reduce((harm, { sqnr }) => harm + 10 ** (-sqnr / 10), 0));
}
