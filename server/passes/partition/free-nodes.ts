import { literalOf } from "../../analysis/literals";
import type { Model } from "../../ir/model";
import type { Node } from "../../ir/node";
import type { Value } from "../../ir/value";
import { dependenciesOf } from "../../ir/walk";
import type { Verdict } from "../../targets/verdict";
import { isFolded } from "./steps";

export interface Seating {
  /** Each node's stage. A node without one depends on no stage, so it stays outside them all. */
  readonly stageOf: ReadonlyMap<Node, number>;
  /**
   * Folded nodes, such as the `Shape` of a static tensor, whose input is computed only after their result is needed.
   * Their readers must be given the constant instead.
   */
  readonly cut: ReadonlySet<Node>;
}

/** Adds the nodes that the runtime removes to those that are `placed`: each goes where its last input is computed. */
export function seatFreeNodes(
  model: Model,
  sorted: readonly Node[],
  placed: ReadonlyMap<Node, number>,
  verdictOf: (node: Node) => Verdict,
): Seating {
  const deadlines = new Map<Node, number>();
  for (const node of sorted.toReversed()) {
    const deadline = placed.get(node) ?? deadlines.get(node);
    if (deadline === undefined) continue;
    for (const { producer } of dependenciesOf(node)) {
      if (!producer || placed.has(producer)) continue;
      deadlines.set(producer, Math.min(deadline, deadlines.get(producer) ?? deadline));
    }
  }

  const stageOf = new Map(placed);
  const cut = new Set<Node>();
  const stageOfValue = ({ producer }: Value): number =>
    (producer && !cut.has(producer) ? stageOf.get(producer) : -1) ?? -1;
  const isConstant = (value: Value): boolean =>
    value.producer ? isFolded(verdictOf(value.producer)) : literalOf(model, value) !== undefined;
  for (const node of sorted) {
    if (placed.has(node)) continue;
    const values = dependenciesOf(node);
    const stage = values.reduce((latest, value) => Math.max(latest, stageOfValue(value)), -1);
    if (stage < 0) continue;
    stageOf.set(node, stage);
    const isLate = stage > (deadlines.get(node) ?? stage);
    if (isLate && isFolded(verdictOf(node)) && !values.every(isConstant)) cut.add(node);
  }
  return { stageOf, cut };
}
