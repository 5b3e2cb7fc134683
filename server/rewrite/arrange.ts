import type { Editor } from "../ir/editor";
import type { Graph } from "../ir/graph";
import type { Node } from "../ir/node";

/** Puts all the graph's nodes in `order`. A node that is already next in line is not moved. */
export function putInOrder(editor: Editor, graph: Graph, order: readonly Node[]): void {
  let next = graph.first;
  for (const node of order) {
    if (node === next) next = node.next;
    else editor.moveNode(node, next ? { before: next } : { endOf: graph });
  }
}
