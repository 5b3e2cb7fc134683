import { SMALL_TENSOR_BYTES } from "../../formats/binary/read-tensor";
import type { Attribute } from "../../ir/attribute";
import { elementInfo } from "../../ir/element-type";
import { latin1Of } from "../../ir/elements";
import { ListMap } from "../../ir/list-map";
import type { Model } from "../../ir/model";
import type { Node } from "../../ir/node";
import { Numbering } from "../../ir/numbering";
import { MemoryContent, type Tensor } from "../../ir/tensor";
import { inferredOfTensor } from "../../ops/shapes/constants";
import { type Inferred, MAX_ELEMENTS, smallCount, tensorOf } from "../../ops/shapes/types";
import type { Dim, Expression } from "../../ops/symbolic/dim";
import { attributeKey } from "../attribute-key";
import type { Proofs, Requirement } from "./proofs";

/** What a rule has found for a node without a fault. */
export interface Memoized {
  readonly outputs: readonly Inferred[];
  readonly requirements: readonly Requirement[];
  /** The version of the proofs that the requirements were last given to. */
  provedIn: Proofs["version"] | undefined;
}

/** In a model that repeats nothing, the tables would grow with the nodes. They start afresh at this size. */
const MAX_ENTRIES = 50_000;

/** Sizes, scales and factors are shorter. */
const MIN_WEIGHT_ELEMENTS = 8;
const LAYERS = new Set("Add BatchNormalization Conv ConvTranspose Gemm LayerNormalization MatMul Mul PRelu".split(" "));
const isLayer = (node: Node): boolean => LAYERS.has(node.opType) && node.is(node.opType);

/** A weight, such as a bias, that is small enough for its elements to be followed. */
const isSmallWeight = ({ elementCount, elementType }: Tensor): boolean =>
  elementCount >= MIN_WEIGHT_ELEMENTS && elementCount <= MAX_ELEMENTS && elementInfo(elementType).kind === "float";
const holdsSmallWeight = (input: Inferred | undefined): boolean => !!input?.constant && isSmallWeight(input.constant);

const memos = { exact: new WeakMap<Model, Memo>(), typical: new WeakMap<Model, Memo>() };

/**
 * Remembers what follows from an operator, its attributes and what is known of its inputs. Models repeat their layers,
 * and are inferred again after each round of rewrites, so most nodes have been met before. Their values then also share
 * one `Inferred`, which saves most of the memory.
 */
export class Memo {
  private readonly results = new ListMap<Memoized>();
  /** By the id of the tensor. */
  private readonly constants = new Map<number, Inferred>();
  private readonly ids = new Numbering();

  static of(model: Model, isTypical: boolean): Memo {
    const byModel = isTypical ? memos.typical : memos.exact;
    const memo = byModel.get(model) ?? new Memo();
    byModel.set(model, memo);
    return memo;
  }

  /** Numbers that are equal for two nodes only if a rule sees no difference between them. */
  keyOf(node: Node, opset: number, inputs: readonly (Inferred | undefined)[]): number[] {
    const { ids } = this;
    if (this.results.size + this.constants.size + ids.size > MAX_ENTRIES) {
      for (const table of [this.results, this.constants, ids]) table.clear();
    }
    const numbers = [ids.of(node.domain), ids.of(node.opType), opset, node.outputs.length, inputs.length];
    inputs.forEach((input) => numbers.push(input ? ids.byContent(input, this.describeInferred) : -1));
    node.attributes.forEach((each) => numbers.push(ids.byContent(each, this.describeAttribute)));
    return numbers;
  }

  get(key: readonly number[]): Memoized | undefined {
    return this.results.get(key);
  }

  add(key: readonly number[], result: Memoized): void {
    this.results.add(key, result);
  }

  ofTensor(tensor: Tensor): Inferred {
    if (isSmallWeight(tensor)) return inferredOfTensor(tensor);
    const id = tensor.elementCount > MAX_ELEMENTS ? this.ids.of(describeTensor(tensor)) : this.tensorId(tensor);
    let inferred = this.constants.get(id);
    if (!inferred) this.constants.set(id, (inferred = inferredOfTensor(tensor)));
    return inferred;
  }

  /**
   * The inputs of a layer, without the elements of its weights. Beside an input from data those decide nothing, and they
   * would make each layer unlike all others.
   */
  withoutWeights(node: Node, inputs: readonly (Inferred | undefined)[]): readonly (Inferred | undefined)[] {
    if (!inputs.some(holdsSmallWeight) || !isLayer(node) || !inputs.some((input) => input?.isFromData)) return inputs;
    return inputs.map((input) => (input?.constant && holdsSmallWeight(input) ? this.typeOf(input.constant) : input));
  }

  private typeOf({ elementType, dims }: Tensor): Inferred {
    const id = this.ids.of(`${elementType}[${dims.join()}]`);
    let inferred = this.constants.get(id);
    if (!inferred) this.constants.set(id, (inferred = { type: tensorOf(elementType, dims), isFromData: false }));
    return inferred;
  }

  private readonly describeInferred = (inferred: Inferred): unknown => {
    const { type, contents, fractions, constant, isFromData } = inferred;
    if (type.kind !== "tensor") return inferred;
    const numbers = fractions ? `${this.dimsKey(fractions.numerators)}/${fractions.denominator}` : "";
    const elements = `${this.dimsKey(contents)} ${numbers} ${constant ? this.tensorId(constant) : ""}`;
    return `${type.elementType} ${this.dimsKey(type.shape)} ${Number(isFromData)} ${elements}`;
  };

  private readonly describeAttribute = (attribute: Attribute): string =>
    attributeKey(attribute, this.tensorId, (thing) => this.ids.of(thing));

  private readonly tensorId = (tensor: Tensor): number => this.ids.byContent(tensor, describeTensor);

  private dimsKey(dims: readonly Dim[] | undefined): string {
    return dims?.map(this.dimKey).join() ?? "?";
  }

  private readonly dimKey = (dim: Dim): number | string =>
    typeof dim === "number" ? dim : `#${this.ids.byContent(dim, this.describeExpression)}`;

  /** Unlike an expression's own key, this tells apart what is known of its range, and of those of its atoms. */
  private readonly describeExpression = (dim: Expression): string => {
    let key = `${dim.key} ${dim.low} ${dim.high} ${this.dimsKey(dim.estimates)}`;
    for (const { factors } of dim.terms) {
      for (const atom of factors) {
        key += ` ${atom.low} ${atom.high} ${"operands" in atom ? this.dimsKey(atom.operands) : ""}`;
      }
    }
    return key;
  };
}

/** A small tensor may come back as a value's constant, so another stands for it only if nothing but a name differs. */
function describeTensor(tensor: Tensor): unknown {
  const { elementType, dims, content } = tensor;
  const type = `${elementType}[${dims.join()}]`;
  if (smallCount(dims) === undefined) return type;
  const isPlain = content instanceof MemoryContent && !tensor.external && !tensor.extras;
  return isPlain && content.byteLength <= SMALL_TENSOR_BYTES ? `${type}=${latin1Of(content.bytes)}` : tensor;
}
