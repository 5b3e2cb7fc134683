import { currentShapes } from "../../analysis/current-shapes";
import { sizesOfInputs } from "../../analysis/unnamed-dims";
import { cloneModel } from "../../ir/clone";
import type { Model } from "../../ir/model";
import { allNodes } from "../../ir/walk";
import { inputsOf } from "../../runtime/inputs";
import type { Values } from "../../runtime/messages";

/** For verifying: a copy that errs as a device that computes in float16 does, unless the model computes nothing so. */
export async function onDevice(model: Model, feeds: readonly Values[]): Promise<Model | undefined> {
  const shapes = currentShapes(model);
  const computesHalves = allNodes(model).some(
    (node) =>
      !node.is("Constant") &&
      !node.is("Cast") &&
      node.outputs.some((output) => output && shapes.elementTypeOf(output) === "float16"),
  );
  if (!computesHalves) return undefined;
  const { imitateFloat16 } = await import("./imitation");
  const sizes = sizesOfInputs(inputsOf(model), ({ value }) => feeds.flatMap((feed) => feed.get(value.name) ?? []));
  return imitateFloat16(cloneModel(model).model, sizes);
}
