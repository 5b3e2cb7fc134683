// Which spelling of a fused operator to write: the standard one where the target runs it and the opset has it, and
// otherwise ONNX Runtime's own.
import type { Node } from "../../ir/node";
import { quoted } from "../../ir/wording";
import { schemaAt, schemaVersions } from "../../ops/schemas";
import type { Context } from "../../rewrite/context";
import { refuse, type Refusal } from "../../rewrite/rule";
import { splitOperatorName, type Target } from "../../targets/target";

export const MICROSOFT = "com.microsoft";

export const operatorRefusals = {
  "needs-newer-opset": "The target runs a pattern fused only as a standard operator that the model's opset lacks.",
  "no-faster-fused": "The target takes the fused operator, but runs it no faster than the nodes that spell it out.",
};

export type Choice = { readonly kind: "standard" | "runtime"; readonly name: string };

/** `runtime` is ONNX Runtime's own operator. There is no choice, and nothing to say, where the target takes neither. */
export function chooseOperator(
  names: { readonly standard?: string; readonly runtime: string },
  root: Node,
  target: Target,
  context: Context,
): Choice | Refusal<keyof typeof operatorRefusals> | undefined {
  const { standard, runtime } = names;
  const runs = (name: string): boolean => target.profile.fusedOperators.includes(name);
  const isStandardRun = standard !== undefined && runs(standard);
  if (isStandardRun && schemaAt(standard, "", context.opset)) return { kind: "standard", name: standard };
  if (runs(runtime)) return { kind: "runtime", name: runtime };
  if (!isStandardRun && target.rulesFor({ ...splitOperatorName(runtime), overload: "" })) {
    const message = `${quoted(root.label)} stays unfused, because ${quoted(runtime)} is not among the operators that ${target.title} runs well.`;
    return refuse("no-faster-fused", root, message);
  }
  const since = isStandardRun ? schemaVersions(splitOperatorName(standard).opType)[0]?.sinceVersion : undefined;
  if (standard === undefined || since === undefined) return undefined;
  const message = `${target.title} runs ${quoted(standard)} as one operator, which opset ${context.opset} lacks.`;
  return refuse("needs-newer-opset", root, message, `Move the model to opset ${since} (\`--opset ${since}\`).`);
}
