import { currentShapes } from "../../analysis/current-shapes";
import type { Editor } from "../../ir/editor";
import type { Model } from "../../ir/model";
import { formatBytes } from "../../ir/wording";
import { definePass } from "../pass";
import type { PassResult } from "../result";
import { memoryCharts } from "./charts";
import { codes } from "./codes";
import { decide, type Decision } from "./decision";
import { inspect, PLAN_TITLE, remarks } from "./findings";
import { hasPlan } from "./names";
import { recomputeOptions, reorderOptions } from "./options";
import { describeMissedBudget, describeOrdering, describePlan } from "./report";
import { writeOutcome } from "./write";

export { removeRecompute } from "./remove";

const PLANNED_ALREADY: PassResult = {
  notes: ["The model already has a memory plan, which is left as it is. `remove-recompute` takes it out."],
};

/**
 * @pass recompute
 * Lowers the peak memory of a graph, above all of a training graph. It finds a better order, and it drops values that
 * wait long and computes them again just before their late readers. If the budget cannot be met, it takes the lowest
 * peak that it found, and a note names the values in the way.
 *
 * - Run it last, since another optimizer may remove its nodes. Graphwright's passes know them by the prefix
 *   `gw_recompute_`. To plan again, run `--passes remove-recompute,recompute`.
 * - ONNX Runtime would merge a plain duplicate with its original. A fence of a few empty tensors prevents that, and
 *   needs opset 14. `--no-fences` suits a runtime that follows the file's order and merges nothing.
 * - Only the main graph is planned, so run `inline` first if the layers are in a function. Random, stateful, unknown
 *   and control-flow nodes are never duplicated, and keep their order.
 *
 * Every figure is an estimate of the values that the main graph computes, as ONNX Runtime would hold them. It leaves
 * out inputs, weights, values inside subgraphs, a kernel's scratch space and values of unknown size, so leave some room
 * in a budget. Open dimensions have the sizes of `--dim` or [the default
 * sizes](docs/reference/commands.md#default-sizes), except that a batch is 32. The model stays correct at every size.
 */
export const recompute = definePass({
  id: codes.source,
  title: PLAN_TITLE,
  changes: "nothing",
  options: recomputeOptions,
  codes,
  places: "memory",
  inspect,
  remarks,
  actions: (model) => (hasChoices(model) ? [{ title: PLAN_TITLE }] : []),
  apply(editor, request) {
    if (hasPlan(editor.model)) return PLANNED_ALREADY;
    const decision = decide(editor.model, request, "recompute");
    const result = carryOut(editor, decision);
    const { problem, before, curve, chosen } = decision;
    const { budget, peak: wanted } = request;
    const notes = [describePlan(problem, before, curve[0], chosen)];
    if (wanted !== undefined && curve.every(({ peak }) => peak !== wanted)) {
      notes.push(`This model has no plan with the chosen peak of ${formatBytes(wanted)}, so another was taken.`);
    }
    if (budget !== undefined && curve.every(({ peak }) => peak > budget)) {
      notes.push(describeMissedBudget(budget, curve.at(-1) ?? chosen));
    } else if (budget !== undefined && chosen.peak > budget) {
      notes.push(`This plan is over the budget of ${formatBytes(budget)}.`);
    }
    return { ...result, notes };
  },
});

/**
 * @pass reorder
 * Lowers peak memory by the order of the nodes alone. That costs no compute, and also serves inference graphs.
 */
export const reorder = definePass({
  id: "reorder",
  title: "Reorder the nodes to lower peak memory",
  changes: "nothing",
  options: reorderOptions,
  places: "memory",
  actions(model) {
    return hasChoices(model) ? [{ title: this.title }] : [];
  },
  apply(editor, request) {
    if (hasPlan(editor.model)) return PLANNED_ALREADY;
    const decision = decide(editor.model, request, "order");
    const result = carryOut(editor, decision);
    return { ...result, notes: [describeOrdering(decision.problem, decision.before, decision.chosen)] };
  },
});

/** In a plain chain there is one order, and nothing waits. */
function hasChoices(model: Model): boolean {
  const followsPrevious = model.graph.nodes.every(({ inputs, previous }) => {
    const producers = inputs.flatMap((input) => input?.producer ?? []);
    return !previous || (producers.length > 0 && producers.every((producer) => producer === previous));
  });
  return !followsPrevious && !hasPlan(model);
}

function carryOut(editor: Editor, decision: Decision): PassResult {
  const { problem, before, chosen } = decision;
  const memory = memoryCharts(decision);
  if (chosen !== before) writeOutcome(editor, problem, chosen, currentShapes(editor.model));
  const figures = { peakBefore: before.peak, peakAfter: chosen.peak, extraCompute: chosen.extra };
  return { memory, figures, gain: { memory: before.memory.peak - chosen.memory.peak } };
}
