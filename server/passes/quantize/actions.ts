// What the editor offers. Its target is a setting that many leave alone, so the CPU is always among the choices.
import { literalOf } from "../../analysis/literals";
import type { Model } from "../../ir/model";
import { allNodes } from "../../ir/walk";
import { loadTarget } from "../../targets/load";
import type { PassAction, PassContext } from "../pass";
import { weightIn } from "./products/weight";
import { type options, schemesOf, USUAL_TARGET } from "./scheme";

type Context = Pick<PassContext<typeof options>, "target" | "scheme" | "bits">;

export function titleFor({ target = USUAL_TARGET, scheme, bits }: Context): string {
  const whom = target === USUAL_TARGET ? "the CPU" : loadTarget(target).title;
  if (bits === 4) return `Quantize the weights to 4 bits for ${whom}`;
  return `Quantize for ${whom}${scheme === "auto" ? "" : `, by the scheme ${scheme}`}`;
}

export function actions(model: Model, { target = USUAL_TARGET }: Context): PassAction[] {
  const nodes = allNodes(model);
  // A function's weights are mostly its arguments, which only inlining would show.
  const hasProducts = nodes.some(
    (node) =>
      (node.is("MatMul") || node.is("Gemm") || node.is("Gather")) &&
      (model.functionOf(node.graph) ?? weightIn(model, node.inputs[node.is("Gather") ? 0 : 1], false)),
  );
  const hasConvolutions = nodes.some(
    (node) =>
      (node.is("Conv") || node.is("ConvTranspose")) &&
      (model.functionOf(node.graph) ?? (node.inputs[1] && literalOf(model, node.inputs[1]))),
  );
  if (!hasProducts && !hasConvolutions) return [];
  const offer = (name: string, bits?: 4): PassAction => ({
    title: titleFor({ target: name, scheme: "auto", bits }),
    options: { target: name, ...(bits && { bits }) },
  });
  const schemes = schemesOf(loadTarget(target));
  const targets = new Set([...(schemes.length > 0 ? [target] : []), USUAL_TARGET]);
  const [first = USUAL_TARGET] = targets;
  return [
    ...Array.from(targets, (name) => offer(name)),
    ...(hasProducts ? [offer(schemes.includes("weights") ? target : USUAL_TARGET, 4)] : []),
    { ...offer(first), title: "Quantize by another scheme", asks: { option: "scheme" } },
  ];
}
