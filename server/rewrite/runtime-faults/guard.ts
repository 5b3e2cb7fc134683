import { draftLike } from "../../ir/draft";
import type { Node } from "../../ir/node";
import type { Context } from "../context";
import { draftsOf } from "../drafts";
import type { RewritePlan } from "../plan";
import { isNewOutput } from "../term";
import { isCopy } from "./remedies";
import { faultsAt, faultsOfOperator, type RuntimeFault } from "./table";

/**
 * Finds a runtime fault that the plan would cause: one that has no workaround, or one whose workaround, a copy, the
 * plan would remove.
 */
export function faultOfPlan(plan: RewritePlan, context: Context): RuntimeFault | undefined {
  const { removed, replacements, parts } = plan;
  let removesCopy = false;
  for (const node of removed) removesCopy ||= isCopy(node, context);
  if (!removesCopy && parts.nodes.length === 0) return undefined;
  const matters = ({ remedy }: RuntimeFault): boolean => removesCopy || remedy === "refuse";
  const isAtRisk = ({ opType }: Pick<Node, "opType">): boolean => faultsOfOperator(opType).some(matters);
  const faultsOf = (node: Node): RuntimeFault[] =>
    faultsAt(node, context.facts.runtime, faultsOfOperator(node.opType).filter(matters)).map(({ fault }) => fault);
  const newFault = (after: Node, before: Iterable<Node>): RuntimeFault | undefined =>
    faultsOf(after).find((fault) => ![...before].some((node) => faultsOf(node).includes(fault)));

  if (!removesCopy && !parts.nodes.some(isAtRisk)) return undefined;
  const drafts = draftsOf(plan, context);
  const heirs = new Map([...replacements].map(([value, term]) => [drafts.valueOf(term), value]));
  for (const node of drafts.nodes) {
    // Patterns look downstream of the node, so each output is swapped for the value of the model that it would replace.
    const outputs = node.outputs.map((output) => output && (heirs.get(output) ?? output));
    const fault = newFault(draftLike(node, { outputs }), removed);
    if (fault) return fault;
  }
  for (const [from, term] of removesCopy && !plan.offer.hoists ? replacements : []) {
    for (const { node, index } of isNewOutput(term) ? [] : from.uses) {
      if (!isAtRisk(node) || removed.has(node)) continue;
      const fault = newFault(draftLike(node, { inputs: node.inputs.with(index, drafts.valueOf(term)) }), [node]);
      if (fault) return fault;
    }
  }
  return undefined;
}
