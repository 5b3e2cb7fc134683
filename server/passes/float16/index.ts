import { currentShapes } from "../../analysis/current-shapes";
import { trainingGraphs } from "../../formats/binary/kept-fields";
import { UserError } from "../../ir/errors";
import type { Model } from "../../ir/model";
import { allGraphs, valuesDefinedIn } from "../../ir/walk";
import { definePass } from "../pass";
import { applyFloat16, applyFloat32 } from "./apply";
import { float16Options, float16PlanSchema, type Float16Request, portsNamed } from "./options";
import { Signatures } from "./signatures";
import type { Precision } from "./tensors";

/** From this opset on, operators broadcast as NumPy does, and ONNX Runtime runs them. */
const OLDEST_OPSET = 7;

function canConvert(model: Model, to: Precision): boolean {
  const { concerns } = new Signatures(model, currentShapes(model), to);
  return allGraphs(model).some((graph) => valuesDefinedIn(graph).some(concerns));
}

/** Throws before anything has run, if the request cannot be carried out. */
function requireConvertible(model: Model, { toFloat32, weightsOnly, convertPorts }: Float16Request): void {
  const to = toFloat32 ? "float" : "float16";
  if (toFloat32 && weightsOnly) throw new UserError("Give `--weights-only` or `--to-float32`, but not both.");
  if (trainingGraphs(model).length > 0)
    throw new UserError("The model has training graphs, which would no longer suit its weights in another float type.");
  const opset = model.opset() ?? 0;
  if (opset < OLDEST_OPSET) {
    const has = opset === 0 ? "imports no standard operators" : `has opset ${opset}`;
    throw new UserError(
      `The model ${has}, and converting it needs opset ${OLDEST_OPSET} or later. Give \`--opset 13\` too.`,
    );
  }
  if (!canConvert(model, to))
    throw new UserError(`The model has no ${toFloat32 ? "float16" : "float32"} values to convert.`);
  portsNamed(model, convertPorts, new Signatures(model, currentShapes(model), to).concerns);
}

const titles = {
  all: "Convert to float16",
  weights: "Store the weights in float16",
  back: "Convert from float16 to float32",
};

/**
 * @pass float16
 * Converts weights and arithmetic to float16, which halves a model and suits GPUs. The pass runs your samples, meets [a
 * budget](docs/reference/accuracy.md#budgets), and gives the reason for each node that stays in float32. Inputs and
 * outputs keep their types unless `--convert-ports` names them.
 *
 * First it fuses spelled-out normalizations, whose squares overflow from 256 on. It lowers the fills of attention masks
 * to -10,000, which gives a wholly hidden row other weights. It also rescales layers that would overflow by a power of
 * two, which changes no digit. These nodes then stay in float32:
 *
 * - Nodes with a value beyond 16,384 on any sample, or with a sum whose terms' magnitudes pass 32,768.
 * - Nodes with a constant beyond 65,504, or with a factor or an epsilon below 6.1e-5.
 * - Arithmetic on sizes and positions, and the coordinates of `NonMaxSuppression`, `RoiAlign`, `GridSample` and
 *   `Resize`.
 * - The nodes that cause the most error, as far as the budget needs.
 * - Quantized, random and unknown operators, and those that ONNX, its runtime or the target lacks in float16. Only
 *   these cannot be forced to float16.
 *
 * Such a node still has its weights stored in float16, unless that does harm too.
 *
 * ONNX Runtime computes float16 in float32 on a CPU, so a model that gives zeros on a GPU can look right there. The
 * pass therefore judges an imitation that rounds and overflows as the WebGPU provider does, and aims 2 dB above the
 * budget. The imitation does not flush subnormal numbers to zero, and does not see inside a recurrent layer or a fused
 * attention.
 *
 * The model needs opset 7 or later and no training graphs. A weight that is also an input stays in float32 until you
 * freeze it. A branch that no sample takes is converted by the graph alone. Sums grow with the input, so give samples
 * that are as long as real inputs.
 */
export const float16 = definePass({
  id: "float16",
  title: titles.all,
  changes: "numbers",
  options: float16Options,
  planSchema: float16PlanSchema,
  actions: (model) => [
    ...(canConvert(model, "float16")
      ? [
          { title: titles.all },
          { title: titles.weights, options: { weightsOnly: true } },
          {
            title: `${titles.all}, with some inputs and outputs… (changes the model's interface)`,
            asks: { option: "convertPorts" },
          },
        ]
      : []),
    ...(canConvert(model, "float") ? [{ title: titles.back, options: { toFloat32: true } }] : []),
  ],
  titleFor: ({ toFloat32, weightsOnly, convertPorts }) =>
    (toFloat32 ? titles.back : weightsOnly ? titles.weights : titles.all) +
    (convertPorts.length > 0 ? " (changes the model's interface)" : ""),
  async plan(model, request, progress) {
    requireConvertible(model, request);
    if (request.toFloat32) return null;
    const { planFloat16 } = await import("./plan");
    return planFloat16(model, request, progress);
  },
  apply: (editor, request, plan) =>
    plan && !request.toFloat32 ? applyFloat16(editor, request, plan) : applyFloat32(editor, request),
});
