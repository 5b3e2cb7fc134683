import { currentShapes } from "../../analysis/current-shapes";
import type { Editor } from "../../ir/editor";
import { CodeTable } from "../../ir/finding";
import type { Model } from "../../ir/model";
import { formatBytes } from "../../ir/wording";
import type { Pass, PassSettings } from "../pass";
import { codes } from "./codes";
import { decide, type Decision, REORDER_KEY } from "./decision";
import { inspect, PLAN_TITLE, remarks } from "./findings";
import { hasPlan } from "./names";
import { describeMissedBudget, describeOrdering, describePlan } from "./report";
import { writeOutcome } from "./write";

export { type MemoryCharts, memoryCharts, type MemoryStep, type TradeoffPoint } from "./charts";
export { REORDER_KEY } from "./decision";
export { removeRecompute } from "./remove";

/** Lowers peak memory: by a better order, and by dropping values that wait long and computing them again. */
export const recompute: Pass = {
  codes,
  title: PLAN_TITLE,
  inspect,
  remarks,
  onRequest: (model) => (hasChoices(model) ? [{ key: "plan", title: PLAN_TITLE }] : []),
  apply(editor, selection, settings) {
    const [key] = selection === "all" ? [] : selection;
    if (selection !== "all" && key === undefined) return;
    const decision = carryOut(editor, settings, key);
    if (!decision) return;
    const { problem, before, curve, chosen } = decision;
    const { budget, note } = settings;
    note?.(describePlan(problem, before, curve[0], chosen));
    if (budget !== undefined && curve.every(({ peak }) => peak > budget)) {
      note?.(describeMissedBudget(budget, curve.at(-1) ?? chosen));
    } else if (budget !== undefined && chosen.peak > budget) {
      note?.(`This plan is over the budget of ${formatBytes(budget)}.`);
    }
  },
};

/** The first half of `recompute` alone, which costs no compute. */
export const reorder: Pass = {
  codes: new CodeTable("reorder", {}),
  title: "Reorder the nodes to lower peak memory",
  inspect: () => [],
  onRequest(model) {
    return hasChoices(model) ? [{ key: REORDER_KEY, title: this.title }] : [];
  },
  apply(editor, _selection, settings) {
    const decision = carryOut(editor, settings, REORDER_KEY);
    if (decision) settings.note?.(describeOrdering(decision.problem, decision.before, decision.chosen));
  },
};

/** In a plain chain there is one order, and nothing waits. */
function hasChoices(model: Model): boolean {
  const followsPrevious = model.graph.nodes.every(({ inputs, previous }) => {
    const producers = inputs.flatMap((input) => input?.producer ?? []);
    return !previous || (producers.length > 0 && producers.every((producer) => producer === previous));
  });
  return !followsPrevious && !hasPlan(model);
}

function carryOut(editor: Editor, settings: PassSettings, key: string | undefined): Decision | undefined {
  const { model } = editor;
  if (hasPlan(model)) {
    settings.note?.("The model already has a memory plan, which is left as it is. `remove-recompute` takes it out.");
    return undefined;
  }
  const decision = decide(model, settings, key);
  const { problem, before, chosen } = decision;
  if (chosen !== before) writeOutcome(editor, problem, chosen, currentShapes(model));
  return decision;
}
