import { withNestedNodes } from "../../analysis/calls";
import { costsOfNodes } from "../../analysis/cost-ranking/node-costs";
import { shapesAtDefaultSizes } from "../../analysis/default-sizes";
import { UserError } from "../../ir/errors";
import type { Model } from "../../ir/model";
import type { Node } from "../../ir/node";
import { eitherOf, quoted } from "../../ir/wording";
import type { Target } from "../../targets/target";
import { type QuantizeRequest, type Scheme, schemesOf } from "./scheme";

/** A model whose convolutions do more than this share of its arithmetic gains little unless they are quantized. */
const CONVOLUTION_SHARE = 0.5;

/** Throws a `UserError` if the target has no such scheme. */
export function chooseScheme(
  model: Model,
  target: Target,
  request: Pick<QuantizeRequest, "scheme" | "bits" | "dims">,
): Scheme {
  const { precisions = {} } = target.definition;
  const possible = schemesOf(target);
  const asked = request.scheme === "auto" ? (request.bits === 4 ? "weights" : undefined) : request.scheme;
  if (request.bits === 4 && asked !== "weights") {
    throw new UserError(`The scheme ${quoted(request.scheme)} has 8 bits. Only \`weights\` has 4.`);
  }
  const widths = precisions.weights?.bits;
  const isWeightsAlone = asked === "weights" || (!asked && possible.length === 1 && possible[0] === "weights");
  if (isWeightsAlone && request.bits && widths && !widths.includes(request.bits)) {
    throw new UserError(
      `${target.title} runs weights in ${eitherOf(widths.map(String))} bits, and not in ${request.bits}.`,
    );
  }
  if (asked && possible.includes(asked)) return asked;
  const fast = possible.filter((scheme) => precisions[scheme]);
  const isStatic =
    fast.includes("static") && fast.includes("dynamic") && convolutionShare(model, request) > CONVOLUTION_SHARE;
  const chosen = isStatic ? "static" : fast[0];
  if (!asked && chosen) return chosen;
  const others = possible.length > 0 ? `Choose ${eitherOf(possible.map(quoted))}.` : "";
  const halves = precisions.floats?.includes("float16") ? "The pass `float16` halves the model's size there." : "";
  const lack = asked ? `does not run the scheme ${quoted(asked)}` : "runs no quantized form faster than float";
  throw new UserError(`${target.title} ${lack}. ${others || halves}`.trimEnd());
}

export function convolutionShare(model: Model, { dims }: Pick<QuantizeRequest, "dims">): number {
  const isConvolution = (node: Node): boolean => node.is("Conv") || node.is("ConvTranspose");
  let [convolutions, all] = [0, 0];
  for (const { node, multiplyAdds, bytes } of costsOfNodes(model, shapesAtDefaultSizes(model, dims).shapes)) {
    // Where sizes depend on data, the weights are all that can be counted.
    const work = multiplyAdds || (node.is("Gather") ? 0 : bytes);
    all += work;
    if (withNestedNodes([node]).some(isConvolution)) convolutions += work;
  }
  return all > 0 ? convolutions / all : 0;
}
