import * as v from "valibot";
import { loadTarget } from "../../targets/load";
import { definePass } from "../pass";
import { actions, titleFor } from "./actions";
import { inspectQuantized } from "./hazards";
import { applyToProducts } from "./products/apply";
import { productsPlanSchema } from "./products/plan";
import { options, USUAL_TARGET } from "./scheme";
import { applyStatic } from "./static/apply";
import { staticPlanSchema } from "./static/plan";

const planSchema = v.variant("scheme", [productsPlanSchema, staticPlanSchema]);

/**
 * @pass quantize
 * Stores weights in 8 or 4 bits, and makes the model compute in integers where the target does that well. The pass
 * measures which layers suffer, and spends the least time and bytes that meet [the
 * budget](docs/reference/accuracy.md#budgets). Without a target, it works for `cpu`.
 *
 * | Scheme | What it writes | The default for |
 * |---|---|---|
 * | `dynamic` | int8 weights, with activations quantized at run time | `cpu` and `wasm` |
 * | `static` | Q/DQ pairs with ranges from your samples | `qnn`, `nnapi`, `tensorrt`, `openvino`, and convolutional networks on `cpu` and `wasm` |
 * | `weights` | Weights in blocks of 4 or 8 bits | `webgpu`, `webgpu-native`, `cuda`, and any target with `--bits 4` |
 *
 * The pass refuses a scheme that the target lacks. A layer that the target would refuse or compute wrongly stays in
 * float, as does a weight that is also an input. Functions with such layers are inlined first. The int8 weights never
 * saturate on x86 processors without VNNI, so results are the same there.
 *
 * **`dynamic` and `weights`** take each `MatMul` and `Gemm` with a constant matrix, and each `Gather` from a table,
 * also inside `If`, `Loop` and `Scan`. They leave convolutions, recurrent layers and `Gemm` with `transA` in float.
 * With two real samples or more, a layer's codes may be tuned by GPTQ.
 *
 * - `dynamic` smooths or rotates a layer's channels, gives each token its own scale, or lets the layer compute in float
 *   with 16-bit weights, as the budget needs. Without a scale for each token, a result depends slightly on the other
 *   entries of its batch.
 * - `weights` starts each layer at 4 bits, or at 8 with `--bits 8`, and raises it as the budget needs. It asks for
 *   size, so its result can be slower than float. It writes `MatMulNBits`, or for TensorRT `DequantizeLinear`. On
 *   `webgpu` and `tensorrt`, tables stay in float.
 *
 * **`static`** needs real samples, and they should be as varied as real inputs, because a range clips what goes beyond
 * it. The pass first simplifies the model and fits it to the target. It moves the model to opset 13, or to 21 if the
 * target has 16-bit activations. Each layer then gets 8 bits, 16 bits or float.
 *
 * - On `cpu` and `wasm`, a layer that computes in float may still store its weight in 8 bits. The pass times its result
 *   on one thread, and if that is slower than float, it quantizes only the weights. `cpu` needs the native runtime for
 *   that, and a model with under 10 million multiply-adds or with `--low-precision` is not timed.
 * - `qnn` and `nnapi` need fixed sizes, and the samples must have those sizes.
 * - Layers inside `If`, `Loop` and `Scan` stay in float. So do recurrent layers, float16 weights, a `Concat` after the
 *   last layer, and a detector's stages after its choice of boxes.
 * - Networks with `HardSwish` or SiLU before depthwise convolutions, such as MobileNetV3, lose much in 8 bits. Give
 *   them many samples, and expect more gain in size than in time.
 * - A `Max` whose result is named `…_stays_float` changes no number. It keeps ONNX Runtime from quantizing a float
 *   layer by itself.
 * - On `cpu` and `wasm`, the reported error is that of the runtime's integer kernels. For other targets, the pairs are
 *   computed as ONNX defines them, and the search aims 0.5 dB above the budget.
 *
 * A saved recipe knows the weights that it was made for. On retrained weights, `dynamic` and `weights` keep their
 * decisions and round anew, while `static` leaves the changed layers in float.
 */
export const quantize = definePass<typeof options, v.InferOutput<typeof planSchema>>({
  id: "quantize",
  title: "Quantize",
  changes: "numbers",
  options,
  planSchema,
  inspect: (model, { target }) => inspectQuantized(model, target),
  actions,
  titleFor,
  async plan(model, request, progress) {
    const [{ chooseScheme }, { withBench }] = await Promise.all([import("./choose"), import("../budget/bench")]);
    const target = loadTarget(request.target ?? USUAL_TARGET);
    const scheme = chooseScheme(model, target, request);
    return withBench(model, request, progress, async (bench) => {
      const job = { bench, target, request };
      if (scheme === "static") return (await import("./static/search")).planStatic(job);
      return (await import("./products/search")).planProducts(job, scheme);
    });
  },
  apply(editor, request, plan) {
    return plan.scheme === "static" ? applyStatic(editor, request, plan) : applyToProducts(editor, request, plan);
  },
});
