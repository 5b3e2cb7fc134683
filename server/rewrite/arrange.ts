import type { Editor } from "../ir/editor";
import type { Graph } from "../ir/graph";
import type { Node } from "../ir/node";
import { dependencyOrder } from "../ir/order";
import { allGraphs } from "../ir/walk";

/** Puts all the graph's nodes in `order`. A node that is already next in line is not moved. */
export function putInOrder(editor: Editor, graph: Graph, order: readonly Node[]): void {
  let next = graph.first;
  for (const node of order) {
    if (node === next) next = node.next;
    else editor.moveNode(node, next ? { before: next } : { endOf: graph });
  }
}

/** Moves nodes until each stands after those that it reads, in every graph of the model. */
export function sortNodes(editor: Editor): void {
  for (const graph of allGraphs(editor.model)) putInOrder(editor, graph, dependencyOrder(graph).nodes);
}
