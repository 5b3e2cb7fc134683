import { required } from "../../ir/errors";
import type { Graph } from "../../ir/graph";
import type { Node } from "../../ir/node";
import { dependencyOrder } from "../../ir/order";
import type { Value } from "../../ir/value";

/** A node of a pattern, and the value of an earlier step that it computes or reads. The first step has none. */
export interface Step {
  readonly node: Node;
  readonly via?: Value;
}

/** A pattern's `Constant` stands for any constant of that value, so it is no node to look for. */
export const operatorsOf = (body: Graph): Node[] => dependencyOrder(body).nodes.filter((node) => !node.is("Constant"));

/**
 * The nodes that are connected to the pattern's last one. A value has one producer but may have many readers, so a node
 * is reached as a reader only if it cannot be reached as a producer.
 */
export function stepsThrough(body: Graph): [Step, ...Step[]] {
  const remaining = new Set(operatorsOf(body));
  const root = required([...remaining].at(-1), "the pattern's last node");
  const steps: [Step, ...Step[]] = [{ node: root }];
  remaining.delete(root);
  const sideways: Step[] = [];
  const take = (step: Step | undefined): boolean => !!step && remaining.delete(step.node) && steps.push(step) > 0;
  for (const step of steps) {
    const { inputs, outputs } = step.node;
    for (const via of inputs) if (via?.producer) take({ node: via.producer, via });
    for (const via of [...inputs, ...outputs]) {
      if (via && !via.producer?.is("Constant")) sideways.push(...via.readers.map((node) => ({ node, via })));
    }
    while (step === steps.at(-1) && sideways.length > 0) take(sideways.shift());
  }
  return steps;
}
