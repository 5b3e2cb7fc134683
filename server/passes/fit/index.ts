import * as v from "valibot";
import { counted, listed, quoted } from "../../ir/wording";
import { DEFAULT_TARGET, loadTarget } from "../../targets/load";
import { toggle } from "../options/option";
import { only, sharedOptions } from "../options/shared";
import { definePass, type PassRequest } from "../pass";
import { declareResidualShapes, gainsByResidualShapes } from "./residual-shapes";
import { bestOpset, type FitRequest, Fitting } from "./search";

const options = {
  ownOpset: toggle({ help: "Leave the model at its own opset.", flag: false }),
  only,
  ...sharedOptions("keep", "skip", "exact", "dims", "target", "otherTargets", "minimumPartition", "splitByClass"),
};

const withTarget = (request: PassRequest<typeof options>): FitRequest => ({
  ...request,
  target: request.target ?? DEFAULT_TARGET,
});

/**
 * @pass fit
 * Chooses the opset that suits the target best, and applies the rules of `legalize` that help. `--recipe fit` runs it
 * after the default recipe, and `optimize --target` does the same at the model's own opset. The report gives the
 * partitions before and after, and what the target still refuses. In JSON, those figures are under `targets`.
 *
 * The pass carries out each candidate on a copy in memory and partitions that copy. It prefers, in this order, fewer
 * nodes that the target gets wrong, a higher share of the multiply-adds or fewer partitions, and fewer nodes on the
 * CPU. With several targets, it keeps a candidate only if none of them is worse off. A model of many thousands of nodes
 * gets fewer candidates.
 *
 * The pass never fixes a dimension by itself. If the target refuses dynamic shapes, the report ends with the
 * `--fix-dim` to add, and the editor asks for the sizes. No rule unrolls an `LSTM` or changes the type of an input.
 */
export const fit = definePass({
  id: "fit",
  title: "Choose the opset and the fixes that suit the target",
  changes: "rounding",
  options,
  places: "rewrites",
  reportsTarget: true,
  // The editor offers the whole recipe.
  actions: () => [],
  plan(model, request, progress) {
    // A move between opsets has no exact form.
    const stays = request.ownOpset || request.exact;
    return Promise.resolve(stays ? {} : { opset: bestOpset(model, withTarget(request), progress) });
  },
  planSchema: v.strictObject({ opset: v.optional(v.pipe(v.number(), v.integer())) }),
  apply(editor, request, plan: { opset?: number | undefined }) {
    const fitting = new Fitting(editor, withTarget(request));
    const from = editor.model.opset();
    fitting.run(plan.opset);
    const notes = [...fitting.notes];
    if (editor.model.opset() !== from) notes.push(`Moved the model from opset ${from} to ${editor.model.opset()}.`);
    const targets = [withTarget(request).target, ...request.otherTargets].map((name) => loadTarget(name));
    const residuals = !request.exact && targets.every(gainsByResidualShapes) ? declareResidualShapes(editor) : 0;
    if (residuals > 0) {
      notes.push(
        `Declared the shapes at ${counted(residuals, "residual Add")}, so that ONNX Runtime can fuse each with its normalization.`,
      );
    }
    if (fitting.declined.length > 0) {
      notes.push(
        `Left out ${listed(fitting.declined.map(quoted))}, after which the target would take the model no better.`,
      );
    }
    return { notes };
  },
});
