import { multiply } from "../symbolic/arithmetic";
import { type Dim, FROM_DATA, unknownFrom } from "../symbolic/dim";
import { floorDivide } from "../symbolic/division";
import { at, type Call, fail, known, type ShapeRule, shaped, type ShapeRules } from "./call";
import { numbersIn } from "./constants";
import { pickedAxes, resized, sizesIn } from "./reshaping";
import { isStatic, type Shape, smallCount } from "./types";

/** Scales such as 2, 0.5 and 1.5 have a small power of two as their denominator, and multiply without rounding. */
const FINEST_SCALE = 64;

function scaled(size: Dim, scale: number): Dim {
  if (!(scale > 0 && scale < Infinity)) return unknownFrom([size]);
  // The product is a float, as in ONNX Runtime: 10 * 0.7f is 7.
  if (typeof size === "number") return Math.floor(Math.fround(Math.fround(size) * scale));
  const numerator = scale * FINEST_SCALE;
  return Number.isInteger(numerator) ? floorDivide(multiply(size, numerator), FINEST_SCALE) : unknownFrom([size]);
}

function byScales(call: Call, axes: readonly number[], source: number | string): Shape {
  const scales =
    typeof source === "number" ? numbersIn(call.input(source)) : [...known(call.attribute(source, "floats"))];
  if (scales && scales.length !== axes.length) {
    fail("argument", source, `${call.describe(0)} needs ${axes.length} scales here, but has ${scales.length}.`);
  }
  const doubt = call.doubt(Number(source));
  return resized(call.shape(0), axes, (dim, index) => (scales ? scaled(dim, scales[index] ?? NaN) : doubt));
}

function bySizes(call: Call, axes: readonly number[]): Shape {
  const shape = call.shape(0);
  const sizes = sizesIn(call, 3, axes.length);
  if (sizes.length !== axes.length) {
    fail("argument", 3, `${call.describe(0)} needs ${axes.length} sizes here, but has ${sizes.length}.`);
  }
  const policy = call.string("keep_aspect_ratio_policy", "stretch");
  if (policy === "stretch") return resized(shape, axes, (_, index) => at(sizes, index));
  const before = axes.map((axis) => at(shape, axis));
  if (!isStatic(before) || !isStatic(sizes) || before.includes(0)) {
    return resized(shape, axes, () => unknownFrom([...before, ...sizes]));
  }
  const ratios = sizes.map((size, index) => Math.fround(size / (before[index] ?? NaN)));
  const scale = policy === "not_larger" ? Math.min(...ratios) : Math.max(...ratios);
  return resized(shape, axes, (dim) => Math.round(Math.fround(scale * Number(dim))));
}

function resize(call: Call): Shape {
  const hasSizes = call.has(3) && smallCount(call.maybeShape(3)) !== 0;
  if (hasSizes && !call.maybeShape(0) && !call.hasAttribute("axes") && !call.hasAttribute("keep_aspect_ratio_policy")) {
    return sizesIn(call, 3);
  }
  const axes = pickedAxes(call, call.ints("axes"), "axes");
  return hasSizes ? bySizes(call, axes) : byScales(call, axes, call.opset < 11 ? 1 : 2);
}

function upsample(call: Call): Shape {
  const shape = call.shape(0);
  if (call.opset >= 7) return byScales(call, [...shape.keys()], call.opset >= 9 ? 1 : "scales");
  const scales = ["height_scale", "width_scale"].map((name) => known(call.attribute(name, "float")));
  return resized(shape, [2, 3], (dim, index) => scaled(dim, scales[index] ?? NaN));
}

export const gridSample: ShapeRule = (call) => {
  const rank = (call.maybeShape(0) ?? call.shape(1)).length;
  call.setShapes([...call.ranked(0, rank).slice(0, 2), ...call.ranked(1, rank).slice(1, -1)]);
};

const perRegion = (call: Call, space: Shape): void =>
  call.setShapes([at(call.ranked(1, 2), 0), at(call.ranked(0, 4), 1), ...space]);

export const imageRules: ShapeRules = {
  Resize: shaped(resize),
  Upsample: shaped(upsample),
  GridSample: gridSample,
  AffineGrid(call) {
    const sizes = sizesIn(call, 1);
    call.setShapes([at(sizes, 0), ...sizes.slice(2), Math.max(sizes.length - 2, 0)]);
  },
  RoiAlign: (call) => perRegion(call, [call.int("output_height"), call.int("output_width")]),
  MaxRoiPool: (call) => perRegion(call, known(call.ints("pooled_shape"))),
  ImageDecoder: (call) => call.setShapes([FROM_DATA, FROM_DATA, call.string("pixel_format") === "Grayscale" ? 1 : 3]),
};
