import { functionsReachedFrom, nodesOfFunction } from "../../analysis/calls";
import { atNode, atValue, keyOfNode, keyOfValue } from "../../ir/finding";

import { canonicalDomain, operatorName } from "../../ir/node";
import { Tensor } from "../../ir/tensor";
import { allNodes } from "../../ir/walk";
import { quoted } from "../../ir/wording";
import { putInOrder } from "../arrange";
import { type Facts, isReservedFunction } from "../facts";
import { mayHaveEffects } from "../plan";
import { defineRule, offer, refuse } from "../rule";
import type { ModelOffer, ModelRule } from "../rule-set";

export const removeDeadNode = defineRule({
  id: "remove-dead-node",
  title: "Remove the dead nodes",
  summary: "No output depends on a node.",
  changes: "nothing",
  roots: "any",
  since: 0,
  refusals: { "unused-unknown-operator": "Nothing reads a node, but its operator is unknown and may have effects." },
  match(node, context) {
    if (node.outputs.some((output) => context.isNeeded(output))) return undefined;
    if (!mayHaveEffects(node, context)) return offer("Remove it, since nothing reads it", []);
    const message = `Nothing reads ${quoted(node.label)}, but it runs an unknown operator, which may have effects.`;
    return refuse("unused-unknown-operator", node, message, "Delete it yourself if it has none.");
  },
});

/** An initializer stays if it is an input or is kept. */
const removeUnusedInitializer: ModelRule = {
  id: "remove-unused-initializer",
  title: "Remove the unused initializers",
  summary: "Nothing reads an initializer.",
  changes: "nothing",
  find: (facts) =>
    facts.graphs
      .flatMap(({ initializers }) => [...initializers])
      .filter((value) => value.uses.length === 0 && !facts.pins.of(value))
      .map((value) => ({
        key: keyOfValue(facts.model, value),
        subject: atValue(value),
        title: `Remove the unused initializer ${quoted(value.name)}`,
        message: `Nothing reads the initializer ${quoted(value.name)}.`,
        gain: { initializers: 1, bytes: value.initializer instanceof Tensor ? value.initializer.byteLength : 0 },
        carryOut(editor) {
          editor.removeInitializer(value);
          editor.discard(value);
        },
      })),
};

/** The rule leaves a model with training graphs alone. */
const removeUnusedFunction: ModelRule = {
  id: "remove-unused-function",
  title: "Remove the unused functions",
  summary: "Nothing calls a function.",
  changes: "nothing",
  find(facts) {
    const { model } = facts;
    if (facts.hasTraining || model.functionCount === 0) return [];
    const roots = model.functions.filter(
      (fn) => isReservedFunction(fn) || nodesOfFunction(fn).some((node) => facts.isKept(node)),
    );
    const needed = new Set([
      ...roots,
      ...functionsReachedFrom(model, [...model.graph.nodes, ...roots.flatMap(nodesOfFunction)]),
    ]);
    return model.functions
      .filter((fn) => !needed.has(fn))
      .map((fn) => ({
        key: operatorName(fn),
        subject: { kind: "function", fn },
        title: `Remove the unused function ${quoted(operatorName(fn))}`,
        message: `Nothing calls the function ${quoted(operatorName(fn))}.`,
        gain: { nodes: nodesOfFunction(fn).length },
        carryOut: (editor) => editor.removeFunction(fn),
      }));
  },
};

/** The rule leaves a model with training graphs alone. */
const removeUnusedImport: ModelRule = {
  id: "remove-unused-import",
  title: "Remove the unused opset imports",
  summary: "No node or function is of a domain that the model imports.",
  changes: "nothing",
  severity: "hint",
  find({ model, hasTraining }) {
    if (hasTraining || model.opsets.length < 2) return [];
    const operators = [...allNodes(model), ...model.functions];
    const used = new Set(["", ...operators.map(({ domain }) => canonicalDomain(domain))]);
    const unused = model.opsets.filter(({ domain }) => !used.has(canonicalDomain(domain)));
    // A model must import something.
    return unused.slice(unused.length === model.opsets.length ? 1 : 0).map(({ domain }) => ({
      key: domain,
      subject: { kind: "model" },
      title: `Remove the unused import of ${quoted(domain)}`,
      message: `The model imports ${quoted(domain)}, and uses nothing of it.`,
      carryOut: (editor) => editor.setOpset(model, domain, undefined),
    }));
  },
};

/** A simpler graph lets ONNX's own inference see further, and it rejects a model with such an entry. */
const removeStaleValueInfo: ModelRule = {
  id: "remove-stale-value-info",
  title: "Remove the stale value_info entries",
  summary: "A value_info entry, or the output of a branch, gives a shape that its value cannot have.",
  changes: "nothing",
  severity: "hint",
  find: ({ model, conflicts }: Facts) =>
    conflicts.flatMap((conflict): ModelOffer[] => {
      if (conflict.kind !== "declared-shape") return [];
      const { declaration, subject, message } = conflict;
      const { role, graph, value, type } = declaration;
      const common = { key: keyOfValue(model, value), subject, message };
      if (role === "info") {
        const title = `Remove the stale value_info of ${quoted(value.name)}`;
        return [{ ...common, title, carryOut: (editor) => editor.discard(value) }];
      }
      // The other outputs are an interface, or give the shape of a loop's result after no iteration.
      if (!graph.owner?.is("If") || type?.kind !== "tensor") return [];
      const title = `Remove the stale shape of ${quoted(value.name)}`;
      return [
        { ...common, title, carryOut: (editor) => editor.setDeclaredType(declaration, { ...type, shape: undefined }) },
      ];
    }),
};

const sortNodes: ModelRule = {
  id: "sort-nodes",
  title: "Sort the nodes",
  summary: "A node stands before one whose result it reads.",
  changes: "nothing",
  severity: "hint",
  find: (facts) =>
    facts.graphs.flatMap((graph): ModelOffer[] => {
      const order = facts.orderOf(graph);
      const misplaced = graph.nodes.find((node, position) => node !== order[position]);
      if (!misplaced) return [];
      const message = `${quoted(misplaced.label)} stands before a node whose result it reads.`;
      return [
        {
          key: keyOfNode(facts.model, misplaced),
          subject: atNode(misplaced),
          title: "Sort the nodes",
          message,
          carryOut: (editor) => putInOrder(editor, graph, order),
        },
      ];
    }),
};

export const leftoverRules = [
  sortNodes,
  removeUnusedInitializer,
  removeUnusedFunction,
  removeUnusedImport,
  removeStaleValueInfo,
];
