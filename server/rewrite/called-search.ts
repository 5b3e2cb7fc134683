import { callsAmong, nodesOfFunction } from "../analysis/calls";
import { groupBy } from "../ir/group-by";
import type { LocalFunction, Model } from "../ir/model";
import type { Node } from "../ir/node";

/** For each function that runs a node which passes `test`, itself or through its calls: one such node. */
export function witnessesByFunction(model: Model, test: (node: Node) => boolean): Map<LocalFunction, Node> {
  const witnesses = new Map<LocalFunction, Node>();
  const calls = model.functions.flatMap((caller) => {
    const nodes = nodesOfFunction(caller);
    const own = nodes.find(test);
    if (own) witnesses.set(caller, own);
    return callsAmong(model, nodes).map(({ fn }) => ({ caller, fn }));
  });
  const callsOf = groupBy(calls, ({ fn }) => fn);
  // The loop also meets the entries that it adds.
  for (const [fn, witness] of witnesses) {
    for (const { caller } of callsOf.get(fn) ?? []) if (!witnesses.has(caller)) witnesses.set(caller, witness);
  }
  return witnesses;
}
