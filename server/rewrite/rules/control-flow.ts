import type { Value } from "../../ir/value";
import { defineRule, inputOf, offer } from "../rule";

const inlineIf = defineRule({
  id: "inline-known-if",
  title: "Replace each If with the branch that it always takes",
  summary: "The condition of an If is constant, or follows from the shapes.",
  roots: ["If"],
  since: 1,
  match(node, context) {
    const truth = context.scalar(inputOf(node));
    const name = truth === 0 ? "else_branch" : "then_branch";
    const branch = truth === undefined ? undefined : node.subgraph(name);
    if (branch?.outputs.length !== node.outputs.length || branch.inputs.length > 0) return undefined;
    // An annotation lives in its graph, and only a graph can hold a sparse initializer.
    const values = [...branch.initializers, ...branch.nodes.flatMap(({ outputs }) => outputs)];
    const { facts } = context;
    const isTiedToBranch = (value: Value): boolean =>
      facts.pins.of(value) === "annotation" || (facts.pins.of(value) === "kept" && facts.hasNamesake(value));
    if (values.some((value) => value && isTiedToBranch(value))) return undefined;
    if (!context.holdsInitializers && [...branch.initializers].some(({ tensor }) => !tensor)) return undefined;
    const results = branch.outputs.map(({ value }) => value);
    return offer(`Replace the If with its ${name}`, results, { hoists: branch });
  },
});

export const controlFlowRules = [inlineIf];
