// A pass that checks itself by running keeps the outcome as its plan. A recipe replays that, perhaps on another export.
import { createHash } from "node:crypto";
import * as v from "valibot";
import type { Model } from "../../ir/model";
import { allNodes } from "../../ir/walk";
import { typeText } from "../../runtime/inputs";

export const checkSchema = v.object({
  verdict: v.picklist(["same", "unchecked"]),
  report: v.string(),
  graphs: v.string(),
});

export type Check = v.InferOutput<typeof checkSchema>;

/** Recognizes the graphs that were checked. Other weights do not change how a size is followed or a model is joined. */
export function digestOfGraphs(...models: readonly Model[]): string {
  const hash = createHash("sha256");
  for (const model of models) {
    for (const { type } of model.graph.inputs) hash.update(typeText(type));
    for (const { opType, inputs } of allNodes(model))
      hash.update(`${opType}(${inputs.map((input) => input?.name).join()})`);
  }
  return hash.digest("hex").slice(0, 16);
}

/** What the plan says about these models. Call it before they are changed. */
export function checkFor({ verdict, report, graphs }: Check, ...models: readonly Model[]): Omit<Check, "graphs"> {
  if (graphs === digestOfGraphs(...models)) return { verdict, report };
  return {
    verdict: "unchecked",
    report: "The result was not checked by running, because the recipe's check was made on another graph.",
  };
}
