import type { Node } from "../../ir/node";
import { isQuantizationBoundary } from "../../ops/traits";
import type { Facts } from "../../rewrite/facts";
import type { Value } from "../../ir/value";

/** Why a value cannot be dropped and computed again. */
export type Obstacle =
  "random" | "stateful" | "unknown-operator" | "control-flow" | "quantized" | "captured" | "annotated";

/** ONNX Runtime's own operators have no schema here. These ones are known to be plain functions of their inputs. */
const pureMicrosoftOperators = new Set([
  "BiasGelu",
  "FastGelu",
  "FusedConv",
  "FusedGemm",
  "FusedMatMul",
  "Gelu",
  "QuickGelu",
  "SkipLayerNormalization",
  "SkipSimplifiedLayerNormalization",
]);

/** What keeps a node from running a second time. A call is as good as the nodes that it runs. */
export function obstacleOf(facts: Facts, node: Node): Obstacle | undefined {
  if (touchesQuantization(node)) return "quantized";
  const own = ownObstacleOf(facts, node);
  if (own) return own;
  const inner = facts.findCalled(node, hasObstacle);
  return inner && ownObstacleOf(facts, inner);
}

function hasObstacle(node: Node, facts: Facts): boolean {
  return ownObstacleOf(facts, node) !== undefined;
}

function ownObstacleOf(facts: Facts, node: Node): Obstacle | undefined {
  if (facts.isRandom(node)) return "random";
  if (node.subgraphs.length > 0) return "control-flow";
  if (facts.model.functionCalledBy(node)) return undefined;
  if (isStateful(node)) return "stateful";
  const isKnown = facts.schemaOf(node) ?? (node.domain === "com.microsoft" && pureMicrosoftOperators.has(node.opType));
  return isKnown ? undefined : "unknown-operator";
}

/** Runtimes update running statistics, optimizer state and caches in place. */
function isStateful(node: Node): boolean {
  if (node.is("BatchNormalization")) return node.outputs.slice(1).some((output) => output !== undefined);
  return node.is("TensorScatter") || node.domain === "ai.onnx.preview.training";
}

function touchesQuantization(node: Node): boolean {
  return isQuantizationBoundary(node) || node.inputs.some(isDequantized) || node.outputs.some(isToBeQuantized);
}

/** Runtimes fuse an operator with the Q and DQ nodes around it. Another node on such an edge changes the numbers. */
export function isInsideQuantizedUnit(value: Value): boolean {
  return isDequantized(value) || isToBeQuantized(value);
}

function isDequantized(value: Value | undefined): boolean {
  return value?.producer?.opType.endsWith("DequantizeLinear") ?? false;
}

function isToBeQuantized(value: Value | undefined): boolean {
  return value?.uses.some(({ node }) => node.opType.endsWith("QuantizeLinear")) ?? false;
}
