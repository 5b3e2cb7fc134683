import { DenseMap } from "../../ir/dense-map";
import type { Node } from "../../ir/node";
import type { Value } from "../../ir/value";
import { dependenciesOf } from "../../ir/walk";

export interface StageAssignment {
  /** Each node's stage. A node without one depends on no stage, so it stays outside them all. */
  readonly stageOf: DenseMap<Node, number>;
  /**
   * Folded nodes, such as the `Shape` of a static tensor, whose input is computed only after their result is needed.
   * Their readers must be given the constant instead.
   */
  readonly cut: ReadonlySet<Node>;
}

/**
 * Assigns a stage to each node that the runtime removes, given the stages of the `placed` nodes. Such a node goes to
 * the stage that computes its last input.
 */
export function assignFreeNodes(
  sorted: readonly Node[],
  placed: DenseMap<Node, number>,
  folds: (node: Node) => boolean,
): StageAssignment {
  const deadlines = new DenseMap<Node, number>();
  for (const node of sorted.toReversed()) {
    const deadline = placed.get(node) ?? deadlines.get(node);
    if (deadline === undefined) continue;
    for (const { producer } of dependenciesOf(node)) {
      if (!producer || placed.has(producer)) continue;
      deadlines.set(producer, Math.min(deadline, deadlines.get(producer) ?? deadline));
    }
  }

  const stageOf = new DenseMap<Node, number>();
  for (const node of sorted) {
    const stage = placed.get(node);
    if (stage !== undefined) stageOf.set(node, stage);
  }
  const cut = new Set<Node>();
  const stageOfValue = ({ producer }: Value): number =>
    (producer && !cut.has(producer) ? stageOf.get(producer) : -1) ?? -1;
  for (const node of sorted) {
    if (placed.has(node)) continue;
    const stage = dependenciesOf(node).reduce((latest, value) => Math.max(latest, stageOfValue(value)), -1);
    if (stage < 0) continue;
    stageOf.set(node, stage);
    // The levels respect every path but those through a folded node, so cutting at such nodes is enough.
    if (stage > (deadlines.get(node) ?? stage) && folds(node)) cut.add(node);
  }
  return { stageOf, cut };
}
