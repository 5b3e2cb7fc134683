// The nodes around a layer that can take over some of its work, such as a norm before it and a bias after it.
import { literalOf } from "../../../analysis/literals";
import type { Pins } from "../../../analysis/pins";
import type { Model } from "../../../ir/model";
import type { Node } from "../../../ir/node";
import type { Tensor } from "../../../ir/tensor";
import type { Value } from "../../../ir/value";
import { isReserved } from "../../../rewrite/facts";
import { type Layer, type Reader, readsColumns } from "./layers";

/** For each norm, its domain and the positions of its gain and its shift. */
const NORMS: readonly (readonly [opType: string, domain: string, gain: number, shift?: number])[] = [
  ["LayerNormalization", "", 1, 2],
  ["RMSNormalization", "", 1],
  ["SimplifiedLayerNormalization", "", 1],
  ["SkipLayerNormalization", "com.microsoft", 2, 3],
  ["SkipSimplifiedLayerNormalization", "com.microsoft", 2],
];

/** An input of a node that is a stored vector along the last axis. */
export interface Vector {
  readonly node: Node;
  readonly index: number;
  readonly tensor: Tensor;
}

function vectorAt(model: Model, node: Node, index: number, length: number): Vector | undefined {
  const value = node.inputs[index];
  const tensor = value && literalOf(model, value);
  return tensor?.elementCount === length && tensor.dims.at(-1) === length ? { node, index, tensor } : undefined;
}

const eitherVector = (model: Model, node: Node, length: number): Vector | undefined =>
  vectorAt(model, node, 0, length) ?? vectorAt(model, node, 1, length);

/** The vectors that scale each channel of `input` if they are scaled, provided that only the layer would notice. */
export function vectorsBefore(model: Model, pins: Pins, layer: Layer, input: Value): Vector[] | undefined {
  const products = new Set(layer.products.map(({ node }) => node));
  const isPrivate = input.uses.every(({ node, index }) => (products.has(node) && index === 0) || node.is("Shape"));
  const { producer } = input;
  if (!isPrivate || !producer || isReserved(producer) || pins.of(input)) return undefined;
  if (producer.is("Add")) {
    const bias = eitherVector(model, producer, layer.width);
    const scaled = bias && producer.inputs[1 - bias.index];
    const product = scaled?.uses.length === 1 && !pins.of(scaled) ? scaled.producer : undefined;
    const scale = product?.is("Mul") ? eitherVector(model, product, layer.width) : undefined;
    return bias && scale && [scale, bias];
  }
  if (producer.is("Mul")) {
    const scale = eitherVector(model, producer, layer.width);
    return scale && [scale];
  }
  const [, , ...positions] = NORMS.find(([opType, domain]) => producer.is(opType, domain)) ?? [];
  if (positions.length === 0 || producer.outputs[0] !== input) return undefined;
  const given = positions.flatMap((index) => (index !== undefined && producer.inputs[index] ? index : []));
  const vectors = given.flatMap((index) => vectorAt(model, producer, index, layer.width) ?? []);
  return vectors.length === given.length ? vectors : undefined;
}

/** The bias that is added to all of the product's result. */
export function biasOf(model: Model, { node, weight }: Reader): Vector | undefined {
  if (node.is("Gemm")) {
    const isPlain = (node.float("alpha") ?? 1) === 1 && (node.float("beta") ?? 1) === 1;
    return isPlain ? vectorAt(model, node, 2, weight.rows) : undefined;
  }
  const [output] = node.outputs;
  const adder = output?.uses.length === 1 && !output.isOutput ? output.uses[0]?.node : undefined;
  return adder?.is("Add") && !isReserved(adder) ? eitherVector(model, adder, weight.rows) : undefined;
}

/** The `Transpose` that turns a lookup's columns into rows, as it does where `fuse-constants` has merged a tied table. */
export function transposeAfter(pins: Pins, { node, rank = 0 }: Reader): Node | undefined {
  const [result] = node.outputs;
  const reader = result?.uses.length === 1 && !pins.of(result) ? result.uses[0]?.node : undefined;
  if (!readsColumns(node) || !reader?.is("Transpose") || isReserved(reader)) return undefined;
  return reader.ints("perm")?.every((axis, at) => axis === (at + 1) % (rank + 1)) ? reader : undefined;
}
