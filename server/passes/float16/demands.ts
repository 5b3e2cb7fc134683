// Why a node cannot compute in float16, whatever the user wants: its schema, the runtime, the target or quantization.
import { cloneModel } from "../../ir/clone";
import { Editor } from "../../ir/editor";
import type { ElementType } from "../../ir/element-type";
import { type Node, operatorName } from "../../ir/node";
import { allNodes } from "../../ir/walk";
import { quoted, uncapitalized } from "../../ir/wording";
import { hasKernel, runtimes } from "../../ops/runtime-kernels";
import { parameterAt } from "../../ops/schemas";
import { isQuantizationBoundary, isRandom } from "../../ops/traits";
import { isReserved } from "../../rewrite/facts";
import { isInQuantizedUnit } from "../../rewrite/guards";
import { currentJudge } from "../../targets/judge";
import type { Target } from "../../targets/target";
import { failuresOf } from "../legalize/verdicts";
import { convert } from "./convert";
import { hasBody } from "./levels";
import type { Objection } from "./objections";
import { onlyMoves, scatters } from "./operators";
import type { Signatures } from "./signatures";

export function demandOf(signatures: Signatures, node: Node): Objection | undefined {
  if (isQuantizationBoundary(node) || isInQuantizedUnit(node))
    return {
      clause: "it is quantized, and runtimes choose their integer kernels by its float32 scales",
      coversWeights: true,
    };
  if (isReserved(node)) return { clause: "another pass has put it there", coversWeights: true };
  if (hasBody(signatures.model, node)) return undefined;
  const { obstacle } = signatures.of(node);
  if (obstacle !== undefined) return { clause: obstacle, coversWeights: true };
  if (isRandom(node, undefined, () => undefined) && !node.is("Dropout"))
    return { clause: "it draws random numbers, which would be others in float16" };
  if (failsDespiteKernel(node)) return { clause: `ONNX Runtime fails on this ${quoted(node.opType)} in float16` };
  const runtime = runtimes.find(
    (each) => loadsAs(signatures, node, each, "float") && !loadsAs(signatures, node, each, "float16"),
  );
  return runtime && { clause: `ONNX Runtime ${runtime.release} has no ${quoted(operatorName(node))} for float16` };
}

/** The table of kernels has these for float16, but ONNX's backend tests show them to throw or to be wrong. */
function failsDespiteKernel(node: Node): boolean {
  if (node.is("Attention"))
    return node.outputs[3] !== undefined || node.int("q_num_heads") !== node.int("kv_num_heads");
  return node.is("MeanVarianceNormalization") || (scatters(node) && !onlyMoves(node));
}

function loadsAs(signatures: Signatures, node: Node, runtime: (typeof runtimes)[number], type: ElementType): boolean {
  const { model, shapes } = signatures;
  const [schema, slots] = [signatures.schemaOf(node), signatures.of(node)];
  const binding = new Map<string, ElementType>();
  for (const side of ["inputs", "outputs"] as const) {
    node[side].forEach((value, index) => {
      // The runtime's own operators name their type variables by the positions of their inputs.
      const variable =
        schema?.domain === "" ? parameterAt(schema[side], index)?.type : side === "inputs" && String(index);
      const bound = slots[side][index] === "follows" ? type : value && shapes.elementTypeOf(value);
      if (variable && bound && value && signatures.canCast(value)) binding.set(variable, bound);
    });
  }
  return hasKernel(runtime, operatorName(node), model.opset(node.domain, node.graph) ?? 0, binding);
}

/** The nodes that a target takes in float32, and would not in float16. */
export function demandsOfTargets({ model }: Signatures, targets: readonly Target[]): Map<Node, Objection> {
  const demands = new Map<Node, Objection>();
  if (targets.length === 0) return demands;
  const copy = cloneModel(model);
  convert(new Editor(copy.model), { to: "float16", treatmentOf: () => "convert", keepsCasts: true });
  for (const target of targets) {
    const [before, after] = [currentJudge(model, target), currentJudge(copy.model, target)];
    for (const node of allNodes(model)) {
      if (hasBody(model, node)) continue;
      const [failure] = failuresOf(after.verdictOf(copy.nodeFor(node)));
      if (!failure || before.verdictOf(node).kind === "refused") continue;
      demands.set(node, {
        clause: `${target.title} refuses it in float16 (${uncapitalized(failure.condition).replace(/\.$/, "")})`,
      });
    }
  }
  return demands;
}
