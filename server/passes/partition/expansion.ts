import {
  type Call,
  CallGraph,
  defaultOf,
  functionsReachedFrom,
  nodesOfFunction,
  OWN_DOMAIN,
  withNestedNodes,
} from "../../analysis/calls";
import { expandedNodesAllowed } from "../../analysis/work-budget";
import { graphsIn } from "../../ir/attribute";
import { Cloner } from "../../ir/clone";
import { DenseMap } from "../../ir/dense-map";
import { Editor } from "../../ir/editor";
import { type LocalFunction, Model } from "../../ir/model";
import type { Node } from "../../ir/node";
import type { Value } from "../../ir/value";
import { countNodes } from "../../ir/walk";
import { CallObstacles } from "../../rewrite/call-obstacles";
import { inlineCall } from "../../rewrite/inline-call";
import { InlineGrowth } from "../../rewrite/inline-growth";
import { OriginalNames } from "../../rewrite/inline-names";

/** What took the place of one call. */
export interface Expanded {
  /** As `inlineCall` returned them. Some may be calls that were expanded in turn. */
  readonly nodes: readonly Node[];
  readonly outputs: readonly (Value | undefined)[];
}

/** The model as a runtime sees it, with calls of local functions expanded, and the way back to the user's nodes. */
export class Expansion {
  /** A private copy, or the model itself if it has no functions. */
  readonly model: Model;
  private readonly origins = new DenseMap<Node, Node>();
  private readonly copies = new DenseMap<Node, Node[]>();
  private readonly expanded = new Map<Node, Expanded>();

  /** A call that the `inline` pass would refuse stays whole, and so does one of a function in `whole`. */
  constructor(
    private readonly source: Model,
    keep: readonly string[],
    private readonly whole: ReadonlySet<LocalFunction>,
  ) {
    this.model = source;
    if (source.functionCount === 0) return;
    this.model = new Model(new Cloner().graph(source.graph));
    this.model.irVersion = source.irVersion;
    this.model.opsets = source.opsets;
    this.model.extras = source.extras;
    // The functions are only read, so both models can share them.
    for (const fn of source.functions) this.model.linkFunction(fn);
    this.pair(source.graph.nodes, this.model.graph.nodes);
    this.expandCalls(keep);
    const stillCalled = functionsReachedFrom(this.model, this.model.graph.nodes);
    for (const fn of source.functions) if (!stillCalled.has(fn)) this.model.unlinkFunction(fn);
  }

  /** The user's node that `node` is a copy of. */
  originOf(node: Node): Node {
    return this.origins.get(node) ?? node;
  }

  /** One for a node of the main graph; for a node in a function, one for each call that was expanded. */
  copiesOf(original: Node): readonly Node[] {
    return this.copies.get(original) ?? (this.source === this.model ? [original] : []);
  }

  expansionOf(copy: Node): Expanded | undefined {
    return this.expanded.get(copy);
  }

  /** The copies, with each expanded call replaced by all that it became. */
  leavesOf(copies: readonly Node[]): Node[] {
    const leaves: Node[] = [];
    const pending = copies.toReversed();
    for (let node = pending.pop(); node; node = pending.pop()) {
      const inner = this.expanded.get(node)?.nodes;
      if (inner) for (const child of inner.toReversed()) pending.push(child);
      else leaves.push(node);
    }
    return leaves;
  }

  private expandCalls(keep: readonly string[]): void {
    const { model, source } = this;
    const editor = new Editor(model);
    const calls = new CallGraph(source);
    const obstacles = new CallObstacles(model, calls, keep);
    const growth = new InlineGrowth(source, calls);
    const names = new OriginalNames();
    const sizes = new Map(source.functions.map((fn) => [fn, nodesOfFunction(fn).length + 1]));
    // The number of nodes that inlining may still add. Once it is used up, the remaining calls are judged without
    // inlining.
    let allowance = expandedNodesAllowed(countNodes(source));
    const pending = withNestedNodes(model.graph.nodes);
    for (const node of pending) {
      const fn = model.functionCalledBy(node);
      const size = fn && sizes.get(fn);
      if (!fn || !size || size > allowance || node.removed || obstacles.toInlining({ node, fn })) continue;
      if (this.whole.has(fn)) continue;
      // A call tree that is too large is not expanded in part, because that would only multiply the calls that are
      // left.
      if (growth.obstacleTo(fn, [{ node, fn }])) continue;
      allowance -= size;
      const { outputs } = node;
      const nodes = inlineCall(editor, { node, fn });
      if (fn.domain === OWN_DOMAIN) names.note(fn.body, nodes, outputs);
      this.expanded.set(node, { nodes, outputs });
      this.pair(fn.body.nodes, nodes, { node, fn });
      for (const forwarder of nodes.slice(fn.body.nodeCount)) this.origins.set(forwarder, this.originOf(node));
      for (const inner of withNestedNodes(nodes)) pending.push(inner);
    }
    names.restore(editor);
  }

  /** Records which copy belongs to which node, down through subgraphs and the graph arguments of `call`. */
  private pair(sources: readonly Node[], copies: readonly Node[], call?: Call): void {
    sources.forEach((source, index) => {
      const copy = copies[index];
      if (!copy) return;
      const origin = this.originOf(source);
      this.origins.set(copy, origin);
      const known = this.copies.get(origin);
      if (known) known.push(copy);
      else this.copies.set(origin, [copy]);
      for (const attribute of copy.attributes) {
        const written = source.attribute(attribute.name);
        const given =
          written?.kind === "reference" && call
            ? (call.node.attribute(written.value) ?? defaultOf(call.fn, written.value))
            : written;
        const graphs = given ? graphsIn(given) : [];
        graphsIn(attribute).forEach((graph, at) => this.pair(graphs[at]?.nodes ?? [], graph.nodes, call));
      }
    });
  }
}
