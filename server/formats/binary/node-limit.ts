import { MAX_NESTING } from "../../ir/graph-builder";
import { tuneIfLarge } from "../../ir/heap";
import { MAX_NODES } from "../limits";
import { AttributeTag, FunctionTag, GraphTag, ModelTag, NodeTag } from "./tags";
import type { Wire } from "./wire";

/**
 * The nodes of the whole file are counted ahead only once this many have been read. A smaller model is not worth that
 * second pass.
 */
const COUNT_AFTER = 120_000;

export class TooManyNodes extends Error {}

/** Refuses a model with too many nodes long before they fill the memory. */
export class NodeLimit {
  private read = 0;

  constructor(private readonly model: Wire) {}

  /** To be called for each node that is read. */
  noteNode(): void {
    if (++this.read === COUNT_AFTER) new NodeCounter(this.model.fromStart()).count("model", 0);
    tuneIfLarge(this.read);
  }
}

type Holder = "model" | "function" | "graph" | "node" | "attribute";

/** The fields that lead to nodes. */
const routes: Record<Holder, Record<number, Holder>> = {
  model: { [ModelTag.graph]: "graph", [ModelTag.function]: "function" },
  function: { [FunctionTag.node]: "node", [FunctionTag.attributeDefault]: "attribute" },
  graph: { [GraphTag.node]: "node" },
  node: { [NodeTag.attribute]: "attribute" },
  attribute: { [AttributeTag.graph]: "graph", [AttributeTag.graphs]: "graph" },
};

class NodeCounter {
  private nodes = 0;

  constructor(private readonly wire: Wire) {}

  count(holder: Holder, depth: number): void {
    const { wire } = this;
    if (holder === "node" && ++this.nodes > MAX_NODES) throw new TooManyNodes();
    while (wire.more()) {
      const tag = wire.tag();
      const inner = routes[holder][tag];
      // The reader refuses what lies deeper.
      if (inner === undefined || depth > MAX_NESTING + 1) wire.skip(tag);
      else {
        const outer = wire.enter();
        this.count(inner, inner === "graph" ? depth + 1 : depth);
        wire.leave(outer);
      }
    }
  }
}
