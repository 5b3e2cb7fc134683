import { DenseMap } from "../../ir/dense-map";
import type { Graph } from "../../ir/graph";
import type { Node } from "../../ir/node";
import type { Value } from "../../ir/value";
import { graphsUnder, valuesDefinedIn } from "../../ir/walk";

/**
 * The outermost graph whose values `graph` can be made to capture. Only standard control flow is known to hand outer
 * values on: ONNX Runtime cannot load a function call whose graph argument reads one of the caller's.
 */
export function regionOf(graph: Graph): Graph {
  const { owner } = graph;
  return owner && (owner.is("If") || owner.is("Loop") || owner.is("Scan")) ? regionOf(owner.graph) : graph;
}

export function enclosingGraph(first: Graph, others: readonly Graph[]): Graph {
  let common = first;
  for (const other of others) while (common.parent && !common.encloses(other)) common = common.parent;
  return common;
}

/** Facts about names and node order, gathered when first needed and before anything is edited. */
export class Scopes {
  private readonly namesByGraph = new Map<Graph, Map<string, Value>>();
  private readonly countsByRoot = new Map<Graph, Map<string, number>>();
  private readonly positions = new DenseMap<Node, number>();

  /** Whether only `members` have this name, in the whole main graph or function. If so it is safe anywhere. */
  isOnlyUsedBy(name: string, members: readonly Value[], root: Graph): boolean {
    let counts = this.countsByRoot.get(root);
    if (!counts) {
      this.countsByRoot.set(root, (counts = new Map<string, number>()));
      for (const graph of graphsUnder(root)) {
        for (const value of valuesDefinedIn(graph)) counts.set(value.name, (counts.get(value.name) ?? 0) + 1);
      }
    }
    const count = counts.get(name) ?? 0;
    return count === 1 || count === members.filter((member) => member.name === name).length;
  }

  /** The inner value that hides the name of `value` from a node in `graph`, unless it is among those that go. */
  shadow(value: Value, graph: Graph, going: ReadonlySet<Value>): Value | undefined {
    for (let scope: Graph | undefined = graph; scope && scope !== value.graph; scope = scope.parent) {
      let names = this.namesByGraph.get(scope);
      if (!names) this.namesByGraph.set(scope, (names = new Map(valuesDefinedIn(scope).map((one) => [one.name, one]))));
      const inner = names.get(value.name);
      if (inner && !going.has(inner)) return inner;
    }
    return undefined;
  }

  /** The first node of `graph` that is one of `readers` or holds one. */
  firstReader(graph: Graph, readers: readonly Node[]): Node | undefined {
    let first: Node | undefined;
    for (const reader of readers) {
      const holder = graph.holderOf(reader);
      if (holder && (!first || this.isBefore(holder, first))) first = holder;
    }
    return first;
  }

  isBefore(first: Node, second: Node): boolean {
    if (!this.positions.has(first)) first.graph.nodes.forEach((node, index) => this.positions.set(node, index));
    return (this.positions.get(first) ?? 0) < (this.positions.get(second) ?? 0);
  }
}
