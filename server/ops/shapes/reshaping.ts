import { add, multiply, product } from "../symbolic/arithmetic";
import { type Dim, lowOf, UNKNOWN, within } from "../symbolic/dim";
import { floorDivide } from "../symbolic/division";
import { alwaysDiffer } from "../symbolic/range";
import { broadcastPair } from "./agreement";
import { at, type Call, cannotTell, type Culprit, fail, filled, known, shaped, type ShapeRules } from "./call";
import { reshape } from "./reshape";
import { formatShape, type Shape } from "./types";

/** Axes that were an attribute before `since`, and are the second input from then on. */
export function axesOf(call: Call, since: number): { axes: readonly number[] | undefined; culprit: Culprit } {
  if (call.opset < since) return { axes: call.ints("axes") ?? [], culprit: "axes" };
  return { axes: call.has(1) ? call.integers(1) : [], culprit: 1 };
}

function squeeze(call: Call): Shape {
  const shape = call.shape(0);
  const { axes, culprit } = axesOf(call, 13);
  if (!axes) return filled(shape.length - call.elements(1).length, call.doubt(1));
  if (axes.length === 0) {
    // Whether a symbolic axis goes depends on its size, and so does the rank.
    return shape.filter((dim) => dim !== 1 && (alwaysDiffer(dim, 1) || cannotTell()));
  }
  const dropped = axes.map((axis) => call.axis(axis, shape.length, culprit));
  const wrong = dropped.find((axis) => alwaysDiffer(at(shape, axis), 1));
  if (wrong !== undefined)
    fail("dimension", culprit, `Axis ${wrong} of ${call.describe(0)} is not 1, so it cannot be squeezed.`);
  return shape.filter((_, axis) => !dropped.includes(axis));
}

function unsqueeze(call: Call): Shape {
  const shape = call.shape(0);
  const { axes, culprit } = axesOf(call, 13);
  if (!axes) return filled(shape.length + call.elements(1).length, call.doubt(1));
  const rank = shape.length + axes.length;
  const added = new Set(axes.map((axis) => call.axis(axis, rank, culprit)));
  if (added.size < axes.length) fail("axis", culprit, `The axes ${formatShape(axes)} name one axis twice.`);
  let next = 0;
  return filled(rank, 1).map((one, axis) => (added.has(axis) ? one : at(shape, next++)));
}

function flatten(call: Call): Shape {
  const shape = call.maybeShape(0);
  const axis = call.int("axis");
  if (!shape) return [axis === 0 ? 1 : UNKNOWN, UNKNOWN];
  const cut = axis === shape.length ? axis : call.axis(axis, shape.length, "axis");
  return [product(shape.slice(0, cut)), product(shape.slice(cut))];
}

export function permutationOf(call: Call): number[] {
  return call.ints("perm") ?? [...call.shape(0).keys()].reverse();
}

function transpose(call: Call): Shape {
  const perm = permutationOf(call);
  const shape = call.maybeShape(0) ?? filled(perm.length, UNKNOWN);
  if (perm.length !== shape.length || !perm.toSorted((a, b) => a - b).every((axis, index) => axis === index)) {
    fail("axis", "perm", `${formatShape(perm)} does not list each axis of ${call.describe(0)} once.`);
  }
  return perm.map((axis) => at(shape, axis));
}

/** The elements of an input that gives a shape, in which a negative number is an error. */
export function sizesIn(call: Call, index: number, expectedCount?: number): Shape {
  const sizes = call.elements(index, expectedCount);
  if (sizes.some((size) => typeof size === "number" && size < 0)) {
    fail("argument", index, `${call.describe(index)} holds ${formatShape(sizes)}, but a size cannot be negative.`);
  }
  return sizes.map((size) => (lowOf(size) < 0 ? within(size, 0, Infinity) : size));
}

function expand(call: Call): Shape {
  const target = sizesIn(call, 1);
  const shape = broadcastPair(call.shape(0), target);
  return shape ?? fail("broadcast", 1, `${call.describe(0)} cannot be expanded to ${formatShape(target)}.`);
}

function tile(call: Call): Shape {
  const shape = call.shape(0);
  if (call.opset < 6) return filled(shape.length, call.doubt(1));
  const repeats = sizesIn(call, 1, shape.length);
  if (repeats.length !== shape.length) {
    fail("rank", 1, `${call.describe(0)} needs a repeat for each axis, but has ${formatShape(repeats)}.`);
  }
  return shape.map((dim, axis) => multiply(dim, at(repeats, axis)));
}

/** The axes that an optional input or attribute picks, or else all. */
export function pickedAxes(call: Call, axes: readonly number[] | undefined, culprit: Culprit): number[] {
  const { length } = call.shape(0);
  return axes?.map((axis) => call.axis(axis, length, culprit)) ?? [...call.shape(0).keys()];
}

/** `shape` with new sizes on some axes. `resize` is told which of those each is. */
export function resized(shape: Shape, axes: readonly number[], resize: (dim: Dim, position: number) => Dim): Shape {
  return shape.map((dim, axis) => (axes.includes(axis) ? resize(dim, axes.indexOf(axis)) : dim));
}

function pad(call: Call): Shape {
  const shape = call.shape(0);
  if (call.has(3) && !call.integers(3)) return filled(shape.length, call.doubt(3));
  const axes = pickedAxes(call, call.integers(3), 3);
  const culprit = call.opset >= 11 ? 1 : call.opset >= 2 ? "pads" : "paddings";
  const pads = culprit === 1 ? call.elements(1, 2 * axes.length) : known(call.ints(culprit));
  if (pads.length !== 2 * axes.length) {
    fail("argument", culprit, `${call.describe(0)} needs ${2 * axes.length} pads here, but has ${pads.length}.`);
  }
  return resized(shape, axes, (dim, index) => add(dim, add(at(pads, index), at(pads, index + axes.length))));
}

function moveBlocks(call: Call, toSpace: boolean): Shape {
  const shape = call.ranked(0, 4);
  const block = call.int("blocksize");
  const [onDepth, onSpace] = toSpace ? [floorDivide, multiply] : [multiply, floorDivide];
  const space = shape.slice(2).map((dim) => onSpace(dim, block));
  return [at(shape, 0), onDepth(at(shape, 1), block * block), ...space];
}

export const reshapingRules: ShapeRules = {
  Reshape: shaped(reshape),
  Squeeze: shaped(squeeze),
  Unsqueeze: shaped(unsqueeze),
  Flatten: shaped(flatten),
  Transpose: shaped(transpose),
  Expand: shaped(expand),
  Tile: shaped(tile),
  Pad: shaped(pad),
  DepthToSpace: shaped((call) => moveBlocks(call, true)),
  SpaceToDepth: shaped((call) => moveBlocks(call, false)),
  CenterCropPad(call) {
    const axes = pickedAxes(call, call.ints("axes"), "axes");
    const sizes = sizesIn(call, 1, axes.length);
    call.setShapes(resized(call.shape(0), axes, (_, index) => at(sizes, index)));
  },
};
