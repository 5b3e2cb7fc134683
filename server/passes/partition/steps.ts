import { isOverridable } from "../../analysis/literals";
import { DenseMap } from "../../ir/dense-map";
import { flatMap } from "../../ir/flat-map";
import type { Model } from "../../ir/model";
import type { Node } from "../../ir/node";
import type { Value } from "../../ir/value";
import { dependenciesOf } from "../../ir/walk";
import { isDequantize, isQuantize, isQuantizedOperator } from "../../targets/units";
import type { NodeClass, Verdict } from "../../targets/verdict";

/** What is placed as one: a node, or a DQ-op-Q unit. */
export interface Step {
  /** Its place in the list of steps, which is in dependency order. */
  readonly index: number;
  /**
   * The step's nodes. The list is empty for a node that the runtime removes before it partitions: such a step runs on
   * neither device, and only passes dependencies on.
   */
  readonly nodes: readonly Node[];
  /** Whether the target takes every one of its nodes. */
  readonly isAccepted: boolean;
  readonly class: NodeClass;
  readonly producers: readonly Step[];
  /** Whether it reads an input of the model, directly or through no-ops. */
  readonly readsInput: boolean;
}

export interface StepGraph {
  readonly steps: readonly Step[];
  /** Maps each node to its step. Constants and folded nodes have none, because nothing has to wait for them. */
  readonly stepOf: DenseMap<Node, Step>;
}

export function isFolded(verdict: Verdict): boolean {
  return verdict.kind === "free" && (verdict.removal === "constant" || verdict.removal === "folded");
}

const sideOf = ({ kind }: Verdict): string => (kind === "cannot-tell" ? "refused" : kind);

/** `sorted` has the main graph's nodes in dependency order. */
export function stepsOf(model: Model, sorted: readonly Node[], verdictOf: (node: Node) => Verdict): StepGraph {
  const steps: Step[] = [];
  const stepOf = new DenseMap<Node, Step>();
  const isReady = ({ producer }: Value): boolean => !producer || stepOf.has(producer) || isFolded(verdictOf(producer));
  const isFed = (value: Value): boolean => !value.producer && (!value.initializer || isOverridable(model, value));

  const addStep = (nodes: readonly Node[], values: readonly Value[], nodeClass: NodeClass): Step => {
    const distinct = new Set<Step>();
    for (const { producer } of values) {
      const source = producer && stepOf.get(producer);
      if (source) distinct.add(source);
    }
    const producers = [...distinct];
    const readsInput = values.some(isFed) || producers.some((step) => step.nodes.length === 0 && step.readsInput);
    const isAccepted = nodes.length > 0 && nodes.every((node) => verdictOf(node).kind === "accepted");
    const step = { index: steps.length, nodes, isAccepted, class: nodeClass, producers, readsInput };
    steps.push(step);
    return step;
  };

  for (const node of sorted) {
    const verdict = verdictOf(node);
    if (stepOf.has(node) || isFolded(verdict)) continue;
    if (verdict.kind === "free") {
      stepOf.set(node, addStep([], dependenciesOf(node), "float"));
      continue;
    }
    const operator = verdict.unit.find((member) => !isQuantize(member) && !isDequantize(member));
    // A target that judges node by node may take only some of a unit, and then the others are on their own.
    const staysWith = (member: Node): boolean => sideOf(verdictOf(member)) === sideOf(verdict);
    if (isDequantize(node) && operator && staysWith(operator)) continue;
    // A QuantizeLinear also stays out of the unit if its scale is not computed yet, since the scale might depend on the
    // unit itself.
    const canJoin = (member: Node): boolean =>
      staysWith(member) && (!isQuantize(member) || dependenciesOf(member).slice(1).every(isReady));
    // V8 reserves 17 entries for a filtered array, and nearly every unit is one node, so that case avoids `filter`.
    const members = operator === node && verdict.unit.length > 1 ? verdict.unit.filter(canJoin) : [node];
    const isQuantized = verdict.unit.length > 1 || isQuantizedOperator(node);
    const nodeClass = verdict.kind === "accepted" ? verdict.class : isQuantized ? "int8" : "float";
    const step = addStep(members, flatMap(members, dependenciesOf), nodeClass);
    for (const member of members) stepOf.set(member, step);
  }
  return { steps, stepOf };
}
