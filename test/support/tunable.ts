import { initializer, numbers, weight } from "../passes/quantize/support";
import { withHeader } from "./models";

/** Two layers of 128 that every scheme can quantize, and an `Identity` for `simplify`. */
export const perceptron = () =>
  withHeader(`g (float[batch,128] x) => (float[batch,128] features)
  <${weight("a", 128, 128, 1)}, ${initializer("c", [128], numbers(128, 2))}, ${weight("b", 128, 128, 3)}> {
  [up] h = MatMul (x, a)
  biased = Add (h, c)
  same = Identity (biased)
  [down] features = MatMul (same, b)
}`);
