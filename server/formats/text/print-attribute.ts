import { type Attribute, textOf } from "../../ir/attribute";
import type { Graph } from "../../ir/graph";
import type { SparseTensor, Tensor } from "../../ir/tensor";
import type { ValueType } from "../../ir/type";
import { quoted } from "../../ir/wording";
import type { Dialect } from "./dialect";
import { printFloat32 } from "./floats";
import { printElements } from "./print-elements";
import { isIdentifier } from "./print-names";
import { isStandardType, printType } from "./print-type";

/** Prints attributes, and the tensors and types that initializers and declarations share with them. */
export class AttributePrinter {
  constructor(private readonly dialect: Dialect) {}

  /** A name that ONNX's parser takes only as an identifier. */
  word(name: string, role: string): string {
    if (isIdentifier(name)) return name;
    this.dialect.noteExtension(`the ${role} ${quoted(name)}`);
    return this.dialect.quote(name);
  }

  type(type: ValueType): string {
    if (!isStandardType(type)) this.dialect.noteExtension(`the type ${quoted(printType(type))}`);
    return printType(type, (text) => this.dialect.quote(text)) + this.dialect.suffix(type.original, "type");
  }

  /** The elements, or what stands for them. */
  tensorData(tensor: Tensor): string {
    const { dialect } = this;
    const reference = dialect.tensorReference(tensor);
    const data = reference ?? printElements(tensor, (text) => dialect.quote(text));
    // In a view, a tensor's id stands for its extras too.
    const suffix = reference !== undefined && dialect.isView ? "" : dialect.suffix(tensor.extras, "tensor");
    return data + suffix + dialect.placement(tensor);
  }

  sparseTensor({ dims, values, indices, extras }: SparseTensor): string {
    this.dialect.noteExtension("sparse tensors");
    const suffix = this.dialect.suffix(extras, "sparse tensor");
    return `sparse [${dims.join(",")}] (${this.tensor(values)}, ${this.tensor(indices)})${suffix}`;
  }

  attribute(attribute: Attribute, printGraph: (graph: Graph) => string): string {
    const name = this.word(attribute.name, "attribute name");
    const reference = this.dialect.attributeReference(attribute);
    if (reference !== undefined) return `${name} = ${reference}`;
    const value = this.value(attribute, printGraph);
    // The value shows its kind, unless it is a reference or an empty list.
    const kind = attribute.kind === "reference" ? attribute.expected : value === "[]" ? attribute.kind : undefined;
    return `${name}${kind ? `: ${kind}` : ""} = ${value}${this.suffix(attribute)}`;
  }

  private suffix(attribute: Attribute): string {
    const endsLikeAnItem =
      attribute.kind === "tensor" || attribute.kind === "type_proto" || attribute.kind === "sparse_tensor";
    const suffix = this.dialect.suffix(attribute.extras, "attribute");
    // Without the semicolon, the id would belong to the tensor or the type.
    return endsLikeAnItem && suffix ? `;${suffix}` : suffix;
  }

  private value(attribute: Attribute, printGraph: (graph: Graph) => string): string {
    const list = <T>(items: Iterable<T>, print: (item: T) => string): string =>
      `[${Array.from(items, print).join(", ")}]`;
    const text = (bytes: Uint8Array): string => this.dialect.quote(textOf(bytes));
    switch (attribute.kind) {
      case "reference":
        return `@${isIdentifier(attribute.value) ? attribute.value : this.dialect.quote(attribute.value)}`;
      case "opaque":
        throw new Error("Internal error: an opaque attribute has no spelling.");
      case "int":
        return String(attribute.value);
      case "ints":
        return list(attribute.value, String);
      case "float":
        return printFloat32(attribute.nanBits ?? new Uint32Array(Float32Array.of(attribute.value).buffer)[0] ?? 0);
      case "floats":
        return list(new Uint32Array(attribute.value.slice().buffer), printFloat32);
      case "string":
        return text(attribute.value);
      case "strings":
        return list(attribute.value, text);
      case "tensor":
        return this.tensor(attribute.value);
      case "graph":
        return printGraph(attribute.value);
      case "sparse_tensor":
        return this.sparseTensor(attribute.value);
      case "type_proto":
        return this.type(attribute.value);
      case "tensors":
        return this.extended(
          attribute.kind,
          list(attribute.value, (tensor) => this.tensor(tensor)),
        );
      case "graphs":
        return this.extended(attribute.kind, list(attribute.value, printGraph));
      case "sparse_tensors":
        return list(attribute.value, (sparse) => this.sparseTensor(sparse));
      case "type_protos":
        return this.extended(
          attribute.kind,
          list(attribute.value, (type) => this.type(type)),
        );
    }
  }

  private extended(kind: string, list: string): string {
    if (list !== "[]") this.dialect.noteExtension(`lists of ${kind}`);
    return list;
  }

  private tensor(tensor: Tensor): string {
    const { dialect } = this;
    let name = "";
    if (isIdentifier(tensor.name)) name = ` ${tensor.name}`;
    else if (tensor.name && dialect.isView) name = ` ${dialect.quote(tensor.name)}`;
    else if (tensor.name) dialect.noteLoss("the name of a tensor in an attribute, unless it is an identifier");
    const data = this.tensorData(tensor);
    return `${this.type(tensor.type)}${name} ${data.startsWith("{") ? "" : "= "}${data}`;
  }
}
