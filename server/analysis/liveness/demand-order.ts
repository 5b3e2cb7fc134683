import type { Step } from "./dataflow";

/** Each root in turn, after whatever it needs that has not run yet, which is taken in the order given. */
export function demandOrder<Item>(roots: readonly Item[], needsOf: (item: Item) => readonly Item[]): Item[] {
  const order: Item[] = [];
  const isDone = new Map<Item, boolean>();
  const stack = roots.toReversed();
  for (let item = stack.at(-1); item !== undefined; item = stack.at(-1)) {
    const state = isDone.get(item);
    if (state === undefined) {
      isDone.set(item, false);
      for (const need of needsOf(item).toReversed()) if (!isDone.has(need)) stack.push(need);
      continue;
    }
    stack.pop();
    if (state) continue;
    isDone.set(item, true);
    order.push(item);
  }
  return order;
}

/** The steps whose outputs no step reads. */
export function leavesOf(steps: readonly Step[]): Step[] {
  const isRead = new Uint8Array(steps.length);
  for (const { reads } of steps) for (const { producer } of reads) isRead[producer.id] = 1;
  return steps.filter(({ id }) => !isRead[id]);
}

export function latestProducersFirst({ reads }: Step): Step[] {
  return reads.map(({ producer }) => producer).sort((a, b) => b.id - a.id);
}

/** ONNX Runtime ignores the file's order but for ties: it works back from the last leaf, latest producer first. */
export function runtimeOrder(steps: readonly Step[]): Step[] {
  return demandOrder(leavesOf(steps).reverse(), latestProducersFirst);
}
