// What becomes of a value in the elementwise function that reads it. An error that the function flattens does no harm.
import { literalOf } from "../../../analysis/literals";
import type { Model } from "../../../ir/model";
import type { Node } from "../../../ir/node";
import type { Value } from "../../../ir/value";

export type Range = readonly [low: number, high: number];
export type Curve = (x: number) => number;

/** The bounds of a Relu, or of a Clip whose bounds are constant and have 0 between them. */
export function clampOf(node: Node, model: Model): Range | undefined {
  if (node.is("Relu")) return [0, Infinity];
  if (!node.is("Clip")) return undefined;
  const [low, high] = [-Infinity, Infinity].map((open, side) => {
    const bound = node.inputs[side + 1];
    return bound ? literalOf(model, bound)?.numbers()?.[0] : open;
  });
  return low !== undefined && high !== undefined && low <= 0 && high > 0 ? [low, high] : undefined;
}

const within = (x: number, low: number, high: number): number => Math.min(high, Math.max(low, x));
const sigmoid: Curve = (x) => 1 / (1 + Math.exp(-x));

function curveOf(node: Node, model: Model): Curve | undefined {
  const bounds = clampOf(node, model);
  if (bounds) return (x) => within(x, ...bounds);
  const [alpha, beta] = [node.float("alpha"), node.float("beta")];
  switch (node.is(node.opType) && node.opType) {
    case "Sigmoid":
      return sigmoid;
    case "Tanh":
      return Math.tanh;
    case "HardSigmoid":
      return (x) => within((alpha ?? 0.2) * x + (beta ?? 0.5), 0, 1);
    case "HardSwish":
      return (x) => x * within(x / 6 + 0.5, 0, 1);
    case "LeakyRelu":
      return (x) => (x < 0 ? (alpha ?? 0.01) * x : x);
    case "Elu":
      return (x) => (x < 0 ? (alpha ?? 1) * Math.expm1(x) : x);
    case "Gelu":
      return (x) => x * sigmoid(1.702 * x);
    case "Mish":
      return (x) => x * Math.tanh(Math.max(x, 0) + Math.log1p(Math.exp(-Math.abs(x))));
    default:
      return undefined;
  }
}

/** The function through which all of the value goes on: one node, or a gate such as `x * Sigmoid(x)`. */
export function curveAfter(value: Value, model: Model): Curve | undefined {
  const { readers } = value;
  if (value.isOutput || readers.length > 2) return undefined;
  for (const reader of readers) {
    const curve = reader.inputs[0] === value ? curveOf(reader, model) : undefined;
    if (!curve) continue;
    const other = readers.find((each) => each !== reader);
    if (!other) return curve;
    const [gate] = reader.outputs;
    if (other.is("Mul") && gate?.uses.length === 1 && other.inputs.includes(gate)) return (x) => x * curve(x);
  }
  return undefined;
}
