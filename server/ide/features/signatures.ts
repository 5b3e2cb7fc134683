import { printName, quoteForView } from "../../formats/text/print-names";
import { type Attribute, type AttributeKind, textOf } from "../../ir/attribute";
import type { LocalFunction, Model } from "../../ir/model";
import { type Node, type Operator, operatorName } from "../../ir/node";
import type { Declaration } from "../../ir/value";
import { type OperatorSchema, type ParameterSchema, schemaAt } from "../../ops/schemas";

export type Port = Pick<ParameterSchema, "name" | "option"> & Partial<Pick<ParameterSchema, "allowedTypes">>;

export interface FormalAttribute {
  readonly name: string;
  readonly kind: AttributeKind | undefined;
  readonly required: boolean;
  readonly default: Attribute | undefined;
}

/** What a call is checked against, be it ONNX's operator or the model's own function. */
export interface Signature {
  readonly operator: Operator;
  readonly schema: OperatorSchema | undefined;
  readonly inputs: readonly Port[];
  readonly outputs: readonly Port[];
  readonly attributes: readonly FormalAttribute[];
}

export function signatureOfSchema(schema: OperatorSchema): Signature {
  const { opType, domain, inputs, outputs, attributes } = schema;
  return { operator: { opType, domain, overload: "" }, schema, inputs, outputs, attributes: [...attributes.values()] };
}

export function signatureOfFunction(fn: LocalFunction): Signature {
  const port = ({ value }: Declaration): Port => ({ name: printName(value.name), option: "single" });
  return {
    operator: fn,
    schema: undefined,
    inputs: fn.body.inputs.map(port),
    outputs: fn.body.outputs.map(port),
    attributes: [
      ...fn.attributeNames.map((name) => ({ name, kind: undefined, required: false, default: undefined })),
      ...fn.attributeDefaults.map((each) => ({
        name: each.name,
        kind: each.kind === "reference" || each.kind === "opaque" ? undefined : each.kind,
        required: false,
        default: each,
      })),
    ],
  };
}

/** At the opset that is in force where the node stands. */
export function signatureOf(model: Model, node: Node): Signature | undefined {
  const fn = model.functionCalledBy(node);
  if (fn) return signatureOfFunction(fn);
  const opset = model.opset(node.domain, node.graph);
  const schema = opset === undefined ? undefined : schemaAt(node.opType, node.domain, opset);
  return schema && signatureOfSchema(schema);
}

export function repeats({ option }: Port): boolean {
  return option === "variadic" || option === "heterogeneous";
}

export function portLabel(port: Port): string {
  return port.name + (repeats(port) ? "…" : port.option === "optional" ? "?" : "");
}

/** `Y = Conv (X, W, B?)` */
export function signatureLine({ operator, inputs, outputs }: Signature): string {
  return `${outputs.map(portLabel).join(", ")} = ${operatorName(operator)} (${inputs.map(portLabel).join(", ")})`;
}

/** `group = 1` for an attribute with a default, and `pads: ints` for one without. */
export function attributeLabel({ name, kind, default: fallback }: FormalAttribute): string {
  if (fallback) return `${printName(name)} = ${defaultText(fallback)}`;
  return kind ? `${printName(name)}: ${kind}` : printName(name);
}

/** A function's default may be a tensor on disk or a whole graph, which only its kind stands for. */
function defaultText(attribute: Attribute): string {
  const float = (number: number): string => String(Number(number.toPrecision(7))).replace(/^-?\d+$/, "$&.0");
  const text = (bytes: Uint8Array): string => quoteForView(textOf(bytes));
  switch (attribute.kind) {
    case "int":
      return String(attribute.value);
    case "float":
      return float(attribute.value);
    case "string":
      return text(attribute.value);
    case "ints":
      return `[${attribute.value.join(", ")}]`;
    case "floats":
      return `[${Array.from(attribute.value, float).join(", ")}]`;
    case "strings":
      return `[${attribute.value.map(text).join(", ")}]`;
    default:
      return `${attribute.kind} …`;
  }
}

/** Whether the attribute's integer is the code of an element type, as `Cast`'s `to` is. */
export function takesElementType({ schema }: Signature, attribute: string): boolean {
  return schema !== undefined && /^(to|dtype|output_dtype|output_datatype|stash_type)$/.test(attribute);
}
