// Shows what a pass with a budget has decided: on the model that it would change, and on its result.
import { atNode, type Finding, keyOfNode } from "../../ir/finding";
import { groupBy } from "../../ir/group-by";
import type { Model } from "../../ir/model";
import type { Node } from "../../ir/node";
import { allNodes } from "../../ir/walk";
import { inPlaces } from "../../ir/wording";
import type { MeasurementKind } from "../../measure/measurements";
import { budgetCodes } from "../../passes/budget/codes";
import { describeReason, explainedGroups, type Outcome, outcomesOf, withEvidence } from "../../passes/budget/reasons";
import { caveatsOf, describeBasis, describeNeed, describeResult } from "../../passes/budget/wording";
import type { Accuracy } from "../../passes/result";
import { forcingActions, modulesToForce } from "../forcing-actions";
import { messageToMarkdown } from "../markdown";
import type { OfferedAction } from "../pass-actions";
import { precisionOverlay } from "./precision-overlay";
import { definePresenter } from "./presenter";

export interface MeasuredPrecision {
  readonly pass: string;
  readonly accuracy: Accuracy;
  /** The action that has led to it. A recipe's file has none that could be changed. */
  readonly action: OfferedAction | undefined;
  /** Whether the document is the action's result. */
  readonly isApplied: boolean;
}

export const precisionKind: MeasurementKind<MeasuredPrecision> = { id: "precision" };

/** A convolution, a norm, a scale and a shift. */
const LONGEST_FOLD = 4;

const STALE = "The model, its samples or its runtime have changed since this was measured.";

export const precisionPresenter = definePresenter(precisionKind, (measured, { model }, isStale) => {
  const { pass, accuracy, action, isApplied } = measured;
  const outcomes = outcomesOf(accuracy);
  const placed = placeOutcomes(model, outcomes, isApplied);
  const tense = isApplied ? "has" : "would have";
  const summary = `After \`${pass}\`, the model ${tense} ${describeResult(accuracy)}.`;
  return {
    findings: () => findingsOf(measured, outcomes, placed, isStale),
    nodeHover(node) {
      const outcome = placed.get(node);
      if (!outcome) return [];
      const title = `**Precision${isStale ? " (stale)" : ""}:** `;
      const inputs = accuracy.plan.basis.isGenerated ? " That rests on generated inputs." : "";
      return [title + messageToMarkdown(`${outcome.level.label}. ${summary}${inputs}`)];
    },
    actionsOn(node) {
      const outcome = placed.get(node);
      // A result is made anew from the text before it, which would undo any later edit.
      if (!outcome || !action || (isApplied && isStale)) return [];
      const next = isApplied ? { ...action, redoes: true } : action;
      return forcingActions(next, accuracy, outcome, modulesToForce(node, placed)).map((each) => ({
        ...each,
        isFix: outcome.reason !== undefined,
      }));
    },
    overlay: (overlay) =>
      overlay === "precision"
        ? precisionOverlay(accuracy, placed, `${isStale ? "Stale. " : ""}${summary.replaceAll("`", "")}`)
        : undefined,
  };
});

/** The outcome of each node that is part of a unit, in the order of the units. */
export function placeOutcomes(model: Model, outcomes: readonly Outcome[], isApplied: boolean): Map<Node, Outcome> {
  const nodes = new Map(allNodes(model).map((node) => [keyOfNode(model, node), node]));
  const placed = new Map<Node, Outcome>();
  for (const outcome of outcomes) {
    const [first, ...others] = (isApplied ? outcome.keysAfter : outcome.unit.keys).map((key) => nodes.get(key));
    const heads = first && !isApplied ? foldedInto(first, outcome.unit.operator) : [first];
    for (const node of [...heads, ...others]) if (node) placed.set(node, outcome);
  }
  return placed;
}

/** A convolution that takes in the nodes after it gets the key of the last. This gives them all, the convolution first. */
function foldedInto(last: Node, operator: string): Node[] {
  const chain: Node[] = [];
  for (let node: Node | undefined = last; node && chain.unshift(node) <= LONGEST_FOLD;) {
    if (node.opType === operator) return chain;
    node = node.inputs.find((input) => input?.producer && !input.producer.is("Constant"))?.producer;
  }
  return [last];
}

function findingsOf(
  { pass, accuracy }: MeasuredPrecision,
  outcomes: readonly Outcome[],
  placed: ReadonlyMap<Node, Outcome>,
  isStale: boolean,
): Finding[] {
  const nodesOf = groupBy(placed.keys(), (node) => placed.get(node));
  const basis = [describeBasis(accuracy), ...caveatsOf(accuracy), ...(isStale ? [STALE] : [])];
  return explainedGroups(outcomes).flatMap((group) => {
    const members = group.flatMap((outcome) => (nodesOf.get(outcome) ?? []).map((node) => ({ node, outcome })));
    const [{ reason, unit }] = group;
    const need = reason.code === "precision-for-budget" ? describeNeed(accuracy) : undefined;
    if (!members[0]) return [];
    const finding = budgetCodes.finding(reason.code, {
      key: unit.name,
      message: inPlaces(describeReason(members[0].outcome), members.length, "node"),
      memberMessages: members.map(({ outcome }) => withEvidence(describeReason(outcome), outcome.reason)),
      subjects: members.map(({ node }) => atNode(node)),
      notes:
        reason.code === "precision-required"
          ? []
          : [reason.evidence, need, basis.join(" ")].filter((note) => note !== undefined),
      ...(isStale && { severity: "hint" }),
    });
    return { ...finding, source: pass };
  });
}
