import { sameShape, type Shape } from "../../analysis/shapes";
import { attribute } from "../../ir/attribute";
import type { Node } from "../../ir/node";
import { Tensor } from "../../ir/tensor";
import type { Value } from "../../ir/value";
import { quoted } from "../../ir/wording";
import { transposedMatrix } from "../../ops/derived/transposition";
import type { Context } from "../context";
import { defineRule, inputOf, offer, outputOf } from "../rule";
import { op, type Term } from "../term";
import { fitsInto, operandOrders, sameList } from "./operands";
import { permutationOf } from "./transposes";
import { viewAs, viewBehind, viewOperators } from "./views";

/** Runtimes have MatMul for integers too, but no Gemm. */
const gemmTypes = new Set(["float", "double", "float16"]);

function isMatrixProduct(node: Node, context: Context): boolean {
  const areMatrices = context.rank(inputOf(node)) === 2 && context.rank(inputOf(node, 1)) === 2;
  return (node.is("Gemm") || areMatrices) && gemmTypes.has(context.elementType(outputOf(node)) ?? "");
}

const HIDES_WEIGHT =
  "ONNX Runtime forms the Gemm by itself when it loads the model, and its 4-bit quantizer finds weights only in a MatMul.";

/**
 * The rule leaves integers alone. With a stored weight it waits to be chosen, because ONNX Runtime's 4-bit quantizer
 * leaves a Gemm in float.
 */
const formGemm = defineRule({
  id: "fuse-matmul-add",
  title: "Turn MatMul and Add into Gemm",
  summary: "A product of two matrices is followed by an Add, which a Gemm can do too.",
  changes: "rounding",
  roots: ["Add"],
  match(node, context) {
    for (const [product, bias] of operandOrders(node)) {
      const layer = context.producer(product, "MatMul", "Gemm");
      if (!layer || layer.inputs[2] || !isMatrixProduct(layer, context) || !fitsInto(bias, product, context)) continue;
      if (bias === product) continue;
      const attributes = layer.attributes.filter(({ name }) => name !== "beta");
      const gemm = op("Gemm", [inputOf(layer), inputOf(layer, 1), bias], ...attributes);
      const hinders = layer.is("MatMul") && context.constant(inputOf(layer, 1)) ? HIDES_WEIGHT : undefined;
      return offer(`Join the Add and ${quoted(layer.label)} in a Gemm`, gemm, { absorbs: [layer], hinders });
    }
    return undefined;
  },
});

/** The rule leaves integers alone. */
const fuseTransposeIntoGemm = defineRule({
  id: "fuse-transpose-into-gemm",
  title: "Let Gemm transpose its operands",
  summary: "An operand of a matrix product is transposed first, which a Gemm can do itself.",
  changes: "rounding",
  roots: ["Gemm", "MatMul"],
  match(node, context) {
    // Before opset 11, a Gemm needs its third input.
    if (!isMatrixProduct(node, context) || (node.is("MatMul") && context.opset < 11)) return undefined;
    for (const [index, name] of ["transA", "transB"].entries()) {
      const swap = context.producer(node.inputs[index], "Transpose");
      if (!swap || !sameList(permutationOf(swap, context) ?? [], [1, 0])) continue;
      const others = node.attributes.filter((each) => each.name !== name);
      const flag = attribute.int(name, node.int(name) ? 0 : 1);
      const gemm = op("Gemm", node.inputs.with(index, inputOf(swap)), ...others, flag);
      return offer(`Replace ${quoted(swap.label)} with ${name}`, gemm);
    }
    return undefined;
  },
});

/** Far from 1, a scale may be there to keep the product in range. */
const isModerate = (scale: number): boolean => Math.abs(scale) > 2 ** -10 && Math.abs(scale) < 2 ** 10;

/** The value that a Mul scales by one constant number, if nothing else needs the result. */
function unscaled(value: Value, context: Context): { data: Value; scale: number } | undefined {
  const mul = context.isPrivate(value) ? context.producer(value, "Mul") : undefined;
  for (const [data, other] of mul ? operandOrders(mul) : []) {
    const scale = context.scalar(other);
    if (scale !== undefined && isModerate(scale) && fitsInto(other, data, context)) return { data, scale };
  }
  return undefined;
}

/**
 * (a * s) (b * t) = (a * st) b. Attention is exported with the square root of its scale on each side. The type must be
 * float, and neither scale may be far from 1.
 */
const mergeScales = defineRule({
  id: "merge-matmul-scales",
  title: "Scale one side of each product",
  summary: "Both operands of a MatMul are scaled by constants, and one can take both.",
  changes: "rounding",
  roots: ["MatMul"],
  match(node, context) {
    const [left, right] = [unscaled(inputOf(node), context), unscaled(inputOf(node, 1), context)];
    if (!left || !right || context.elementType(outputOf(node)) !== "float") return undefined;
    const scale = Tensor.of("float", [], Float32Array.of(left.scale * right.scale));
    return offer("Scale the first operand alone", op("MatMul", [op("Mul", [left.data, scale]), right.data]));
  },
});

/** The operand of a product before it was flattened, in the shape `wanted`. */
function unflattened(operand: Value, wanted: Shape, context: Context): Term | undefined {
  const view = viewBehind(operand, context);
  const source = view && inputOf(view);
  if (!source || sameShape(context.shape(source), wanted)) return source;
  return context.isPrivate(operand) ? viewAs(source, context.shape(source), wanted, context) : undefined;
}

/** The weight of a Gemm as MatMul wants it, if the Gemm does no more than multiply and add a row. */
function plainWeight(gemm: Node, context: Context): Term | undefined {
  const [weight, bias] = [inputOf(gemm, 1), gemm.inputs[2]];
  const isScaled = (gemm.float("alpha") ?? 1) !== 1 || (gemm.float("beta") ?? 1) !== 1;
  if (isScaled || gemm.int("transA") || (bias && (context.rank(bias) ?? 2) > 1)) return undefined;
  if (!gemm.int("transB")) return weight;
  const constant = context.constant(weight);
  return constant && transposedMatrix(constant);
}

/**
 * Exporters flatten the batch axes for a product, and restore them after. MatMul takes them as they are. A Gemm with an
 * `alpha` or a `beta` stays.
 */
const unflattenProduct = defineRule({
  id: "unflatten-matmul",
  title: "Remove the reshapes around matrix products",
  summary: "The batch axes are flattened for a MatMul or Gemm and restored after it, and MatMul needs neither.",
  changes: "rounding",
  roots: viewOperators,
  match(node, context) {
    const product = context.producer(inputOf(node), "MatMul", "Gemm");
    if (!product || (product.is("Gemm") && product.int("transA"))) return undefined;
    const [left, right] = [inputOf(product), inputOf(product, 1)];
    const [a, b, flat, result] = [left, right, inputOf(node), outputOf(node)].map((value) => context.shape(value));
    if (!a || !b || !flat || !result || a.length < 2 || b.length < 2 || result.length < 2) return undefined;

    const isBatched = b.length > 2;
    const kept = isBatched ? 2 : 1;
    if (!sameShape(flat.slice(-kept), result.slice(-kept))) return undefined;
    if (isBatched && !sameShape(a.slice(0, -2), b.slice(0, -2))) return undefined;
    const batch = result.slice(0, -kept);
    const first = unflattened(left, [...batch, ...a.slice(-kept)], context);
    const weight = product.is("Gemm") ? plainWeight(product, context) : right;
    const second = isBatched ? unflattened(right, [...batch, ...b.slice(-2)], context) : weight;
    if (!first || !second) return undefined;
    const [multiplied, bias] = [op("MatMul", [first, second]), product.inputs[2]];
    const title = `Multiply without the reshapes around ${quoted(product.label)}`;
    return offer(title, bias ? op("Add", [multiplied, bias]) : multiplied, { absorbs: [product] });
  },
});

export const matrixRules = [formGemm, fuseTransposeIntoGemm, mergeScales, unflattenProduct];
