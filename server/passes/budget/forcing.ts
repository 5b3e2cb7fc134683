// The nodes whose precision the user has settled.
import { modulesOf } from "../../formats/modules";
import { UserError } from "../../ir/errors";
import { keyOfNode } from "../../ir/finding";
import type { Graph } from "../../ir/graph";
import type { Model } from "../../ir/model";
import type { Node } from "../../ir/node";
import { listed, quoted } from "../../ir/wording";
import { graphsInside } from "../../measure/verify/dependence";
import type { BudgetRequest } from "./options";

export type Force = "high" | "low";

/** A module is named with or without the slashes at its ends. */
const trimmed = (name: string): string => name.replace(/^\/|\/$/g, "");

export class Forcing {
  /** Sentences about the names that match nothing. */
  readonly notes: readonly string[];
  private readonly forces = new Map<Node, Force>();

  /**
   * The narrowest name decides: a node's own, then its modules from the innermost on, then its operator, and last
   * whatever forces the call or the control flow around it.
   */
  constructor(model: Model, { highPrecision, lowPrecision, keep, selection }: BudgetRequest) {
    const wanted = new Map<string, Force>(lowPrecision.map((name) => [trimmed(name), "low"]));
    const both = highPrecision.find((name) => wanted.has(trimmed(name)));
    if (both !== undefined) throw new UserError(`${quoted(both)} is forced to the high and to the low precision.`);
    for (const name of highPrecision) wanted.set(trimmed(name), "high");
    const [kept, matched] = [new Set(keep), new Set<string>()];
    const visited = new Map<Graph, (Force | undefined)[]>();
    const visit = (graph: Graph, around: Force | undefined): void => {
      const modules = modulesOf(graph.nodes);
      for (const node of graph.nodes) {
        const own = [node.name, ...node.outputs.map((output) => output?.name ?? "")].filter(Boolean);
        const path = modules.get(node) ?? [];
        const enclosing = path.map((_, depth) => path.slice(0, path.length - depth).join("/"));
        const names = [...own.map(trimmed), ...enclosing, node.opType].filter((name) => wanted.has(name));
        for (const name of names) matched.add(name);
        const isLeftOut = own.some((name) => kept.has(name)) || selection.except.has(keyOfNode(model, node));
        const force = isLeftOut ? "high" : names[0] === undefined ? around : wanted.get(names[0]);
        // All calls of a function share its nodes, so one that is forced high settles them.
        if (force && this.forces.get(node) !== "high") this.forces.set(node, force);
        for (const inner of graphsInside(model, node)) {
          if (visited.get(inner)?.includes(force)) continue;
          visited.set(inner, [...(visited.get(inner) ?? []), force]);
          visit(inner, force);
        }
      }
    };
    if (wanted.size + kept.size + selection.except.size > 0) visit(model.graph, undefined);
    const unknown = [...highPrecision, ...lowPrecision].filter((name) => !matched.has(trimmed(name))).map(quoted);
    this.notes =
      unknown.length > 0 ? [`No node, module or operator is named ${listed(unknown)}, so none was forced.`] : [];
  }

  /** Nodes that share a level keep their precision if any of them must. */
  of(nodes: readonly Node[]): Force | undefined {
    const forces = nodes.map((node) => this.forces.get(node));
    return forces.includes("high") ? "high" : forces.find((force) => force !== undefined);
  }
}
