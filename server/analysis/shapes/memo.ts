import { SMALL_TENSOR_BYTES } from "../../formats/binary/read-tensor";
import type { Attribute } from "../../ir/attribute";
import { bytesOf, latin1Of } from "../../ir/elements";
import type { Model } from "../../ir/model";
import type { Node } from "../../ir/node";
import { MemoryContent, type Tensor } from "../../ir/tensor";
import { inferredOfTensor } from "../../ops/shapes/constants";
import { type Inferred, smallCount } from "../../ops/shapes/types";
import type { Dim } from "../../ops/symbolic/dim";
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

const memos = { exact: new WeakMap<Model, Memo>(), typical: new WeakMap<Model, Memo>() };

/**
 * Remembers what follows from an operator, its attributes and what is known of its inputs. Models repeat their layers,
 * and are inferred again after each round of rewrites, so most nodes have been met before. Their values then also share
 * one `Inferred`, which saves most of the memory.
 */
export class Memo {
  private readonly results = new Map<string, Memoized>();
  private readonly constants = new Map<string, Inferred>();
  /** A number for each text, and for each object. Objects that say the same have the number of one text. */
  private readonly ids = new Map<unknown, number>();
  private idCount = 0;

  static of(model: Model, isTypical: boolean): Memo {
    const byModel = isTypical ? memos.typical : memos.exact;
    const memo = byModel.get(model) ?? new Memo();
    byModel.set(model, memo);
    return memo;
  }

  /** Text that is equal for two nodes only if a rule sees no difference between them. The operator must have a rule. */
  keyOf(node: Node, opset: number, inputs: readonly (Inferred | undefined)[]): string {
    let key = `${node.domain} ${node.opType} ${opset} ${node.outputs.length}`;
    inputs.forEach((input) => (key += input ? `,${this.ids.get(input) ?? this.identify(input)}` : ","));
    node.attributes.forEach((each) => (key += ` ${this.idOf(each.name)}${each.kind}${this.attributeKey(each)}`));
    return key;
  }

  get(key: string): Memoized | undefined {
    return this.results.get(key);
  }

  set(key: string, result: Memoized): void {
    if (this.results.size + this.constants.size + this.ids.size > MAX_ENTRIES) {
      for (const table of [this.results, this.constants, this.ids]) table.clear();
    }
    this.results.set(key, result);
  }

  ofTensor(tensor: Tensor): Inferred {
    const key = this.tensorKey(tensor);
    let inferred = this.constants.get(key);
    if (!inferred) this.constants.set(key, (inferred = inferredOfTensor(tensor)));
    return inferred;
  }

  private idOf(thing: unknown): number {
    let id = this.ids.get(thing);
    if (id === undefined) this.ids.set(thing, (id = this.idCount++));
    return id;
  }

  private identify(inferred: Inferred): number {
    const { type, contents, fractions, constant, isFromData } = inferred;
    if (type.kind !== "tensor") return this.idOf(inferred);
    const numbers = fractions ? `${this.dimsKey(fractions.numerators)}/${fractions.denominator}` : "";
    const elements = `${this.dimsKey(contents)} ${numbers} ${constant ? this.tensorKey(constant) : ""}`;
    const id = this.idOf(`${type.elementType} ${this.dimsKey(type.shape)} ${Number(isFromData)} ${elements}`);
    this.ids.set(inferred, id);
    return id;
  }

  private dimsKey(dims: readonly Dim[] | undefined): string {
    return dims?.map(this.dimKey).join() ?? "?";
  }

  /** Unlike an expression's own key, this tells apart what is known of its range, and of those of its atoms. */
  private readonly dimKey = (dim: Dim): number | string => {
    if (typeof dim === "number") return dim;
    let id = this.ids.get(dim);
    if (id === undefined) {
      let key = `${dim.key} ${dim.low} ${dim.high} ${this.dimsKey(dim.estimates)}`;
      for (const { factors } of dim.terms) {
        for (const atom of factors) {
          key += ` ${atom.low} ${atom.high} ${"operands" in atom ? this.dimsKey(atom.operands) : ""}`;
        }
      }
      this.ids.set(dim, (id = this.idOf(key)));
    }
    return `#${id}`;
  };

  /** A small tensor may come back as a value's constant, so another stands for it only if nothing but a name differs. */
  private tensorKey(tensor: Tensor): string {
    const { elementType, dims, content } = tensor;
    const type = `${elementType}[${dims.join()}]`;
    if (smallCount(dims) === undefined) return type;
    const isPlain = content instanceof MemoryContent && !tensor.external && !tensor.extras;
    return isPlain && content.byteLength <= SMALL_TENSOR_BYTES
      ? `${type}=${latin1Of(content.bytes)}`
      : `${type}@${this.idOf(tensor)}`;
  }

  private attributeKey(attribute: Attribute): bigint | number | string {
    switch (attribute.kind) {
      case "int":
        return attribute.value;
      case "ints":
        return attribute.value.join();
      case "float":
        return Object.is(attribute.value, -0) ? "-0" : attribute.value;
      case "floats":
      case "string":
        return this.idOf(latin1Of(bytesOf(attribute.value)));
      case "tensor":
        return this.idOf(this.tensorKey(attribute.value));
      default:
        return this.idOf(attribute.value);
    }
  }
}
