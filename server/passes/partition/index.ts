import type { Editor } from "../../ir/editor";
import type { Finding } from "../../ir/finding";
import type { Model } from "../../ir/model";
import { counted } from "../../ir/wording";
import { loadTarget } from "../../targets/load";
import { describeChecks } from "../../targets/profile";
import { sharedOptions } from "../options/shared";
import { definePass, type PassContext, type PassRequest } from "../pass";
import type { PassResult } from "../result";
import { carryOut, isCarriedOut } from "./apply";
import { codes } from "./codes";
import { describeOutcome, describeSupposed } from "./describe";
import { findingsOf } from "./findings";
import { planPartitions } from "./plan";
import { remarksOn } from "./remarks";
import { measurePartitions } from "./figures";
import { analyzePartitions } from "./summary";

export { comparisonRows, describePart, describeSupposed } from "./describe";
export { exportParts, type Manifest } from "./export-parts";
export { type Part, type Placement, type PartitionPlan, planPartitions } from "./plan";
export { compareTargets, type PartitionSummary, summarizePartitions } from "./summary";

// `skip` and `exact` bear on the fixes that the findings recommend.
const options = sharedOptions("keep", "skip", "exact", "dims", "target", "minimumPartition", "splitByClass");

/**
 * @pass partition
 * Turns each partition of the target into one call of a local function `partition_N` in the domain `graphwright`. Its
 * findings say which nodes the target refuses and why, as [the command `targets`](docs/reference/commands.md#targets)
 * does. Without a target, it works for `tensorrt`.
 *
 * Nodes and values keep their names, constants are passed in, and the IR version rises to 8. A run for another target
 * replaces the partitions. `inline` undoes the pass, except for three changes that alter no output. A call that spanned
 * several parts stays inlined, a static `Shape` may have become an initializer `NAME_folded`, and a value of a subgraph
 * may have been renamed.
 */
export const partition = definePass({
  id: codes.source,
  title: "Partition for the target",
  changes: "nothing",
  options,
  codes,
  places: "partitions",
  keepsPlacement: true,
  inspect,
  remarks: (model, context) => (context.target === undefined ? [] : remarksOn(model, planPartitions(model, context))),
  actions: (_, { target }) => (target === undefined ? [] : [{ title: `Partition for ${loadTarget(target).title}` }]),
  apply,
});

function inspect(model: Model, context: PassContext<typeof options>): Iterable<Finding> {
  if (context.target === undefined) return [];
  return findingsOf(planPartitions(model, context), analyzePartitions(model, context));
}

function apply(editor: Editor, request: PassRequest<typeof options>): PassResult {
  // Its findings are refusals, of which none has a remedy.
  if (request.selection.findings) return {};
  const plan = planPartitions(editor.model, request);
  const summary = measurePartitions(editor.model, request);
  const figures = { partitions: summary.partitions, crossingBytes: summary.crossing.bytes };
  const notes = [
    `${describeOutcome(summary)} ${describeChecks(summary.target)} ${describeSupposed(summary)}`.trimEnd(),
  ];
  if (isCarriedOut(editor.model, plan)) {
    notes.push(plan.partitions.length > 0 ? "The model has these partitions already." : "The model is left as it was.");
    return { notes, figures };
  }
  const { inlinedCalls, constants } = carryOut(editor, plan, request.keep);
  if (inlinedCalls > 0) notes.push(`Inlined ${counted(inlinedCalls, "call")} that did not fit into one part.`);
  if (constants > 0) notes.push(`Stored ${counted(constants, "folded value")} that would have split a partition.`);
  return { notes, figures };
}
