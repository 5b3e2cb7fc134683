import { attributeKey } from "../../analysis/attribute-key";
import { literalOf } from "../../analysis/literals";
import { SMALL_TENSOR_BYTES } from "../../formats/binary/read-tensor";
import { sameBytes } from "../../formats/files/file-content";
import { digestOf } from "../../formats/files/digest";
import type { Attribute } from "../../ir/attribute";
import { latin1Of } from "../../ir/elements";
import { type Node, operatorName } from "../../ir/node";
import { Numbering } from "../../ir/numbering";
import type { Tensor } from "../../ir/tensor";
import type { Value } from "../../ir/value";
import { quoted } from "../../ir/wording";
import { ifReadable } from "../../ops/shapes/constants";

import type { Context } from "../context";
import { mayHaveEffects } from "../plan";
import { defineRule, offer } from "../rule";
import { FirstNodes } from "./first-nodes";
import { isCommutative } from "./operands";

const SAMPLE_BYTES = 16;
/**
 * Pruned weights often agree in the sampled bytes. With more such weights than this, they are hashed, which avoids
 * comparing each pair.
 */
const MAX_LOOKALIKES = 3;
const OMITTED = -1;

const isWeight = (tensor: Tensor | undefined): boolean => !!tensor && tensor.byteLength > SMALL_TENSOR_BYTES;
const ascending = (a: number, b: number): number => a - b;

/** Finds nodes that compute the same. Equal constants count as one input. */
class Computations {
  private readonly ids = new Numbering();
  private readonly weightsBySample = new Map<string, Tensor[]>();
  /** Most nodes alone read some value, and so have no twin. They get a key only if that value gains a reader. */
  private readonly soleReaders = new Map<Value | undefined, Node>();
  private readonly roughly: FirstNodes;
  private readonly exactly: FirstNodes;

  constructor(private readonly context: Context) {
    this.roughly = new FirstNodes(context, (node) => this.keyOf(node, false));
    this.exactly = new FirstNodes(context, (node) => this.keyOf(node, true));
  }

  twinOf(node: Node): Node | undefined {
    const own = node.inputs.find((input) => input?.uses.length === 1 && !literalOf(this.context.model, input));
    if (own) {
      this.soleReaders.set(own, node);
      return undefined;
    }
    for (const input of node.inputs) {
      const waiting = this.soleReaders.get(input);
      if (waiting && this.soleReaders.delete(input) && !waiting.removed) this.enter(waiting);
    }
    return this.enter(node);
  }

  /** Weights are read only when two nodes agree in all else. */
  private enter(node: Node): Node | undefined {
    const lookalike = this.roughly.before(node);
    if (!lookalike || !node.inputs.some((input) => isWeight(input && literalOf(this.context.model, input))))
      return lookalike;
    // The earlier node was not indexed by its weights, since nothing resembled it until now.
    this.exactly.before(lookalike);
    return this.exactly.before(node);
  }

  private keyOf(node: Node, readsWeights: boolean): string {
    const inputs = node.inputs.map((input) => (input ? this.inputId(input, readsWeights) : OMITTED));
    while (inputs.at(-1) === OMITTED) inputs.pop();
    if (isCommutative(node)) inputs.sort(ascending);
    const attributes = node.attributes.map(this.attributeId).sort(ascending);
    const outputs = node.outputs.map((output) => (output ? 1 : 0));
    return [inputs.length, ...inputs, outputs.length, ...outputs, ...attributes, operatorName(node)].join();
  }

  private inputId(value: Value, readsWeights: boolean): number {
    const tensor = literalOf(this.context.model, value);
    if (!tensor) return this.ids.of(value);
    return !readsWeights && isWeight(tensor) ? this.ids.of(tensor.byteLength) : this.tensorId(tensor);
  }

  private readonly attributeId = (attribute: Attribute): number =>
    this.ids.byContent(attribute, this.describeAttribute);

  private readonly describeAttribute = (attribute: Attribute): string =>
    attributeKey(attribute, this.tensorId, (thing) => this.ids.of(thing));

  private readonly tensorId = (tensor: Tensor): number => this.ids.byContent(tensor, this.describeTensor);

  private readonly describeTensor = (tensor: Tensor): unknown => {
    const { elementType, dims, byteLength, content } = tensor;
    const describe = (): unknown => {
      const type = `${elementType}[${dims.join()}]`;
      if (!isWeight(tensor)) return type + latin1Of(tensor.bytes());
      const sample = type + latin1Of(content.read(Math.floor(byteLength / 2), SAMPLE_BYTES));
      const equal = this.equalAmong(sample, tensor, MAX_LOOKALIKES);
      return equal ?? this.equalAmong(digestOf([content], type), tensor, Infinity);
    };
    return ifReadable(describe) ?? tensor;
  };

  /** The first weight under `key` with these bytes. That is the tensor itself, if it is new and there is room. */
  private equalAmong(key: string, tensor: Tensor, most: number): Tensor | undefined {
    const others = this.weightsBySample.get(key) ?? [];
    const equal = others.find((other) => sameBytes(other.content, tensor.content));
    if (equal || others.length >= most) return equal;
    this.weightsBySample.set(key, [...others, tensor]);
    return tensor;
  }
}

/** Equal constants count as one input. Nodes with subgraphs and unknown operators are never merged. */
const mergeDuplicates = defineRule({
  id: "merge-duplicate-nodes",
  title: "Merge the nodes that compute the same",
  summary: "A node has the same operator, attributes and inputs as an earlier one.",
  changes: "nothing",
  roots: "any",
  since: 1,
  match(node, context) {
    // Equal constants are merged by fuse-constants.
    if (node.opType === "Constant" || node.subgraphs.length > 0) return undefined;

    if (!context.isPlain(node) && (!context.model.functionCalledBy(node) || mayHaveEffects(node, context)))
      return undefined;
    const twin = context.memo(Computations).twinOf(node);
    return twin && offer(`Use ${quoted(twin.label)}, which computes the same`, twin.outputs);
  },
});

export const duplicateRules = [mergeDuplicates];
