import type { Shapes } from "../analysis/shapes";
import { required } from "../ir/errors";
import { Node } from "../ir/node";
import { Tensor } from "../ir/tensor";
import { Value } from "../ir/value";
import type { Context } from "./context";
import { forwarding, type Plan } from "./plan";
import type { NewNode, Term } from "./term";

/** A node that stays, but gets another input or output because the nodes next to it go. */
export interface Neighbour {
  readonly node: Node;
  /** Stand-ins for it, which differ in that value alone. */
  readonly before: Node;
  readonly after: Node;
}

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
  readonly neighbours: readonly Neighbour[];
  /** Knows the stand-ins' values too. */
  readonly shapes: Shapes;
}

/** Gives the reason, as a sentence, why a rewrite must not happen. */
export type Veto = (proposal: Proposal) => string | undefined;

export function askVeto(veto: Veto, plan: Plan, context: Context): string | undefined {
  const { root, parts, removed } = plan;
  const { graph, shapes } = context;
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
  const neighbours = neighboursOf(plan, context);
  return veto({ root, removed: [...removed], added: [...standIns.values()], neighbours, shapes });
}

/** A wider node would be looked at again for each of its inputs or outputs, which is quadratic. */
const MOST_PORTS = 16;

/** Where an existing value takes the place of a result: the readers of that result, and the producer of that value. */
function neighboursOf({ replacements, removed, offer }: Plan, context: Context): Neighbour[] {
  if (offer.hoists) return [];
  const isSimple = (node: Node): boolean =>
    node.inputs.length + node.outputs.length <= MOST_PORTS && node.subgraphs.length === 0 && context.isPlain(node);
  const neighbours: Neighbour[] = [];
  const add = (node: Node, inputs: Node["inputs"], outputs: Node["outputs"]): void => {
    neighbours.push({
      node,
      before: standInFor(node, node.inputs, node.outputs),
      after: standInFor(node, inputs, outputs),
    });
  };
  for (const [from, to] of replacements) {
    if (!(to instanceof Value) || forwarding(from, to, context) === "copy") continue;
    for (const reader of from.readers) {
      if (!removed.has(reader) && isSimple(reader)) add(reader, replaced(reader.inputs, from, to), reader.outputs);
    }
    // With `from` for its output, the producer meets the new readers, and the graph's outputs if it takes that name.
    const { producer } = to;
    if (producer && isSimple(producer)) add(producer, producer.inputs, replaced(producer.outputs, to, from));
  }
  return neighbours;
}

function replaced(values: Node["inputs"], old: Value, heir: Value): Node["inputs"] {
  return values.map((value) => (value === old ? heir : value));
}

function standInFor(node: Node, inputs: Node["inputs"], outputs: Node["outputs"]): Node {
  const { opType, domain, attributes, name } = node;
  return Object.assign(new Node(node.graph), { opType, domain, attributes, name, inputs, outputs, removed: true });
}
