import { canonicalDomain, type Node } from "../ir/node";
import type { Tensor } from "../ir/tensor";
import type { Value } from "../ir/value";

const randomOperators = new Set([
  "Bernoulli",
  "Multinomial",
  "RandomNormal",
  "RandomNormalLike",
  "RandomUniform",
  "RandomUniformLike",
]);

const randomMicrosoftOperators = new Set(["BiasDropout", "BitmaskBiasDropout", "BitmaskDropout", "Sampling"]);

/**
 * Whether two runs of the node itself may differ; its subgraphs and the function that it calls are not looked into.
 * `constantOf` tells whether a `Dropout` is in training mode. A mode that is not known counts as training.
 */
export function isRandom(
  node: Node,
  opset: number | undefined,
  constantOf: (value: Value) => Tensor | undefined,
): boolean {
  if (node.domain === "com.microsoft") return randomMicrosoftOperators.has(node.opType);
  if (canonicalDomain(node.domain) !== "") return false;
  if (node.opType !== "Dropout") return randomOperators.has(node.opType);
  if (opset !== undefined && opset < 7) return (node.int("is_test") ?? 0) === 0;
  const trainingMode = node.inputs[2];
  if (!trainingMode) return false;
  const mode = constantOf(trainingMode);
  return mode?.elementCount !== 1 || mode.numbers()?.[0] !== 0;
}

/**
 * Whether the node quantizes or dequantizes. Runtimes pick their integer kernels by these nodes, so they must stay.
 * Vendors have their own in many domains, under names such as `ExtendedQuantizeLinear` and `TRT_FP8DequantizeLinear`.
 */
export function isQuantizationBoundary({ opType }: Node): boolean {
  return opType.endsWith("QuantizeLinear") || opType.endsWith("DequantizeLinear") || opType === "DequantizePacked";
}
