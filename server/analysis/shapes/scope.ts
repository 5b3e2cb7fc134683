import { DenseMap } from "../../ir/dense-map";
import type { Graph } from "../../ir/graph";
import type { Node } from "../../ir/node";
import type { Value } from "../../ir/value";
import type { Inferred } from "../../ops/shapes/types";
import type { CallAttributes } from "./call-attributes";
import type { NodeConflict } from "./conflict";

/** The results for the model as it is written, or for one call of a function. */
export class Scope {
  readonly values = new DenseMap<Value, Inferred>();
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

  /** Outside a call, references to attributes stay unresolved. */
  constructor(private readonly attributes?: CallAttributes) {}

  bind(node: Node): Node {
    return this.attributes?.bind(node) ?? node;
  }

  mayRun(graph: Graph | undefined): boolean {
    return !graph || this.untaken.size === 0 || (!this.untaken.has(graph) && this.mayRun(graph.parent));
  }

  /** Those outside untaken branches, at nodes that are still in the model. */
  liveConflicts(): NodeConflict[] {
    return [...this.conflicts.values()].filter(({ node }) => !node.removed && !node.isDraft && this.mayRun(node.graph));
  }
}
