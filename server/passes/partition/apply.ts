import { OWN_DOMAIN } from "../../analysis/calls";
import { currentShapes } from "../../analysis/current-shapes";
import { Pins } from "../../analysis/pins";
import { DenseMap } from "../../ir/dense-map";
import type { Editor } from "../../ir/editor";
import { required } from "../../ir/errors";
import { groupBy } from "../../ir/group-by";
import type { Model } from "../../ir/model";
import type { Node } from "../../ir/node";
import { dependencyOrder } from "../../ir/order";
import type { Tensor } from "../../ir/tensor";
import type { Value } from "../../ir/value";
import { dependenciesOf } from "../../ir/walk";
import { putInOrder } from "../../rewrite/arrange";
import { allowOwnFunctions } from "../../rewrite/imports";
import { inlineCall } from "../../rewrite/inline-call";
import { OriginalNames } from "../../rewrite/inline-names";
import { nodeResultsIn, renameShadowing } from "../../rewrite/shadowing";
import { UnusedFunctions } from "../../rewrite/unused-functions";
import { outline } from "./outline";
import type { Part, PartitionPlan } from "./plan";

/** A node of the user's main graph, paired with its copy in the expanded model that the plan was made for. */
type NodeAndCopy = readonly [node: Node, copy: Node];

export const isPartitionCall = ({ domain, opType }: Node): boolean =>
  domain === OWN_DOMAIN && /^partition_\d/.test(opType);

export function nodesWithCopies(model: Model, { expansion }: PartitionPlan): NodeAndCopy[] {
  return model.graph.nodes.map((node) => [node, required(expansion.copiesOf(node)[0], `the copy of ${node.label}`)]);
}

/** The parts that do the work of a node's copy, which may be a call that was expanded. */
export function partsOfWork(plan: PartitionPlan, copy: Node): Part[] {
  const working = plan.expansion.leavesOf([copy]).filter((leaf) => plan.verdictOf(leaf).kind !== "free");
  return [...new Set(working.flatMap((leaf) => plan.partOf(leaf) ?? []))];
}

/** Whether the calls of partitions in the model are just those of the plan, which may be none. */
export function isCarriedOut(model: Model, plan: PartitionPlan): boolean {
  const seen = new Set<Part>();
  return nodesWithCopies(model, plan).every(([node, copy]) => {
    const parts = partsOfWork(plan, copy);
    if (!isPartitionCall(node)) return parts.every(({ device }) => device === "cpu");
    const [part, other] = parts;
    if (part?.device !== "accelerator" || other || seen.has(part)) return false;
    seen.add(part);
    return true;
  });
}

export interface Changes {
  /** Calls of the user's functions that spanned several parts. */
  readonly inlinedCalls: number;
  /** Folded values whose readers now read an initializer. */
  readonly constants: number;
}

export function carryOut(editor: Editor, plan: PartitionPlan, keep: readonly string[]): Changes {
  const { model } = editor;
  // The plan may refer to the model that is being edited, so everything is read from it before the first change.
  const shapes = currentShapes(plan.expansion.model);
  const constantsOf = ({ outputs }: Node): (Tensor | undefined)[] =>
    outputs.map((each) => each && shapes.constantOf(each));
  const cuts = new Map([...plan.assignment.cut].map((copy) => [copy, constantsOf(copy)]));
  const [unused, names] = [new UnusedFunctions(editor), new OriginalNames()];
  const partOf = new DenseMap<Node, Part | undefined>();
  let [inlinedCalls, constants] = [0, 0];

  const pending = nodesWithCopies(model, plan);
  for (const [node, copy] of pending) {
    const [expanded, fn] = [plan.expansion.expansionOf(copy), model.functionCalledBy(node)];
    const whole = expanded ? placeOfCall(plan, copy, expanded.outputs) : { part: plan.partOf(copy) };
    if (expanded && fn && (!whole || isPartitionCall(node))) {
      if (!isPartitionCall(node)) inlinedCalls++;
      const { outputs } = node;
      const nodes = inlineCall(editor, { node, fn });
      if (fn.domain === OWN_DOMAIN) names.note(fn.body, nodes, outputs);
      nodes.forEach((inner, index) => {
        pending.push([inner, required(expanded.nodes[index], `the copy of ${inner.label}`)]);
      });
      continue;
    }
    partOf.set(node, whole?.part);
    cuts.get(copy)?.forEach((tensor, index) => {
      const value = node.outputs[index];
      if (!value) return;
      readConstantInstead(editor, value, required(tensor, `the folded value of ${value.name}`));
      constants++;
    });
  }

  unused.sweep();
  names.restore(editor);
  if (plan.partitions.length > 0) outlineAll(editor, plan.partitions, partOf, new Pins(model, keep));
  return { inlinedCalls, constants };
}

function outlineAll(
  editor: Editor,
  partitions: readonly Part[],
  partOf: DenseMap<Node, Part | undefined>,
  pins: Pins,
): void {
  const { model } = editor;
  allowOwnFunctions(editor);
  renameShadowing(editor, nodeResultsIn(model.graph), pins);
  const members = groupBy(dependencyOrder(model.graph).nodes, (node) => partOf.get(node));
  for (const part of partitions) outline(editor, required(members.get(part), part.name), part.name, pins);
  const { nodes, cycles } = dependencyOrder(model.graph);
  if (cycles.length > 0) throw new Error("Internal error: the partitions form a cycle.");
  putInOrder(editor, model.graph, nodes);
}

/**
 * A call need not be inlined if its nodes lie in at most one part, and waiting for all its inputs delays none of its
 * outputs.
 */
function placeOfCall(
  plan: PartitionPlan,
  call: Node,
  outputs: readonly (Value | undefined)[],
): { part: Part | undefined } | undefined {
  const { cut } = plan.assignment;
  const partOfValue = ({ producer }: Value): Part | undefined =>
    producer && !cut.has(producer) ? plan.partOf(producer) : undefined;
  const leaves = plan.expansion.leavesOf([call]);
  const [part, other] = new Set(leaves.flatMap((leaf) => plan.partOf(leaf) ?? []));
  const staysWhole =
    !other &&
    !leaves.some((leaf) => cut.has(leaf)) &&
    outputs.every((output) => !output || partOfValue(output) === part) &&
    dependenciesOf(call).every((value) => (partOfValue(value)?.index ?? -1) <= (part?.index ?? -1));
  return staysWhole ? { part } : undefined;
}

function readConstantInstead(editor: Editor, value: Value, tensor: Tensor): void {
  const constant = editor.newValue(value.graph, `${value.name}_folded`);
  editor.setInitializer(constant, tensor.with({ name: "" }));
  editor.replaceUses(value, constant);
  for (const returned of value.declarations) {
    if (returned.role === "output" && returned.graph !== value.graph) editor.setDeclaredValue(returned, constant);
  }
}
