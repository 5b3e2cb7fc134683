// Fixes for kernels that read quantized integers only in some forms. The integers keep their size, and the runtime folds
// the offsets that are computed from scales and zero points.
import { attribute } from "../../../ir/attribute";
import { mapBlocks } from "../../../ir/derived-tensor";
import type { ElementType } from "../../../ir/element-type";
import { Tensor } from "../../../ir/tensor";
import type { Value } from "../../../ir/value";
import type { Context } from "../../../rewrite/context";
import { inputOf, offer } from "../../../rewrite/rule";
import { int64s, op, type Term } from "../../../rewrite/term";
import { type Fix, FLOATS, forTypes, needsConstant, needsShape, wouldDiffer } from "../fix";
import { attributesWith, callLike, cast, range, scalar } from "../terms";

const normalized = (axis: number, rank: number): number => (axis + rank) % rank;

/** The rule repeats the scale along an axis of static length, and subtracts the zero point afterwards. */
const dequantizeByAxis: Fix = {
  id: "dequantize-by-axis",
  title: "Dequantize along an axis, and subtract the zero point afterwards",
  summary: "The target's DequantizeLinear is wrong with one scale for a tensor, or with an unsigned zero point.",
  changes: "rounding",
  roots: ["DequantizeLinear"],
  since: 13,
  match(node, context) {
    const [data, scale, zeroPoint] = [inputOf(node), inputOf(node, 1), node.inputs[2]];
    if (node.int("block_size") || node.isDraft) return undefined;
    const [shape, scales] = [context.shape(data), context.shape(scale)];
    if (!shape || !scales) return needsShape(shape ? scale : data, "the rank");
    const isPerTensor = scales.every((dim) => dim === 1);
    const axis = isPerTensor
      ? shape.findLastIndex((dim) => typeof dim === "number" && dim > 1)
      : normalized(node.int("axis") ?? 1, shape.length);
    const length = shape[axis];
    if (typeof length !== "number") return needsShape(data, "the length of an axis");
    return forTypes(FLOATS, scale, context, (type) => {
      const alongAxis = isPerTensor ? op("Expand", [scale, int64s([length])]) : scale;
      const scaled = op("DequantizeLinear", [data, alongAxis], ...attributesWith(node, [attribute.int("axis", axis)]));
      const title = "Dequantize along an axis, without a zero point";
      const options = { replacesQuantization: true };
      if (!zeroPoint || context.numbers(zeroPoint)?.every((zero) => zero === 0))
        return offer(title, scaled, { ...options, rounds: [] });
      const offsets = op("Mul", [cast(zeroPoint, type), scale]);
      const column = int64s([length, ...shape.slice(axis + 1).map(() => 1)]);
      return offer(title, op("Sub", [scaled, isPerTensor ? offsets : op("Reshape", [offsets, column])]), options);
    });
  },
};

/** The same bytes as another 4-bit type, each changed by `change`. */
function mapBytes(tensor: Tensor, elementType: ElementType, change: (byte: number) => number): Tensor {
  return mapBlocks({
    elementType,
    dims: tensor.dims,
    blockLength: 2,
    sources: [{ tensor, blockLength: 2 }],
    compute: ([source = new Uint8Array()], result) => result.set(source.map(change)),
  });
}

/** Flipping the top bit of a signed code adds this, and makes it unsigned. */
const SIGN_BIT = 8;

/** The rule stores a constant table as uint4, and subtracts the real zero points afterwards. */
const gatherUnsignedCodes: Fix = {
  id: "gather-unsigned-codes",
  title: "Gather each table's codes as unsigned, and subtract the zero points afterwards",
  summary: "The target's GatherBlockQuantized is wrong unless its codes are unsigned and its zero points are 0.",
  changes: "rounding",
  roots: ["com.microsoft.GatherBlockQuantized"],
  since: 21,
  match(node, context) {
    const [data, indices, scales, zeroPoints] = [inputOf(node), inputOf(node, 1), inputOf(node, 2), node.inputs[3]];
    const [codes, factors] = [context.constant(data), context.constant(scales)];
    if (!codes || !factors) return needsConstant(codes ? scales : data);
    if (!/^u?int4$/.test(codes.elementType) || node.isDraft) return undefined;
    const { length: rank } = codes.dims;
    const gathered = normalized(node.int("gather_axis") ?? 0, rank);
    const blocked = normalized(node.int("quantize_axis") ?? 1, rank);
    if (blocked <= gathered) return wouldDiffer(node, "its blocks do not lie within the rows that it gathers");

    const isSigned = codes.elementType === "int4";
    const unsigned = isSigned ? mapBytes(codes, "uint4", (byte) => byte ^ (0x11 * SIGN_BIT)) : data;
    const zeros = Tensor.of("uint4", factors.dims, new Uint8Array(Math.ceil(factors.elementCount / 2)));
    const [scaled] = callLike(node, [unsigned, indices, scales, zeros]);
    const title = "Gather unsigned codes, and subtract the zero points afterwards";
    if (!isSigned && !zeroPoints) return scaled && offer(title, scaled, { rounds: [] });

    const shift = scalar(factors.elementType, isSigned ? SIGN_BIT : 0);
    const offsets = op("Mul", [zeroPoints ? op("Add", [cast(zeroPoints, factors.elementType), shift]) : shift, scales]);
    const size = node.int("block_size") ?? 128;
    const blockOfEach = range(0, codes.dims[blocked] ?? 0).map((position) => Math.floor(position / size));
    const rows = op("Gather", [offsets, indices], attribute.int("axis", gathered));
    const spread = op("Gather", [rows, int64s(blockOfEach)], attribute.int("axis", blocked - rank));
    return offer(title, op("Sub", [scaled, spread]));
  },
};

/** The high or the low halves of bytes, two to a byte. Each row of `length` bytes is padded to a whole byte. */
function halves(tensor: Tensor, length: number, shift: number): Tensor {
  const packed = Math.ceil(length / 2);
  const rows = tensor.elementCount / length;
  return mapBlocks({
    elementType: "uint8",
    dims: tensor.dims.at(-1) === length ? tensor.dims.with(-1, packed) : [rows * packed],
    blockLength: packed,
    sources: [{ tensor, blockLength: length }],
    compute([source = new Uint8Array()], result) {
      for (let index = 0; index < source.length; index++) {
        const column = index % length;
        const at = ((index - column) / length) * packed + (column >> 1);
        result[at] = (result[at] ?? 0) | ((((source[index] ?? 0) >> shift) & 15) << (4 * (column & 1)));
      }
    },
  });
}

const bytesOf = (value: Value, context: Context): Tensor | undefined => {
  const tensor = context.constant(value);
  return tensor?.elementType === "uint8" ? tensor : undefined;
};

/** The rule adds two products of 4 bits, in the same bytes. It does not take group indices. */
const splitEightBitProduct: Fix = {
  id: "split-8-bit-product",
  title: "Compute each MatMulNBits of 8 bits as two of 4 bits",
  summary: "The target's MatMulNBits takes no weights of 8 bits.",
  changes: "rounding",
  roots: ["com.microsoft.MatMulNBits"],
  match(node, context) {
    if (node.int("bits") !== 8) return undefined;
    const [input, weights, scales] = [inputOf(node), inputOf(node, 1), inputOf(node, 2)];
    const [zeroPoints, groups, bias] = node.inputs.slice(3);
    const [size = 1, columns = 0, depth = 0] = ["block_size", "N", "K"].map((name) => node.int(name));
    const blocks = Math.ceil(depth / size);
    const codes = bytesOf(weights, context);
    const zeros = zeroPoints
      ? bytesOf(zeroPoints, context)
      : Tensor.of("uint8", [columns, blocks], new Uint8Array(columns * blocks).fill(128));
    if (!codes || !zeros) return needsConstant(codes && zeroPoints ? zeroPoints : weights);
    if (groups) return wouldDiffer(node, "it has group indices");
    if (codes.elementCount !== columns * blocks * size || zeros.elementCount !== columns * blocks) return undefined;
    return forTypes(FLOATS, scales, context, (type) => {
      const attributes = attributesWith(node, [attribute.int("bits", 4)]);
      const product = (shift: number, factors: Term): Term | undefined =>
        callLike(node, [input, halves(codes, size, shift), factors, halves(zeros, blocks, shift)], attributes)[0];
      const sum = op("Add", [product(4, op("Mul", [scales, scalar(type, 16)])), product(0, scales)]);
      return offer("Add two products of 4 bits", bias ? op("Add", [sum, bias]) : sum);
    });
  },
};

const SMALL_BLOCK = 32;

/** The rule writes blocks of 32 that repeat their scales. The blocks must divide `K`. */
const shrinkBlocks: Fix = {
  id: "shrink-blocks",
  title: `Divide each MatMulNBits into blocks of ${SMALL_BLOCK}`,
  summary: "The target's MatMulNBits is wrong for large blocks.",
  changes: "rounding",
  roots: ["com.microsoft.MatMulNBits"],
  match(node, context) {
    const [size = 0, columns = 0, depth = 0] = ["block_size", "N", "K"].map((name) => node.int(name));
    if ((node.int("bits") ?? 4) !== 4 || size <= SMALL_BLOCK) return undefined;
    const [weights, scales, zeroPoints] = [inputOf(node, 1), inputOf(node, 2), node.inputs[3]];
    const [codes, zeros] = [bytesOf(weights, context), zeroPoints && bytesOf(zeroPoints, context)];
    if (!codes || (zeroPoints && !zeros)) return needsConstant(codes && zeroPoints ? zeroPoints : weights);
    if (depth % size !== 0 || node.inputs[4]) return wouldDiffer(node, "its rows are no whole, plain blocks");
    const [blocks, parts] = [depth / size, size / SMALL_BLOCK];
    const packed = Math.ceil(blocks / 2);
    if (2 * codes.elementCount !== columns * depth || (zeros && zeros.elementCount !== columns * packed))
      return undefined;

    const row = (blocks * parts) / 2;
    const repeatedZeros =
      zeros &&
      mapBlocks({
        elementType: "uint8",
        dims: [columns, row],
        blockLength: row,
        sources: [{ tensor: zeros, blockLength: packed }],
        compute([source = new Uint8Array()], result) {
          for (let index = 0; index < result.length; index++) {
            const block = Math.floor((2 * (index % row)) / parts);
            const byte = source[Math.floor(index / row) * packed + (block >> 1)] ?? 0;
            result[index] = 0x11 * ((byte >> (4 * (block & 1))) & 15);
          }
        },
      });
    const column = op("Reshape", [scales, int64s([-1, 1])]);
    const repeated = op("Reshape", [op("Expand", [column, int64s([1, parts])]), int64s([columns, -1])]);
    const divided = codes.with({ dims: [columns, blocks * parts, SMALL_BLOCK / 2] });
    const inputs = [node.inputs[0], divided, repeated, repeatedZeros, ...node.inputs.slice(4)].slice(
      0,
      node.inputs.length,
    );
    const attributes = attributesWith(node, [attribute.int("block_size", SMALL_BLOCK)]);
    return offer(`Use blocks of ${SMALL_BLOCK}`, callLike(node, inputs, attributes));
  },
};

export const dequantizingFixes = [dequantizeByAxis, gatherUnsignedCodes, splitEightBitProduct, shrinkBlocks];
