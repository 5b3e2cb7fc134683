import { seededRandom } from "../../server/runtime/data";
import { withHeader } from "./models";

function weight(name: string, rows: number, columns: number) {
  const random = seededRandom(name);
  const numbers = Array.from({ length: rows * columns }, () => (random() - 0.5).toFixed(3));
  return `float[${rows},${columns}] ${name} = {${numbers.join()}}`;
}

/** Two layers of `width`, between which `Exp` overflows float16. */
export function overflowing(width = 16) {
  return withHeader(`g (float[batch,${width}] x) => (float[batch,${width}] features)
  <${weight("a", width, width)}, ${weight("b", width, width)}, float offset = {20}> {
  ["/first/MatMul"] h = MatMul (x, a)
  ["/first/Tanh"] t = Tanh (h)
  ["/wild/Add"] shifted = Add (t, offset)
  ["/wild/Exp"] e = Exp (shifted)
  ["/wild/Log"] l = Log (e)
  ["/wild/Sub"] back = Sub (l, offset)
  ["/second/MatMul"] features = MatMul (back, b)
}`);
}
