// Asks the target's own table which operations it takes in integers, so that no pair costs a node its place there.
import { cloneModel } from "../../../ir/clone";
import { mapBlocks } from "../../../ir/derived-tensor";
import { Editor } from "../../../ir/editor";
import { keyOfNode } from "../../../ir/finding";
import type { Node } from "../../../ir/node";
import { Tensor } from "../../../ir/tensor";
import { currentJudge } from "../../../targets/judge";
import { DYNAMIC_SHAPES } from "../../../targets/verdict";
import { failuresOf } from "../../legalize/verdicts";
import { Operations } from "./operations";
import { place } from "./placement";
import type { Bits } from "./rules";
import { channelAxisOf, isPerChannel, type QuantizedWeight, weightOf } from "./weights";
import { writePairs } from "./write";

/** By the key of a node, the condition that it fails at each width that is refused. */
export type Refusals = ReadonlyMap<string, Partial<Record<Bits, string>>>;

export function findRefusals({ model: source, rules, scope }: Operations): Refusals {
  const refusals = new Map<string, Partial<Record<Bits, string>>>();
  for (const bits of rules.widths) {
    const { model } = cloneModel(source);
    const operations = new Operations(model, scope);
    const placement = place(operations, () => bits);
    const keys = new Map(Array.from(placement.keys(), ({ node }) => [node, keyOfNode(model, node)]));
    writePairs(new Editor(model), operations, placement, {
      // Ranges differ between values, as real ones would, since some operators are taken only with equal scales.
      rangeOf: ({ name }) => [-1, 1 + Buffer.from(name).reduce((hash, byte) => (31 * hash + byte) % 9973, 0) / 9973],
      folded: [],
      weightOf: (node) => blankWeight(node, operations),
      correctionOf: () => undefined,
    });
    const judge = currentJudge(model, rules.target);
    for (const [node, key] of keys) {
      // Sizes can be fixed later, with or without the pairs.
      const failure = failuresOf(judge.verdictOf(node)).find(({ cause }) => cause !== DYNAMIC_SHAPES);
      if (failure) refusals.set(key, { ...refusals.get(key), [bits]: failure.condition });
    }
  }
  return refusals;
}

function blankWeight(node: Node, operations: Operations): QuantizedWeight {
  const { dims, elementCount } = weightOf(node, operations);
  const channels = isPerChannel(node, operations.rules) ? [dims[channelAxisOf(node)] ?? 1] : [];
  return {
    codes: mapBlocks({ elementType: "int8", dims, blockLength: elementCount, sources: [], compute: () => undefined }),
    scales: Tensor.of("float", channels, new Float32Array(channels[0] ?? 1).fill(1)),
  };
}
