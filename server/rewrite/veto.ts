import type { Shapes } from "../analysis/shapes";
import { draftLike } from "../ir/draft";
import type { Node } from "../ir/node";
import { Value } from "../ir/value";
import type { Context } from "./context";
import { draftsOf, inPlace } from "./drafts";
import { forwarding, type RewritePlan } from "./plan";

/** A node that stays, but gets another input or output because the nodes next to it go. */
export interface Neighbour {
  readonly node: Node;
  /** Drafts of it, which differ in that value alone. */
  readonly before: Node;
  readonly after: Node;
}

/** A rewrite that has not been carried out. */
export interface Proposal {
  readonly root: Node;
  /** The nodes of the model that would go, the root first. */
  readonly removed: readonly Node[];
  /** Drafts of the new nodes. A new constant is an initializer, and a large one may be unreadable. */
  readonly added: readonly Node[];
  readonly neighbours: readonly Neighbour[];
  /** Knows the drafts' values too. */
  readonly shapes: Shapes;
}

/** Gives the reason, as a sentence, why a rewrite must not happen. */
export type Veto = (proposal: Proposal) => string | undefined;

export function askVeto(veto: Veto, plan: RewritePlan, context: Context): string | undefined {
  const drafts = draftsOf(plan, context);
  const added = drafts.nodes;
  const neighbours = neighboursOf(plan, context);
  const heirs = new Map([...plan.replacements].map(([value, term]) => [drafts.sourceOf(term), value]));
  for (const before of added) {
    const after = inPlace(before, heirs);
    if (after) neighbours.push({ node: plan.root, before, after });
  }
  return veto({ root: plan.root, removed: [...plan.removed], added, neighbours, shapes: context.shapes });
}

/**
 * Neighbours with more inputs and outputs are skipped. Each would be judged again for every one of them, which is
 * quadratic.
 */
const MAX_PORTS = 16;

/**
 * Finds the nodes whose edges change where an existing value replaces a result: the readers of that result, and the
 * producer of that value.
 */
function neighboursOf({ replacements, removed, offer }: RewritePlan, context: Context): Neighbour[] {
  if (offer.hoists) return [];
  const isSimple = (node: Node): boolean =>
    node.inputs.length + node.outputs.length <= MAX_PORTS && node.subgraphs.length === 0 && context.isPlain(node);
  const neighbours: Neighbour[] = [];
  const add = (node: Node, inputs: Node["inputs"], outputs: Node["outputs"]): void => {
    neighbours.push({
      node,
      before: draftLike(node),
      after: draftLike(node, { inputs, outputs }),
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
