import { functionsReachedFrom, OWN_DOMAIN } from "../../analysis/calls";
import { currentShapes } from "../../analysis/current-shapes";
import { Pins } from "../../analysis/pins";
import type { Editor } from "../../ir/editor";
import { required } from "../../ir/errors";
import { groupBy } from "../../ir/group-by";
import type { LocalFunction, Model } from "../../ir/model";
import type { Node } from "../../ir/node";
import { dependencyOrder } from "../../ir/order";
import type { Tensor } from "../../ir/tensor";
import type { Value } from "../../ir/value";
import { allNodes, dependenciesOf } from "../../ir/walk";
import { inlineCall } from "../../rewrite/inline-call";
import { outline, sortNodes } from "./outline";
import type { Part, Plan } from "./plan";

const FUNCTIONS_SINCE_IR = 8;

/** A node of the user's main graph, and its copy in the plan. */
type Twins = readonly [node: Node, copy: Node];

const isPartitionCall = ({ domain, opType }: Node): boolean => domain === OWN_DOMAIN && /^partition_\d/.test(opType);

function twinsOf(model: Model, { expansion }: Plan): Twins[] {
  return model.graph.nodes.map((node) => [node, required(expansion.copiesOf(node)[0], `the copy of ${node.label}`)]);
}

/** Whether the calls of partitions in the model are just those of the plan, which may be none. */
export function isCarriedOut(model: Model, plan: Plan): boolean {
  const seen = new Set<Part>();
  return twinsOf(model, plan).every(([node, copy]) => {
    const working = plan.expansion.leavesOf([copy]).filter((leaf) => plan.verdictOf(leaf).kind !== "free");
    const parts = [...new Set(working.flatMap((leaf) => plan.partOf(leaf) ?? []))];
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

export function carryOut(editor: Editor, plan: Plan, keep: readonly string[]): Changes {
  const { model } = editor;
  // The plan may speak of this very model, so what it has to say is gathered before the first change.
  const shapes = currentShapes(plan.expansion.model);
  const constantsOf = ({ outputs }: Node): (Tensor | undefined)[] =>
    outputs.map((each) => each && shapes.constantOf(each));
  const cuts = new Map([...plan.seating.cut].map((copy) => [copy, constantsOf(copy)]));
  const calledBefore = functionsReachedFrom(model, model.graph.nodes);
  const partOf = new Map<Node, Part | undefined>();
  let [inlinedCalls, constants] = [0, 0];

  const pending = twinsOf(model, plan);
  for (const [node, copy] of pending) {
    const [expanded, fn] = [plan.expansion.expansionOf(copy), model.functionCalledBy(node)];
    const whole = expanded ? placeOfCall(plan, copy, expanded.outputs) : { part: plan.partOf(copy) };
    if (expanded && fn && (!whole || isPartitionCall(node))) {
      if (!isPartitionCall(node)) inlinedCalls++;
      inlineCall(editor, { node, fn }).forEach((inner, index) => {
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

  const members = groupBy(dependencyOrder(model.graph).nodes, (node) => partOf.get(node));
  const stillCalled = functionsReachedFrom(model, model.graph.nodes);
  // Training graphs are among the fields that we do not model, and may call the user's functions.
  const mayGo = (fn: LocalFunction): boolean => fn.domain === OWN_DOMAIN || !model.extras;
  for (const fn of calledBefore) if (!stillCalled.has(fn) && mayGo(fn)) editor.removeFunction(fn);
  if (plan.partitions.length > 0) {
    editor.raiseIrVersion(FUNCTIONS_SINCE_IR);
    if (model.opset(OWN_DOMAIN) === undefined) editor.setOpset(model, OWN_DOMAIN, 1);
  } else if (!allNodes(model).some(({ domain }) => domain === OWN_DOMAIN))
    editor.setOpset(model, OWN_DOMAIN, undefined);
  const pins = new Pins(model, keep);
  for (const part of plan.partitions) outline(editor, members.get(part) ?? [], part.name, pins);
  sortNodes(editor, model.graph);
  return { inlinedCalls, constants };
}

/** A call stays whole if it lies in one part, or in none, and waiting for all its inputs delays none of its outputs. */
function placeOfCall(
  plan: Plan,
  call: Node,
  outputs: readonly (Value | undefined)[],
): { part: Part | undefined } | undefined {
  const { cut } = plan.seating;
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
