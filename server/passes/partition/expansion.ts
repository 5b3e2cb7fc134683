import { type Call, CallGraph, functionsReachedFrom, nodesOfFunction, withNestedNodes } from "../../analysis/calls";
import { type Attribute, graphsIn } from "../../ir/attribute";
import { Editor } from "../../ir/editor";
import { type LocalFunction, Model } from "../../ir/model";
import type { Node } from "../../ir/node";
import type { Value } from "../../ir/value";
import { countNodes } from "../../ir/walk";
import { schemaAt, schemaVersions } from "../../ops/schemas";
import { Cloner } from "../../rewrite/clone";
import { inlineCall } from "../../rewrite/inline-call";

/** A tree of calls can stand for any number of nodes. Past this many, the remaining calls are judged whole. */
const copiesAllowed = (nodeCount: number): number => 200_000 + 20 * nodeCount;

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
  private readonly origins = new Map<Node, Node>();
  private readonly copies = new Map<Node, Node[]>();
  private readonly expanded = new Map<Node, Expanded>();

  /** A call that is named in `keep` stays whole. */
  constructor(
    private readonly source: Model,
    keep: readonly string[],
  ) {
    this.model = source;
    if (source.functions.length === 0) return;
    this.model = new Model(new Cloner().graph(source.graph));
    this.model.irVersion = source.irVersion;
    this.model.opsets = source.opsets;
    this.model.extras = source.extras;
    // The functions are only read, so both models can share them.
    for (const fn of source.functions) this.model.linkFunction(fn);
    this.pair(source.graph.nodes, this.model.graph.nodes);
    this.expandCalls(new Set(keep));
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

  private expandCalls(kept: ReadonlySet<string>): void {
    const { model, source } = this;
    const editor = new Editor(model);
    const calls = new CallGraph(source);
    const expandable = source.functions.filter((fn) => !calls.tangleOf(fn) && meansTheSameInlined(source, fn));
    const sizes = new Map(expandable.map((fn) => [fn, nodesOfFunction(fn).length + 1]));
    let allowance = copiesAllowed(countNodes(source));
    const pending = withNestedNodes(model.graph.nodes);
    for (const node of pending) {
      const fn = model.functionCalledBy(node);
      const size = fn && sizes.get(fn);
      if (!fn || !size || size > allowance || node.removed || kept.has(node.name)) continue;
      allowance -= size;
      const { outputs } = node;
      const nodes = inlineCall(editor, { node, fn });
      this.expanded.set(node, { nodes, outputs });
      this.pair(fn.body.nodes, nodes, { node, fn });
      for (const forwarder of nodes.slice(fn.body.nodeCount)) this.origins.set(forwarder, this.originOf(node));
      for (const inner of withNestedNodes(nodes)) pending.push(inner);
    }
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
        const given = written?.kind === "reference" && call ? argumentOf(call, written.value) : written;
        const graphs = given ? graphsIn(given) : [];
        graphsIn(attribute).forEach((graph, at) => this.pair(graphs[at]?.nodes ?? [], graph.nodes, call));
      }
    });
  }
}

function argumentOf({ node, fn }: Call, name: string): Attribute | undefined {
  return node.attribute(name) ?? fn.attributeDefaults.find((fallback) => fallback.name === name);
}

/** A runtime prefers its own operator to a function of that name, and a function may import other opsets. */
function meansTheSameInlined(model: Model, fn: LocalFunction): boolean {
  if (schemaVersions(fn.opType, fn.domain).length > 0) return false;
  return nodesOfFunction(fn).every((node) => {
    const { opType, domain } = node;
    const [inside, outside] = [model.opset(domain, fn.body), model.opset(domain)];
    if (inside === undefined || outside === undefined || inside === outside) return true;
    const schema = schemaAt(opType, domain, inside);
    return schema ? schema === schemaAt(opType, domain, outside) : model.functionCalledBy(node) !== undefined;
  });
}
