import type { Node } from "../ir/node";

/** Each neighbour of a wide node asks about it, so an answer that looks at all its ports is worked out only once. */
export function onceIfWide(test: (node: Node) => boolean): (node: Node) => boolean {
  const answers = new Map<Node, boolean>();
  return (node) => {
    if (!node.isWide) return test(node);
    const answer = answers.get(node) ?? test(node);
    answers.set(node, answer);
    return answer;
  };
}
