import { grouped } from "../../ir/wording";
import { add, multiply, product } from "../symbolic/arithmetic";
import { type Dim, doubtOf, lowOf, ofAtom, sameDim, UNKNOWN, unknownFrom, within } from "../symbolic/dim";
import { floorDivide } from "../symbolic/division";
import { formatDim } from "../symbolic/format";
import { alwaysDiffer, rangeOf } from "../symbolic/range";
import { substitute } from "../symbolic/substitute";
import { broadcastPair } from "./agreement";
import { at, type Call, cannotTell, type Culprit, fail, filled, known, type ShapeRules } from "./call";
import { formatShape, isStatic, type Shape } from "./types";

/** The least that a dimension can be on inputs that are not empty. */
function lowWithoutEmptyInputs(dim: Dim): number {
  if (typeof dim === "number") return dim;
  return rangeOf(substitute(dim, (atom) => (atom.kind === "symbol" ? add(ofAtom(atom), 1) : undefined))).low;
}

/**
 * The size that a computed entry of a Reshape's target gives. Should it come out as -1 or 0, it would mean "the rest"
 * or "as in the input". An entry that follows from the inputs' sizes and cannot be negative is taken to mean itself:
 * this is the one place where we assume that a model is not run on the empty input that would make it 0.
 */
function computedSize(entry: Dim, copied: Dim | undefined): Dim {
  const { low } = rangeOf(entry);
  if (copied !== undefined && sameDim(entry, copied)) return copied;
  if (low >= 1 || (low >= 0 && copied === undefined)) return entry;
  const meansItself = !doubtOf(entry) && (low >= 0 || lowWithoutEmptyInputs(entry) >= 1);
  return meansItself ? entry : unknownFrom([entry]);
}

/** Cancels equal dimensions first, because their product may be too large to express. */
function remainingSize(whole: Shape, parts: Shape): Dim {
  const rest = [...whole];
  const divisors = parts.filter((part) => {
    const index = rest.findIndex((dim) => sameDim(dim, part));
    if (index >= 0) rest.splice(index, 1);
    return index < 0;
  });
  return floorDivide(product(rest), product(divisors));
}

function reshape(call: Call): void {
  const source = call.maybeShape(0);
  const [target, culprit]: [Shape, Culprit] =
    call.opset < 5 ? [known(call.ints("shape")), "shape"] : [call.elements(1), 1];
  const misfit = (why: string): never =>
    fail("reshape", culprit, `${call.describe(0)} cannot be reshaped to ${formatShape(target)}: ${why}.`);
  const copiesZeros = !call.flag("allowzero");
  const sizes = target.map((entry, axis) => {
    const copied = copiesZeros ? (source ? source[axis] : UNKNOWN) : undefined;
    if (typeof entry !== "number") return computedSize(entry, copied);
    if (entry < -1) misfit(`${entry} is no size`);
    return entry === 0 && copiesZeros ? (copied ?? misfit(`there is no axis ${axis} for the 0 to copy`)) : entry;
  });
  const open = sizes.indexOf(-1);
  if (open !== sizes.lastIndexOf(-1)) misfit("only one size can be -1");
  const given = sizes.filter((size) => size !== -1);
  if (source && isStatic(given)) {
    const [count, wanted] = [product(source), product(given)];
    if (open < 0 && alwaysDiffer(count, wanted))
      misfit(`it has ${formatDim(count)} elements, not ${formatDim(wanted)}`);
    if (open >= 0 && typeof count === "number" && typeof wanted === "number" && count % wanted > 0) {
      misfit(`its ${grouped(count)} elements are no multiple of ${grouped(wanted)}`);
    }
  }
  call.setShapes(open < 0 ? sizes : sizes.with(open, source ? remainingSize(source, given) : UNKNOWN));
}

/** Axes that were an attribute before `since`, and are the second input from then on. */
export function axesOf(call: Call, since: number): { axes: readonly number[] | undefined; culprit: Culprit } {
  if (call.opset < since) return { axes: call.ints("axes") ?? [], culprit: "axes" };
  return { axes: call.has(1) ? call.integers(1) : [], culprit: 1 };
}

function squeeze(call: Call): void {
  const shape = call.shape(0);
  const { axes, culprit } = axesOf(call, 13);
  if (!axes) return call.setShapes(filled(shape.length - call.elements(1).length, call.doubt(1)));
  if (axes.length === 0) {
    // Whether a symbolic axis goes depends on its size, and so does the rank.
    return call.setShapes(shape.filter((dim) => dim !== 1 && (alwaysDiffer(dim, 1) || cannotTell())));
  }
  const dropped = axes.map((axis) => call.axis(axis, shape.length, culprit));
  const wrong = dropped.find((axis) => alwaysDiffer(at(shape, axis), 1));
  if (wrong !== undefined)
    fail("dimension", culprit, `Axis ${wrong} of ${call.describe(0)} is not 1, so it cannot be squeezed.`);
  call.setShapes(shape.filter((_, axis) => !dropped.includes(axis)));
}

function unsqueeze(call: Call): void {
  const shape = call.shape(0);
  const { axes, culprit } = axesOf(call, 13);
  if (!axes) return call.setShapes(filled(shape.length + call.elements(1).length, call.doubt(1)));
  const rank = shape.length + axes.length;
  const added = new Set(axes.map((axis) => call.axis(axis, rank, culprit)));
  if (added.size < axes.length) fail("axis", culprit, `The axes ${formatShape(axes)} name one axis twice.`);
  let next = 0;
  call.setShapes(filled(rank, 1).map((one, axis) => (added.has(axis) ? one : at(shape, next++))));
}

function flatten(call: Call): void {
  const shape = call.maybeShape(0);
  const axis = call.int("axis");
  if (!shape) return call.setShapes([axis === 0 ? 1 : UNKNOWN, UNKNOWN]);
  const cut = axis === shape.length ? axis : call.axis(axis, shape.length, "axis");
  call.setShapes([product(shape.slice(0, cut)), product(shape.slice(cut))]);
}

export function permutationOf(call: Call): number[] {
  return call.ints("perm") ?? [...call.shape(0).keys()].reverse();
}

function transpose(call: Call): void {
  const perm = permutationOf(call);
  const shape = call.maybeShape(0) ?? filled(perm.length, UNKNOWN);
  if (perm.length !== shape.length || !perm.toSorted((a, b) => a - b).every((axis, index) => axis === index)) {
    fail("axis", "perm", `${formatShape(perm)} does not list each axis of ${call.describe(0)} once.`);
  }
  call.setShapes(perm.map((axis) => at(shape, axis)));
}

/** The elements of an input that gives a shape, in which a negative number is an error. */
export function sizesIn(call: Call, index: number, expectedCount?: number): Shape {
  const sizes = call.elements(index, expectedCount);
  if (sizes.some((size) => typeof size === "number" && size < 0)) {
    fail("argument", index, `${call.describe(index)} holds ${formatShape(sizes)}, but a size cannot be negative.`);
  }
  return sizes.map((size) => (lowOf(size) < 0 ? within(size, 0, Infinity) : size));
}

function expand(call: Call): void {
  const target = sizesIn(call, 1);
  const shape = broadcastPair(call.shape(0), target);
  call.setShapes(shape ?? fail("broadcast", 1, `${call.describe(0)} cannot be expanded to ${formatShape(target)}.`));
}

function tile(call: Call): void {
  const shape = call.shape(0);
  if (call.opset < 6) return call.setShapes(filled(shape.length, call.doubt(1)));
  const repeats = sizesIn(call, 1, shape.length);
  if (repeats.length !== shape.length) {
    fail("rank", 1, `${call.describe(0)} needs a repeat for each axis, but has ${formatShape(repeats)}.`);
  }
  call.setShapes(shape.map((dim, axis) => multiply(dim, at(repeats, axis))));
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

function pad(call: Call): void {
  const shape = call.shape(0);
  if (call.has(3) && !call.integers(3)) return call.setShapes(filled(shape.length, call.doubt(3)));
  const axes = pickedAxes(call, call.integers(3), 3);
  const culprit = call.opset >= 11 ? 1 : call.opset >= 2 ? "pads" : "paddings";
  const pads = culprit === 1 ? call.elements(1, 2 * axes.length) : known(call.ints(culprit));
  if (pads.length !== 2 * axes.length) {
    fail("argument", culprit, `${call.describe(0)} needs ${2 * axes.length} pads here, but has ${pads.length}.`);
  }
  call.setShapes(resized(shape, axes, (dim, index) => add(dim, add(at(pads, index), at(pads, index + axes.length)))));
}

function moveBlocks(call: Call, toSpace: boolean): void {
  const shape = call.ranked(0, 4);
  const block = call.int("blocksize");
  const [onDepth, onSpace] = toSpace ? [floorDivide, multiply] : [multiply, floorDivide];
  const space = shape.slice(2).map((dim) => onSpace(dim, block));
  call.setShapes([at(shape, 0), onDepth(at(shape, 1), block * block), ...space]);
}

export const reshapingRules: ShapeRules = {
  Reshape: reshape,
  Squeeze: squeeze,
  Unsqueeze: unsqueeze,
  Flatten: flatten,
  Transpose: transpose,
  Expand: expand,
  Tile: tile,
  Pad: pad,
  DepthToSpace: (call) => moveBlocks(call, true),
  SpaceToDepth: (call) => moveBlocks(call, false),
  CenterCropPad(call) {
    const axes = pickedAxes(call, call.ints("axes"), "axes");
    const sizes = sizesIn(call, 1, axes.length);
    call.setShapes(resized(call.shape(0), axes, (_, index) => at(sizes, index)));
  },
};
