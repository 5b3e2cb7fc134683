import { DenseMap } from "./dense-map";
import type { Graph } from "./graph";
import type { Node } from "./node";
import type { Value } from "./value";
import { dependenciesOf } from "./walk";

export interface DependencyOrder {
  /** Every node of the graph, each after its producers except along a cycle. A sorted graph keeps its order. */
  readonly nodes: Node[];
  /** Each cycle lists its nodes so that one reads the next, and the last reads the first. No two share a node. */
  readonly cycles: Node[][];
}

/** Each run of `isSorted` marks the nodes that it has passed with a number of its own, so no mark needs clearing. */
let visits = 0;

/** Whether each node stands after those whose results it reads. */
export function isSorted(graph: Graph): boolean {
  const visit = ++visits;
  const comesLater = (value: Value | undefined): boolean =>
    value?.producer?.graph === graph && value.producer.visit !== visit;
  return graph.nodes.every((node) => {
    if ((node.subgraphs.length === 0 ? node.inputs : dependenciesOf(node)).some(comesLater)) return false;
    node.visit = visit;
    return true;
  });
}

export function dependencyOrder(graph: Graph): DependencyOrder {
  if (isSorted(graph)) return { nodes: graph.nodes, cycles: [] };
  const nodes: Node[] = [];
  const cycles: Node[][] = [];
  const DONE = -1;
  /** For a node being visited, its depth on the path. */
  const state = new DenseMap<Node, number>();
  const path: { node: Node; pending: Node[] }[] = [];
  let reportedDepth = 0;

  const enter = (node: Node): void => {
    const pending: Node[] = [];
    for (const { producer } of dependenciesOf(node)) {
      if (producer?.graph === graph && state.get(producer) !== DONE) pending.push(producer);
    }
    state.set(node, path.length);
    path.push({ node, pending: pending.reverse() });
  };

  for (let start = graph.first; start; start = start.next) {
    if (!state.has(start)) enter(start);
    for (let top = path.at(-1); top; top = path.at(-1)) {
      const producer = top.pending.pop();
      if (producer === undefined) {
        path.pop();
        reportedDepth = Math.min(reportedDepth, path.length);
        state.set(top.node, DONE);
        nodes.push(top.node);
        continue;
      }
      const depth = state.get(producer);
      if (depth === undefined) enter(producer);
      else if (depth >= reportedDepth) {
        cycles.push(path.slice(depth).map(({ node }) => node));
        reportedDepth = path.length;
      }
    }
  }
  return { nodes, cycles };
}

/** Fills `done` for `start` and all that it depends on, producers first. On a cycle, some producer is not yet done. */
export function visitUpstream<Result>(start: Node, done: DenseMap<Node, Result>, visit: (node: Node) => Result): void {
  if (done.has(start)) return;
  // Nodes are mostly asked about in their order.
  const isReady = (input: Value | undefined): boolean => !input?.producer || done.has(input.producer);
  if (start.subgraphs.length === 0 && start.inputs.every(isReady)) return done.set(start, visit(start));
  const entered = new Set<Node>();
  const stack = [start];
  for (let node = stack.at(-1); node; node = stack.at(-1)) {
    if (entered.has(node)) {
      stack.pop();
      if (!done.has(node)) done.set(node, visit(node));
      continue;
    }
    entered.add(node);
    for (const { producer } of dependenciesOf(node)) {
      if (producer && !done.has(producer) && !entered.has(producer)) stack.push(producer);
    }
  }
}
