import type { Value } from "../../ir/value";
import { graphsUnder, valuesDefinedIn } from "../../ir/walk";
import { defineRule, inputOf, offer } from "../rule";

/** The If stays if a name in its branch is annotated, or is kept and would change. */
const inlineIf = defineRule({
  id: "inline-known-if",
  title: "Replace each If with the branch that it always takes",
  summary: "The condition of an If is constant, or follows from the shapes.",
  changes: "nothing",
  roots: ["If"],
  since: 1,
  match(node, context) {
    const truth = context.scalar(inputOf(node));
    const name = truth === 0 ? "else_branch" : "then_branch";
    const branch = truth === undefined ? undefined : node.subgraph(name);
    if (branch?.outputs.length !== node.outputs.length || branch.inputs.length > 0) return undefined;
    // An annotation would stay behind, and inlining renames the branch's outputs and the names that occur twice.
    const { facts } = context;
    const isTiedToBranch = (value: Value): boolean =>
      facts.pins.of(value) === "annotation" ||
      (facts.isKeptName(value) && (value.isOutput || facts.hasNamesake(value)));
    if (graphsUnder(branch).flatMap(valuesDefinedIn).some(isTiedToBranch)) return undefined;
    const results = branch.outputs.map(({ value }) => value);
    return offer(`Replace the If with its ${name}`, results, { hoists: branch });
  },
});

export const controlFlowRules = [inlineIf];
