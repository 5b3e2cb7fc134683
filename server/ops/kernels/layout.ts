import type { Tensor } from "../../ir/tensor";
import { fromNumbers } from "./arithmetic";
import { type Call, decline, ensure, kernel, type Kernels } from "./call";
import { broadcastDims, distinctAxes, position, stridesOf } from "./dims";
import { broadcast, concatenated, joined, picked, reshaped, strided, takenAlong, transposed, zeroOf } from "./movement";
import { computed } from "./numbers";

function transpose(call: Call): Tensor {
  const input = call.input(0);
  const rank = call.sized(input.dims).length;
  const permutation = call.ints("perm") ?? input.dims.map((_, axis) => rank - 1 - axis);
  ensure(distinctAxes(permutation, rank).length === rank && permutation.every((axis) => axis >= 0));
  return transposed(input, permutation);
}

function concat(call: Call): Tensor {
  const parts = call.uniformInputs();
  const axis = position(call.int("axis") ?? (call.opset < 4 ? 1 : decline()), parts[0].dims.length);
  call.sized([parts.reduce((count, part) => count + part.elementCount, 0)]);
  return concatenated(parts, axis);
}

function slice(call: Call): Tensor {
  const input = call.input(0);
  const starts = call.movedList("starts", 1, 10) ?? decline();
  const ends = call.movedList("ends", 2, 10) ?? decline();
  const axes = distinctAxes(call.movedList("axes", 3, 10) ?? starts.map((_, axis) => axis), input.dims.length);
  const steps = call.opset >= 10 && call.has(4) ? call.list(4) : starts.map(() => 1);
  ensure([ends, axes, steps].every(({ length }) => length === starts.length) && !steps.includes(0));

  const [dims, strides] = [[...input.dims], stridesOf(input.dims)];
  let first = 0;
  axes.forEach((axis, index) => {
    const [size, stride, step] = [dims[axis] ?? 0, strides[axis] ?? 0, steps[index] ?? 1];
    const clamp = (bound: number, lowest: number): number =>
      Math.min(Math.max(bound < 0 ? bound + size : bound, lowest), step > 0 ? size : size - 1);
    // Going backwards, ONNX Runtime reads the largest integers as "to the beginning", and the reference as "nothing".
    ensure(step > 0 || (ends[index] !== 2 ** 31 - 1 && ends[index] !== 2 ** 63));
    const [start, end] = [clamp(starts[index] ?? 0, 0), clamp(ends[index] ?? 0, step > 0 ? 0 : -1)];
    dims[axis] = Math.max(0, Math.ceil((end - start) / step));
    strides[axis] = stride * step;
    first += stride * start;
  });
  return strided(input, call.sized(dims), strides, first);
}

function splitSizes(call: Call, total: number): number[] {
  const count = call.node.outputs.length;
  const [given, declaredCount] = [call.movedList("split", 1, 13), call.int("num_outputs", 18)];
  ensure(declaredCount === (given || call.opset < 18 ? undefined : count));
  if (given) return given;
  const size = Math.ceil(total / count);
  ensure(total % count === 0 || (call.opset >= 18 && size * (count - 1) < total));
  return call.node.outputs.map((_, index) => Math.min(size, total - index * size));
}

function split(call: Call): Tensor[] {
  const input = call.input(0);
  const axis = position(call.int("axis") ?? 0, input.dims.length);
  const sizes = splitSizes(call, input.dims[axis] ?? 0);
  ensure(sizes.length === call.node.outputs.length && sizes.reduce((sum, size) => sum + size, 0) === input.dims[axis]);
  const shapes = sizes.map((size) => call.sized(input.dims.with(axis, size)));
  // One read serves all the parts.
  const [loaded, strides] = [input.strings ? input : strided(input, [input.elementCount], [1]), stridesOf(input.dims)];
  let start = 0;
  return shapes.map((dims) => {
    const part = strided(loaded, dims, strides, start * (strides[axis] ?? 0));
    start += dims[axis] ?? 0;
    return part;
  });
}

function tile(call: Call): Tensor {
  const [input, repeats] = [call.input(0), call.list(1)];
  ensure(repeats.length === input.dims.length && repeats.every((count) => count >= 0));
  const dims = call.sized(input.dims.map((dim, axis) => dim * (repeats[axis] ?? 0)));
  const interleaved = input.dims.flatMap((dim, axis) => [repeats[axis] ?? 0, dim]);
  const strides = stridesOf(input.dims).flatMap((stride) => [0, stride]);
  return reshaped(strided(input, interleaved, strides), dims);
}

const padModes = ["constant", "edge", "reflect", "wrap"] as const;
type PadMode = (typeof padModes)[number];

/** Negative amounts crop, and that comes first. */
function padAxis(input: Tensor, axis: number, pads: [number, number], mode: PadMode, fill: Tensor): Tensor {
  const [before, after] = pads;
  if (before === 0 && after === 0) return input;
  const size = input.dims[axis] ?? 0;
  const [cropped, kept] = [Math.max(-before, 0), size + Math.min(before, 0) + Math.min(after, 0)];
  ensure(kept >= (mode === "constant" ? 0 : 1) && (mode !== "reflect" || Math.max(before, after) < kept));
  // ONNX Runtime does not wrap around more than once.
  ensure(mode !== "wrap" || Math.max(before, after) <= kept);
  const positions = computed(size + before + after, (index) => {
    const at = index - Math.max(before, 0);
    if (at >= 0 && at < kept) return cropped + at;
    if (mode === "constant") return size;
    if (mode === "edge") return cropped + (at < 0 ? 0 : kept - 1);
    if (mode === "reflect") return cropped + (at < 0 ? -at : 2 * (kept - 1) - at);
    return cropped + (((at % kept) + kept) % kept);
  });
  const source = mode === "constant" ? concatenated([input, broadcast(fill, input.dims.with(axis, 1))], axis) : input;
  return takenAlong(source, axis, positions);
}

function padFill(call: Call, input: Tensor): Tensor {
  if (call.opset < 11) return fromNumbers(input.elementType, [], () => call.float("value", 0));
  return call.has(2) ? reshaped(call.inputLike(2, input), []) : zeroOf(input.elementType);
}

function pad(call: Call): Tensor {
  const input = call.input(0);
  const [pads, fill] = [call.movedList("pads", 1, 11) ?? decline(), padFill(call, input)];
  const mode = call.choice("mode", padModes);
  const axes = call.opset >= 18 && call.has(3) ? distinctAxes(call.list(3), input.dims.length) : [...input.dims.keys()];
  ensure(pads.length === 2 * axes.length);
  const amounts = input.dims.map((_, axis): [number, number] => {
    const index = axes.indexOf(axis);
    return index < 0 ? [0, 0] : [pads[index] ?? 0, pads[index + axes.length] ?? 0];
  });
  const dims = call.sized(amounts.map(([before, after], axis) => before + (input.dims[axis] ?? 0) + after));
  // With the axes that shrink first, no step is larger than both the input and the result.
  const grows = (axis: number): number => Number((dims[axis] ?? 0) > (input.dims[axis] ?? 0));
  const order = axes.toSorted((a, b) => grows(a) - grows(b));
  const padded = order.reduce((result, axis) => padAxis(result, axis, amounts[axis] ?? [0, 0], mode, fill), input);
  return reshaped(padded, dims);
}

function trilu(call: Call): Tensor {
  const input = call.input(0);
  const [diagonal, isUpper] = [call.has(1) ? call.scalar(1) : 0, call.flag("upper", true)];
  const [rows, columns] = call.sized(input.dims).slice(-2);
  ensure(rows !== undefined && columns !== undefined);
  const zero = input.elementCount;
  return picked(joined(input, zeroOf(input.elementType)), input.dims, 1, (index) => {
    const offset = (index % columns) - (Math.floor(index / columns) % rows);
    return (isUpper ? offset >= diagonal : offset <= diagonal) ? index : zero;
  });
}

function blockLayout(call: Call): [batch: number, channels: number, height: number, width: number, block: number] {
  const dims = call.sized(call.input(0).dims);
  const [batch = 0, channels = 0, height = 0, width = 0] = dims;
  const block = call.int("blocksize") ?? 0;
  ensure(dims.length === 4 && block > 0);
  return [batch, channels, height, width, block];
}

function depthToSpace(call: Call): Tensor {
  const [batch, depth, height, width, block] = blockLayout(call);
  const channels = depth / block ** 2;
  const dims = call.sized([batch, channels, height * block, width * block]);
  const blocks =
    call.choice("mode", ["DCR", "CRD"], 11) === "DCR"
      ? transposed(reshaped(call.input(0), [batch, block, block, channels, height, width]), [0, 3, 4, 1, 5, 2])
      : transposed(reshaped(call.input(0), [batch, channels, block, block, height, width]), [0, 1, 4, 2, 5, 3]);
  return reshaped(blocks, dims);
}

function spaceToDepth(call: Call): Tensor {
  const [batch, channels, height, width, block] = blockLayout(call);
  const dims = call.sized([batch, channels * block ** 2, height / block, width / block]);
  const blocks = reshaped(call.input(0), [batch, channels, height / block, block, width / block, block]);
  const order = call.choice("mode", ["DCR", "CRD"], 28) === "DCR" ? [0, 3, 5, 1, 2, 4] : [0, 1, 3, 5, 2, 4];
  return reshaped(transposed(blocks, order), dims);
}

export const layoutKernels: Kernels = {
  Concat: kernel(1, concat),
  DepthToSpace: kernel(1, depthToSpace),
  Expand: kernel(8, (call) => broadcast(call.input(0), call.sized(broadcastDims([call.input(0).dims, call.list(1)])))),
  Pad: kernel(2, pad),
  Slice: kernel(1, slice),
  SpaceToDepth: kernel(1, spaceToDepth),
  Split: kernel(2, split),
  Tile: kernel(6, tile),
  Transpose: kernel(1, transpose),
  Trilu: kernel(14, trilu),
};
