import type { Attribute } from "../../ir/attribute";
import type { Graph } from "../../ir/graph";
import { Node } from "../../ir/node";
import type { Value } from "../../ir/value";
import type { Inferred } from "../../ops/shapes/types";
import type { NodeConflict } from "./conflict";

/** The results for the model as it is written, or for one call of a function. */
export class Scope {
  readonly values = new Map<Value, Inferred>();
  readonly conflicts = new Map<Node, NodeConflict>();
  /** The scope of each call that was followed. Calls with like arguments share one. */
  readonly callees = new Map<Node, Scope>();
  /** The inputs of a function that its call leaves out, or that all its calls do. */
  readonly omitted = new Set<Value>();
  /** The inputs that only some calls leave out. What reads one means different things in different calls. */
  readonly sometimesOmitted = new Set<Value>();
  /** Values whose shape is not fully known because of an unknown operator before them. */
  readonly obscured = new Set<Value>();
  /** Branches whose condition is known to be against them. */
  readonly untaken = new Set<Graph>();

  /** `attributes` are the call's, defaults included. Without them, references stay unresolved. */
  constructor(private readonly attributes?: ReadonlyMap<string, Attribute>) {}

  /** `node`, or a stand-in for it whose attributes are this call's. One that the caller left out is left out. */
  bind(node: Node): Node {
    const { attributes } = this;
    if (!attributes || !node.hasUnknownAttribute) return node;
    const bound = new Node(node.graph);
    ({ name: bound.name, opType: bound.opType, domain: bound.domain, overload: bound.overload } = node);
    ({ inputs: bound.inputs, outputs: bound.outputs } = node);
    bound.attributes = node.attributes.flatMap((attribute): Attribute[] => {
      if (attribute.kind !== "reference") return [attribute];
      const given = attributes.get(attribute.value);
      // A graph belongs to the scope in which it is written, so it cannot be inferred here.
      if (given?.kind === "graph" || given?.kind === "graphs") return [attribute];
      return given ? [{ ...given, name: attribute.name }] : [];
    });
    return bound;
  }

  mayRun(graph: Graph | undefined): boolean {
    return !graph || this.untaken.size === 0 || (!this.untaken.has(graph) && this.mayRun(graph.parent));
  }

  /** Those outside untaken branches, at nodes that are still in the model. */
  liveConflicts(): NodeConflict[] {
    return [...this.conflicts.values()].filter(({ node }) => !node.removed && this.mayRun(node.graph));
  }
}
