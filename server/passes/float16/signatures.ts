// Which inputs and outputs of a node can change their float type, and the attributes that say so.
import type { InferredType, Shapes } from "../../analysis/shapes";
import { attribute, type Attribute } from "../../ir/attribute";
import { elementInfo, type ElementType } from "../../ir/element-type";
import type { Model } from "../../ir/model";
import { type Node, operatorName } from "../../ir/node";
import { Tensor } from "../../ir/tensor";
import type { ValueType } from "../../ir/type";
import type { Value } from "../../ir/value";
import { quoted } from "../../ir/wording";
import { newestOpset, type OperatorSchema, parameterAt, type ParameterSchema, schemaAt } from "../../ops/schemas";
import { handlesContainers, hasOneFloatType, readsOnlyShape } from "./operators";
import { inOtherPrecision, type Precision } from "./tensors";

/**
 * An input or output that `follows` has the node's precision. One that is `fixed` keeps its type, and one that takes
 * `any` needs no cast. The rest do not have the type that is converted.
 */
export type Slot = "follows" | "fixed" | "any" | undefined;

export interface Signature {
  readonly inputs: readonly Slot[];
  readonly outputs: readonly Slot[];
  /** Why the node cannot be converted, as a clause. Then none of its slots follows. */
  readonly obstacle?: string | undefined;
}

/** The attribute that gives the type of the result. */
const TYPE_ATTRIBUTES = new Map(
  Object.entries({
    to: "Cast",
    value: "ConstantOfShape",
    type: "Optional",
    dtype: "EyeLike RandomNormal RandomNormalLike RandomUniform RandomUniformLike Bernoulli SequenceEmpty",
    output_dtype: "DequantizeLinear",
    output_datatype: "HannWindow HammingWindow BlackmanWindow MelWeightMatrix",
  }).flatMap(([name, operators]) => operators.split(" ").map((operator) => [operator, name] as const)),
);

/** Inputs that the schema would let be float16, though they are coordinates or settings. */
const SETTINGS = new Map([
  ["Resize", 1],
  ["Dropout", 1],
]);

function elementTypeIn(type: InferredType): ElementType | undefined {
  if (type.kind === "seq" || type.kind === "optional") return elementTypeIn(type.element);
  return type.kind === "tensor" ? type.elementType : type.kind === "unspecified" ? "undefined" : undefined;
}

/** As schemas spell the type, if its elements were of `element`. */
function spelled(type: InferredType, element: Precision): string {
  const isContainer = type.kind === "seq" || type.kind === "optional";
  return isContainer ? `${type.kind}(${spelled(type.element, element)})` : `tensor(${element})`;
}

export function withElementType(type: ValueType, elementType: Precision): ValueType {
  if (type.kind === "seq" || type.kind === "optional")
    return { ...type, element: withElementType(type.element, elementType) };
  return type.kind === "tensor" ? { ...type, elementType } : type;
}

/** The signatures of a model's nodes, for a conversion to the type `to` from the other one. */
export class Signatures {
  readonly from: Precision;

  constructor(
    readonly model: Model,
    readonly shapes: Shapes,
    readonly to: Precision,
  ) {
    this.from = to === "float" ? "float16" : "float";
  }

  /** Whether the value is a tensor of the type that is converted, or a sequence or an optional of such. */
  readonly concerns = (value: Value | undefined): value is Value =>
    !!value && elementTypeIn(this.shapes.typeOf(value)) === this.from;

  /** No operator casts a sequence or an optional. */
  readonly canCast = (value: Value): boolean => this.shapes.typeOf(value).kind === "tensor";

  schemaOf(node: Node): OperatorSchema | undefined {
    const opset = this.model.opset(node.domain, node.graph);
    const isKnown = opset !== undefined && opset <= (newestOpset(node.domain) ?? 0) && node.overload === "";
    return isKnown ? schemaAt(node.opType, node.domain, opset) : undefined;
  }

  /** For a node that neither holds a subgraph nor calls a function. */
  of(node: Node): Signature {
    const schema = this.schemaOf(node);
    const name = quoted(operatorName(node));
    const slotsOf = (values: Node["inputs"], slotAt: (index: number, value: Value) => Slot): Slot[] =>
      values.map((value, index) => (this.concerns(value) ? slotAt(index, value) : undefined));
    const blocked = (obstacle: string): Signature => ({
      inputs: slotsOf(node.inputs, () => "fixed"),
      outputs: slotsOf(node.outputs, () => "fixed"),
      obstacle,
    });
    if (!schema && !hasOneFloatType(node)) return blocked(`nothing is known of the types that ${name} takes`);
    const untyped = [...node.inputs, ...node.outputs].find(
      (value) => value && elementTypeIn(this.shapes.typeOf(value)) === "undefined",
    );
    if (untyped) return blocked(`the type of ${quoted(untyped.name)} is not known, or differs between calls`);
    if (!schema) {
      // The statistics that a normalization may also return are float in any case.
      const isStatistic = (index: number): boolean => /^(Skip|Simplified|Layer)/.test(node.opType) && index % 3 > 0;
      const outputs = slotsOf(node.outputs, (index) => (isStatistic(index) ? "fixed" : "follows"));
      return { inputs: slotsOf(node.inputs, () => "follows"), outputs };
    }

    const slotIn = (parameters: readonly ParameterSchema[], index: number, value: Value): Slot =>
      parameterAt(parameters, index)?.allowedTypes.has(spelled(this.shapes.typeOf(value), this.to))
        ? "follows"
        : "fixed";
    const inputs = slotsOf(node.inputs, (index, value) => {
      if (readsOnlyShape(node) || node.is("Cast") || (node.is("CastLike") && index === 0)) return "any";
      const isSetting = this.to === "float16" && SETTINGS.get(node.opType) === index;
      return isSetting || node.is("BitCast") ? "fixed" : slotIn(schema.inputs, index, value);
    });
    const outputs = slotsOf(node.outputs, (index, value) => slotIn(schema.outputs, index, value));
    const typeAttribute = TYPE_ATTRIBUTES.get(operatorName(node));
    if (typeAttribute && node.attribute(typeAttribute)?.kind === "reference")
      return blocked(`the callers of its function choose its ${quoted(typeAttribute)}`);

    const bound = new Set(inputs.map((slot, index) => slot === "follows" && parameterAt(schema.inputs, index)?.type));
    const isUnbound = (slot: Slot, index: number): boolean =>
      slot === "follows" &&
      !typeAttribute &&
      !handlesContainers(node) &&
      !bound.has(parameterAt(schema.outputs, index)?.type);
    const slots = [...inputs, ...outputs];
    const isClosed = slots.includes("fixed") && (inputs[0] === "fixed" || !slots.includes("follows"));
    if (!isClosed && !outputs.some(isUnbound)) return { inputs, outputs };
    const opset = this.model.opset(node.domain, node.graph) ?? 0;
    return blocked(`ONNX does not define ${name} for ${this.to} at opset ${opset}`);
  }

  /** The attribute that a converted node needs, if one gives the type of its result. */
  typeAttributeOf(node: Node): Attribute | undefined {
    const name = TYPE_ATTRIBUTES.get(operatorName(node));
    if (name === undefined || !this.concerns(node.outputs[0])) return undefined;
    const given = node.attribute(name);
    if (name === "value")
      return attribute.tensor(
        name,
        inOtherPrecision(node.tensor(name) ?? Tensor.of("float", [1], new Float32Array(1))),
      );
    if (given?.kind === "type_proto") return { ...given, value: withElementType(given.value, this.to) };
    const isImplied = !given && (name === "type" || name === "output_dtype");
    return isImplied ? undefined : attribute.int(name, elementInfo(this.to).code);
  }
}
