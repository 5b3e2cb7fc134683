import { basename } from "node:path";
import { checkStructure } from "../../analysis/validity/structure";
import { loadModel } from "../../formats/load";
import { cloneModel } from "../../ir/clone";
import { Editor } from "../../ir/editor";
import { Rejection, UserError } from "../../ir/errors";
import type { Model } from "../../ir/model";
import { quoted } from "../../ir/wording";
import { connect } from "../interface/options";
import { checkFor, checkSchema, digestOfGraphs } from "../interface/plan-check";
import { type Option, text } from "../options/option";
import { sharedOptions } from "../options/shared";
import { definePass } from "../pass";
import { append } from "./append";

const second: Option<string> = {
  ...text({ help: "The file of the model that is to follow this one.", placeholder: "path", default: "", flag: false }),
  mapPaths: (path, change) => change(path),
};

function loadSecond(path: string): Model {
  if (path === "") throw new UserError("Name the model that is to follow, as in `graphwright compose FIRST SECOND`.");
  const model = loadModel(path);
  const [fault] = checkStructure(model);
  if (fault) throw new UserError(`${path} is not a valid model. ${fault.message}`);
  return model;
}

/**
 * @pass compose
 * Appends a second model, as [the command `compose`](docs/reference/commands.md#compose) does. Without `connect`,
 * outputs feed the inputs of the same name, or else the only output and input that fit are joined. A connected output
 * gives way to the second model's outputs, and `expose` brings it back.
 *
 * - An input that both models have, with one name, type and shape, is taken once. Where other names clash, the second
 *   model's get a suffix.
 * - The model with the older opset moves up. If it cannot, the other one moves down. Other domains must define their
 *   operators alike in both versions.
 * - A symbol of the first model is fixed if the second needs a size there. To keep the symbol, free the second model's
 *   dimension first.
 * - The pass refuses ports whose element types, ranks or sizes differ. `retype` and `layout` can adapt them.
 * - The result is checked against running the two models in turn. If it differs, nothing is written.
 */
export const compose = definePass({
  id: "compose",
  title: "Append another model",
  changes: "interface",
  options: { second, connect, ...sharedOptions("dims") },
  actions() {
    const help =
      "Which outputs feed which of its inputs, as OUTPUT=INPUT. Leave it empty for equal names, or the only two that fit.";
    return [{ title: this.title, asks: { option: "second", isModelFile: true, next: { option: "connect", help } } }];
  },
  titleFor: (context) => `Append ${quoted(basename(context.second))}`,

  async plan(model, request, onProgress) {
    const { model: result } = cloneModel(model);
    const joints = append(new Editor(result), loadSecond(request.second), request.connect);
    const { checkComposition } = await import("../../measure/verify/composition");
    const runs = { ...request.runs, dims: request.dims, onProgress };
    const other = loadSecond(request.second);
    const { verdict, report } = await checkComposition(model, other, result, joints, runs);
    if (verdict === "different")
      throw new Rejection(`The models cannot be joined, as running them has shown. ${report}`);
    return { verdict, report, graphs: digestOfGraphs(model, other) };
  },
  planSchema: checkSchema,
  apply(editor, request, plan) {
    const other = loadSecond(request.second);
    const verification = checkFor(plan, editor.model, other);
    const { notes } = append(editor, other, request.connect);
    return { notes: [...notes, verification.report], verification };
  },
});
