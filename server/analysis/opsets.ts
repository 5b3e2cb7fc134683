import type { Graph } from "../ir/graph";
import type { Model } from "../ir/model";
import { canonicalDomain, type Node } from "../ir/node";
import { newestOpset } from "../ops/schemas";

/** The version of `domain` that a new node in `graph` gets: the one in force, or else the one that is imported for it. */
export function opsetForNewNode(model: Model, domain: string, graph: Graph, wanted?: number): number {
  return model.opset(domain, graph) ?? model.opset(domain) ?? wanted ?? newestOpset(domain) ?? 1;
}

/** The version at which a node is read. A function that lacks an import goes by the model's. */
export function opsetOfNode(model: Model, { domain, graph, isDraft }: Node): number | undefined {
  if (isDraft && canonicalDomain(domain) !== "") return opsetForNewNode(model, domain, graph);
  return model.opset(domain, graph) ?? model.opset(domain);
}
