import type { Editor } from "../../ir/editor";
import type { Finding, Selection } from "../../ir/finding";
import type { Model } from "../../ir/model";
import { counted } from "../../ir/wording";
import { loadTarget } from "../../targets/load";
import type { Pass, PassSettings } from "../pass";
import { carryOut, isCarriedOut } from "./apply";
import { codes } from "./codes";
import { describeOutcome, describeSupposed } from "./describe";
import { findingsOf } from "./findings";
import { planPartitions } from "./plan";
import { remarksOn } from "./remarks";
import { surveyOf } from "./summary";

export { comparisonRows, describePart, describeSummary, describeSupposed } from "./describe";
export { exportParts, type Manifest } from "./export-parts";
export { type Part, type Placement, type Plan, planPartitions } from "./plan";
export { compareTargets, type PartitionSummary, summarizePartitions } from "./summary";

const PARTITION_KEY = "partition";

/** Says what an accelerator takes and why not the rest, and makes each partition one call of a local function. */
export const partition: Pass = {
  codes,
  title: "Partition for the target",
  inspect,
  remarks: (model, settings) =>
    settings.target === undefined ? [] : remarksOn(model, planPartitions(model, settings)),
  onRequest: (_, { target }) =>
    target === undefined ? [] : [{ key: PARTITION_KEY, title: `Partition for ${loadTarget(target).title}` }],
  apply,
};

function inspect(model: Model, settings: PassSettings): Iterable<Finding> {
  if (settings.target === undefined) return [];
  const plan = planPartitions(model, settings);
  return findingsOf(plan, surveyOf(plan, settings.dims));
}

function apply(editor: Editor, selection: Selection, settings: PassSettings): void {
  if (selection !== "all" && !selection.has(PARTITION_KEY)) return;
  const { note, dims, keep } = settings;
  const plan = planPartitions(editor.model, settings);
  if (note) {
    const { summary } = surveyOf(plan, dims);
    note(`${describeOutcome(summary)} ${describeSupposed(summary)}`.trimEnd());
  }
  if (isCarriedOut(editor.model, plan)) {
    note?.(plan.partitions.length > 0 ? "The model has these partitions already." : "The model is left as it was.");
    return;
  }
  const { inlinedCalls, constants } = carryOut(editor, plan, keep);
  if (inlinedCalls > 0) note?.(`Inlined ${counted(inlinedCalls, "call")} that did not fit into one part.`);
  if (constants > 0) note?.(`Stored ${counted(constants, "folded value")} that would have split a partition.`);
}
