// Conditions on the nodes around a node, for providers that fuse patterns.
import type { Node } from "../../ir/node";
import type { Value } from "../../ir/value";
import { quoted } from "../../ir/wording";
import type { Operand } from "../operand";
import type { Probe } from "../probe";
import { isDequantize, isQuantize, isQuantizedOperator } from "../units";
import { type Check, unless } from "./check";

/** One step along a chain, and over the Q and DQ nodes that a quantized model has between its operators. */
function neighbour(node: Node | undefined, step: (node: Node) => Node | undefined): Node | undefined {
  let next = node && step(node);
  for (let skipped = 0; next && skipped < 2 && (isQuantize(next) || isDequantize(next)); skipped++) next = step(next);
  return next;
}

const producerOf = (node: Node): Node | undefined => node.inputs[0]?.producer;
const soleReaderOf = ({ outputs: [output] }: Node): Node | undefined =>
  output?.uses.length === 1 && !output.isOutput ? output.uses[0]?.node : undefined;

const OTHERS = "Other operators surround it";

function isInGelu(erf: Node): boolean {
  const scaling = neighbour(erf, producerOf);
  const add = neighbour(erf, soleReaderOf);
  const gate = neighbour(add, soleReaderOf);
  if (!(scaling?.is("Div") || scaling?.is("Mul")) || !add?.is("Add") || !gate?.is("Mul")) return false;
  // The halving comes before the gate or after it.
  const factors = gate.inputs.map((input) =>
    neighbour(gate, (node) => (node === gate ? input?.producer : producerOf(node))),
  );
  return [...factors, neighbour(gate, soleReaderOf)].some((node) => node?.is("Mul"));
}

/** The two orders in which `SpaceToDepth` is spelled out. */
const SPACE_TO_DEPTH = ["0,1,3,5,2,4", "0,3,5,1,2,4"];

/** Whether the node is one of a Reshape, a Transpose and a Reshape between which rank 6 can be avoided. */
function avoidsRank6({ node, context: { frame } }: Probe): boolean {
  const shapeOf = (value: Value | undefined): readonly unknown[] => (value && frame.shapes.shapeOf(value)) ?? [];
  const nearby = [node, neighbour(node, soleReaderOf), neighbour(node, producerOf)];
  const transpose = nearby.find((each) => each?.is("Transpose") && shapeOf(each.inputs[0]).length === 6);
  const [first, last] = [neighbour(transpose, producerOf), neighbour(transpose, soleReaderOf)];
  if (!transpose || !first?.is("Reshape") || !last?.is("Reshape") || neighbour(first, soleReaderOf) !== transpose)
    return false;
  const ends = [shapeOf(first.inputs[0]).length, shapeOf(last.outputs[0]).length];
  const perm = frame.bind(transpose).ints("perm") ?? [];
  const keepsUnitAxis = shapeOf(transpose.inputs[0]).some((dim, axis) => dim === 1 && perm[axis] === axis);
  if (keepsUnitAxis) return ends.every((rank) => rank <= 5);
  return SPACE_TO_DEPTH.includes(perm.join()) && ends.every((rank) => rank === 4);
}

/** Whether a product of integers reads `DynamicQuantizeLinear`, and goes on through a `Cast` to a `Mul`. */
function isDynamicProduct(product: Node): boolean {
  const cast = soleReaderOf(product);
  const isProduct = product.is("MatMulInteger") || product.is("ConvInteger");
  const isScaled = cast?.is("Cast") && soleReaderOf(cast)?.is("Mul");
  return (isProduct && isScaled && producerOf(product)?.is("DynamicQuantizeLinear")) ?? false;
}

/** Whether a quantized result is an output of the graph, as it is or through a `DequantizeLinear`. */
function leavesGraph({ quantization }: Operand): boolean {
  const stored = quantization?.data.value;
  return (
    stored !== undefined &&
    (stored.isOutput || stored.readers.some((reader) => isDequantize(reader) && reader.outputs[0]?.isOutput))
  );
}

const NORMALIZATIONS = ["LayerNormalization", "RMSNormalization", "SimplifiedLayerNormalization", "ReduceMean"];
const ON_THE_WAY = ["Add", "Mul", "Reshape", "Flatten", "Squeeze", "Unsqueeze", "Identity"];
const MAX_ON_THE_WAY = 16;

/** A normalization, or the start of a spelled-out one, that the value reaches through sums, products and reshapes. */
function normalizationAfter(value: Value): Node | undefined {
  const reached = new Set(value.readers);
  for (const node of reached) {
    if (NORMALIZATIONS.includes(node.opType)) return node;
    if (!ON_THE_WAY.includes(node.opType) || reached.size > MAX_ON_THE_WAY) continue;
    for (const reader of node.outputs[0]?.readers ?? []) reached.add(reader);
  }
  return undefined;
}

export const neighbourChecks = {
  "no-shared-rows-before-normalization": {
    demand: "before a normalization, an input must not be broadcast over a batch of 16, 24, 32… rows",
    test: (probe) => {
      const y = probe.output(0);
      const [batch = 1, rows = 1] = [y.dim(-3), y.dim(-2)];
      if (batch === 1 || rows <= 8 || rows % 8 !== 0) return undefined;
      const shared = probe.inputs.find((x) => x?.dim(-2) === rows && (x.dim(-3) ?? 1) === 1 && x.dim(-1) !== 1);
      const reader = shared && normalizationAfter(y.value);
      return reader && { at: shared, actual: `${shared.describe()}, and ${quoted(reader.label)} follows` };
    },
  },
  "no-scalar-quantized-to-16-bits": {
    demand: "a scalar result must not be quantized to 16 bits",
    test: (probe) => {
      const [y, { shapes }] = [probe.output(0), probe.context.frame];
      const isWide = ({ outputs: [stored] }: Node): boolean =>
        /int16/.test((stored && shapes.elementTypeOf(stored)) ?? "");
      return unless(
        !y.value.readers.some((reader) => isQuantize(reader) && isWide(reader)) || y.rank > 0,
        y,
        y.describe(),
      );
    },
  },
  "quantized-fill-is-constant": {
    demand: "a quantized input 2 must be constant",
    test: ({ inputs: [, , fill], context: { frame } }) => {
      const stored = isDequantize(fill?.value.producer) ? fill?.value.producer?.inputs[0] : undefined;
      return stored && fill && unless(!frame.obstacleOf(stored), fill, `${fill.name} is computed`);
    },
  },
  "not-passed-on-as-int64": {
    demand: "the result must not become an int64 output of the graph through a Cast or a Reshape",
    test: (probe) => {
      const [y, { shapes }] = [probe.output(0), probe.context.frame];
      const passesOn = ({ opType, outputs: [output] }: Node): boolean =>
        ["Cast", "Reshape"].includes(opType) && !!output?.isOutput && shapes.elementTypeOf(output) === "int64";
      return unless(!y.value.readers.some(passesOn), y, `${y.name} does`);
    },
  },
  "not-split-again": {
    demand: "input 0 must not be a Concat of the pieces of another Split",
    test: (probe) => {
      const x = probe.input(0);
      const concat = x.value.producer;
      const isRejoined = concat?.is("Concat") && concat.inputs.every((piece) => piece?.producer?.is("Split"));
      return unless(!isRejoined, x, `${x.name} is`);
    },
  },
  "input-not-dequantized": {
    demand: "input 0 must not be the result of DequantizeLinear",
    test: (probe) => {
      const x = probe.input(0);
      return unless(!isDequantize(x.value.producer), x, `${x.name} is`);
    },
  },
  "erf-in-gelu": {
    demand: "the node must be part of a GELU: Div or Mul, Erf, Add and two Mul nodes",
    test: ({ node }) => unless(isInGelu(node), undefined, OTHERS),
  },
  "rank-at-most-5-or-fused": {
    demand: "the rank must be at most 5, or 6 around a Transpose that keeps an axis of length 1 in place",
    test: (probe) => {
      const wide = [probe.input(0), probe.output(0)].find(({ rank }) => rank > 5);
      return wide && unless(avoidsRank6(probe), wide, `${wide.describe()}, of rank ${wide.rank}`);
    },
  },
  "in-dynamic-quantization": {
    demand: "the node must be part of DynamicQuantizeLinear, a product of integers, Cast and Mul",
    test: ({ node }) => {
      const products = node.is("DynamicQuantizeLinear") ? (node.outputs[0]?.readers ?? []) : [node];
      return unless(products.length > 0 && products.every(isDynamicProduct), undefined, OTHERS);
    },
  },
  "input-freshly-quantized": {
    demand: "input 0 must be a constant, an input of the graph, or the result of an operator that quantizes",
    test: (probe) => {
      const x = probe.input(0);
      const { producer } = x.value;
      const holds = !producer || x.isConstant || producer.is("Identity") || isQuantizedOperator(producer);
      return unless(holds, x, x.describeConstness());
    },
  },
  "input-from-quantize": {
    demand: "input 0 must be the result of QuantizeLinear",
    test: (probe) => {
      const x = probe.input(0);
      return unless(isQuantize(x.value.producer), x, x.describe());
    },
  },
  "not-cast-to-float": {
    demand: "the result must not be cast straight to a float type",
    test: (probe) => {
      const y = probe.output(0);
      const isFloat = (value: Value | undefined): boolean =>
        value !== undefined && probe.context.frame.shapes.elementTypeOf(value)?.startsWith("float") === true;
      return unless(
        !y.value.readers.some((reader) => reader.is("Cast") && isFloat(reader.outputs[0])),
        y,
        `${y.name} is`,
      );
    },
  },
  "quantized-result-stays-inside": {
    demand: "the quantized result must not be an output of the graph",
    test: (probe) => {
      const y = probe.output(0);
      return unless(!leavesGraph(y), y, `${y.name} is quantized and then returned`);
    },
  },
} satisfies Record<string, Check>;
