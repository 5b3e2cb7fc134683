import type { Gain } from "../ir/finding";
import type { Model } from "../ir/model";
import { allGraphs, allTensors, countNodes } from "../ir/walk";

/** Over the main graph, every subgraph and every function body. `bytes` are those of the tensors. */
export type ModelSize = Required<Pick<Gain, "nodes" | "initializers" | "bytes">>;

export function sizeOf(model: Model): ModelSize {
  let bytes = 0;
  for (const { byteLength } of allTensors(model)) bytes += byteLength;
  const initializers = allGraphs(model).reduce((count, graph) => count + graph.initializers.size, 0);
  return { nodes: countNodes(model), initializers, bytes };
}

export function gainBetween(before: ModelSize, after: ModelSize): Gain {
  return {
    nodes: before.nodes - after.nodes,
    initializers: before.initializers - after.initializers,
    bytes: before.bytes - after.bytes,
  };
}
