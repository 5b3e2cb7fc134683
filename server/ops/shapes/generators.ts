import { evaluate } from "../evaluate";
import { negate, subtract } from "../symbolic/arithmetic";
import { type Dim, UNKNOWN, unknownFrom } from "../symbolic/dim";
import { ceilDivide } from "../symbolic/division";
import { max } from "../symbolic/extremes";
import { rangeOf } from "../symbolic/range";
import { at, type Call, forEach, known, type ShapeRule, type ShapeRules } from "./call";
import { inferredOfTensor, numbersIn } from "./constants";
import { wholeNumbersIn } from "./float-contents";
import { sizesIn } from "./reshaping";
import { type Shape, tensorOf } from "./types";

function constant(call: Call): void {
  const sparse = call.attribute("sparse_value", "sparse_tensor");
  if (sparse) {
    call.setType(0, tensorOf(sparse.values.elementType, sparse.dims));
    return;
  }
  const tensor = call.attribute("value", "tensor") ?? evaluate(call.node, [], call.opset, Infinity)?.[0];
  call.results[0] = inferredOfTensor(known(tensor));
}

/** The part of the input's shape that a `Shape` node gives. */
export function shapeSlice(call: Call): Shape {
  const shape = call.shape(0);
  return shape.slice(call.int("start", 0), call.int("end", shape.length));
}

function rangeLength(call: Call): Dim {
  const [start, limit, delta] = [0, 1, 2].map((index) => wholeNumbersIn(call, index)?.[0]);
  if (start !== undefined && limit !== undefined && delta !== undefined) {
    const { low, high } = rangeOf(delta);
    if (low >= 0) return max(ceilDivide(subtract(limit, start), delta), 0);
    if (high <= 0) return max(ceilDivide(subtract(start, limit), negate(delta)), 0);
  }
  const [from = NaN, to = NaN, step = NaN] = [0, 1, 2].map((index) => numbersIn(call.input(index))?.[0]);
  // Runtimes divide in float or in double, so the count is stated only where both agree.
  const count = Math.ceil((to - from) / step);
  const isSettled = Number.isSafeInteger(count) && count === Math.ceil(Math.fround(Math.fround(to - from) / step));
  return isSettled ? Math.max(count, 0) : unknownFrom([0, 1, 2].map((index) => call.doubt(index)));
}

export const range: ShapeRule = (call) => call.setShapes([rangeLength(call)]);

const random: ShapeRule = (call) => {
  call.elementTypes[0] = call.typeAttribute("dtype");
  call.setShapes(call.ints("shape"));
};

export const generatorRules: ShapeRules = {
  ...forEach("RandomNormal RandomUniform", random),
  Constant: constant,
  ConstantOfShape(call) {
    call.elementTypes[0] = call.attribute("value", "tensor")?.elementType ?? "float";
    call.setShapes(sizesIn(call, 0));
  },
  Shape: (call) => call.setShapes([call.maybeShape(0) ? shapeSlice(call).length : UNKNOWN]),
  Size: (call) => call.setShapes([]),
  Range: range,
  Multinomial(call) {
    call.elementTypes[0] = call.typeAttribute("dtype");
    call.setShapes([at(call.ranked(0, 2), 0), call.int("sample_size")]);
  },
};
