import type { Gain } from "../ir/finding";
import type { Model } from "../ir/model";
import { allGraphs, allNodes, allTensors, countNodes } from "../ir/walk";
import { storedTensor } from "./literals";

/** Over the main graph, every subgraph and every function body. `bytes` are those of the tensors. */
export type ModelSize = Required<Pick<Gain, "nodes" | "initializers" | "bytes">>;

export function sizeOf(model: Model): ModelSize {
  let bytes = 0;
  allTensors(model).forEach(({ byteLength }) => (bytes += byteLength));
  allNodes(model).forEach((node) => {
    // The other spellings of a constant, such as `value_ints`, have no tensor for the walk to find.
    const output = node.is("Constant") && !node.tensor("value") && node.outputs[0];
    if (output) bytes += storedTensor(output)?.byteLength ?? 0;
  });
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
