import type { Graph } from "../../ir/graph";
import type { LocalFunction, Model } from "../../ir/model";
import type { Node } from "../../ir/node";
import { graphsUnder } from "../../ir/walk";

/** How each function's body is reached in the drawing. */
export interface Calls {
  /** The functions that are drawn by themselves, since no call leads to them. */
  readonly uncalled: readonly LocalFunction[];
  /**
   * Maps the body of every other function to its call that is fewest calls away from the main graph or an uncalled
   * function.
   */
  readonly first: ReadonlyMap<Graph, Node>;
}

export function callsIn(model: Model): Calls {
  const first = new Map<Graph, Node>();
  const uncalled: LocalFunction[] = [];
  if (model.functionCount === 0) return { uncalled, first };

  const callsUnder = (root: Graph): { node: Node; body: Graph }[] =>
    graphsUnder(root)
      .flatMap(({ nodes }) => nodes)
      .flatMap((node) => {
        const body = model.functionCalledBy(node)?.body;
        return body ? { node, body } : [];
      });
  const reached = new Set<Graph>();
  const reach = (start: Graph): void => {
    reached.add(start);
    const roots = [start];
    for (const root of roots) {
      for (const { node, body } of callsUnder(root)) {
        if (reached.has(body)) continue;
        reached.add(body);
        first.set(body, node);
        roots.push(body);
      }
    }
  };
  reach(model.graph);

  const rest = model.functions.filter(({ body }) => !reached.has(body));
  const called = new Set(rest.flatMap((fn) => callsUnder(fn.body).map(({ body }) => body)));
  // The second round finds functions that only call each other.
  for (const fn of [...rest.filter(({ body }) => !called.has(body)), ...rest]) {
    if (reached.has(fn.body)) continue;
    uncalled.push(fn);
    reach(fn.body);
  }
  return { uncalled, first };
}
