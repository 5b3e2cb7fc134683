import type { Shapes } from "../analysis/shapes";
import { required } from "../ir/errors";
import { Node } from "../ir/node";
import { Tensor } from "../ir/tensor";
import { Value } from "../ir/value";
import type { Context } from "./context";
import type { Plan } from "./plan";
import type { NewNode, Term } from "./term";

/** A rewrite that has not been carried out. */
export interface Proposal {
  readonly root: Node;
  /** The nodes of the model that would go, the root first. */
  readonly removed: readonly Node[];
  /**
   * Stand-ins for the new nodes, valid during the call. They are in no graph's list and are nobody's readers, but have
   * their operator, attributes, inputs and outputs. A new constant is an initializer, and a large one may be unreadable.
   */
  readonly added: readonly Node[];
  /** Knows the stand-ins' values too. */
  readonly shapes: Shapes;
}

/** Gives the reason, as a sentence, why a rewrite must not happen. */
export type Veto = (proposal: Proposal) => string | undefined;

export function askVeto(veto: Veto, { root, parts, removed }: Plan, { graph, shapes }: Context): string | undefined {
  const standIns = new Map<NewNode, Node>();
  const valueOf = (term: Term): Value | undefined => {
    if (term instanceof Value) return term;
    if (!(term instanceof Tensor)) return required(standIns.get(term.node), "A stand-in").outputs[term.index];
    return Object.assign(new Value(root.label, graph), { initializer: term });
  };
  for (const spec of parts.nodes) {
    const { opType, attributes, outputCount } = spec;
    // Being "removed" keeps a stand-in out of the conflicts that `shapes` reports.
    const node = Object.assign(new Node(graph), { opType, attributes, name: root.name, removed: true });
    node.inputs = spec.inputs.map((input) => input && valueOf(input));
    node.outputs = Array.from({ length: outputCount }, () =>
      Object.assign(new Value(root.label, graph), { producer: node }),
    );
    shapes.update(node);
    standIns.set(spec, node);
  }
  return veto({ root, removed: [...removed], added: [...standIns.values()], shapes });
}
