import { draftConstant, draftLike, draftNode } from "../ir/draft";
import { required } from "../ir/errors";
import type { Graph } from "../ir/graph";
import type { Node } from "../ir/node";
import { Tensor } from "../ir/tensor";
import type { Value } from "../ir/value";
import type { Context } from "./context";
import type { RewritePlan } from "./plan";
import { isNewOutput, type NewNode, type Term } from "./term";

/** Turns the new nodes of some terms into drafts, which analyses can be asked about before anything is committed. */
export class Drafts {
  private readonly bySpec = new Map<NewNode, Node>();

  constructor(
    private readonly graph: Graph,
    private readonly label?: string,
  ) {}

  get nodes(): Node[] {
    return [...this.bySpec.values()];
  }

  /** The new nodes that `spec` reads must have been added. */
  add(spec: NewNode): Node {
    const inputs = spec.inputs.map((input) => input && this.sourceOf(input));
    const draft = draftNode(this.graph, { ...spec, inputs, label: this.label });
    this.bySpec.set(spec, draft);
    return draft;
  }

  sourceOf(term: Term): Value | Tensor {
    return isNewOutput(term) ? required(this.bySpec.get(term.node)?.outputs[term.index], "A draft's output") : term;
  }

  valueOf(term: Term): Value {
    const source = this.sourceOf(term);
    return source instanceof Tensor ? draftConstant(this.graph, source, this.label) : source;
  }
}

/**
 * The draft with the values that its results replace for outputs, if it has such results. A target may mind who reads
 * those, or that they are outputs of the graph.
 */
export function inPlace(draft: Node, heirs: ReadonlyMap<Value | Tensor, Value>): Node | undefined {
  if (!draft.outputs.some((output) => output && heirs.has(output))) return undefined;
  return draftLike(draft, { outputs: draft.outputs.map((output) => output && (heirs.get(output) ?? output)) });
}

/** The drafts of all that a plan would add. The context's shapes then know their outputs. */
export function draftsOf({ root, parts }: RewritePlan, { graph, shapes }: Context): Drafts {
  const drafts = new Drafts(graph, root.label);
  for (const spec of parts.nodes) shapes.update(drafts.add(spec));
  return drafts;
}
