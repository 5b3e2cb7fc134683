import type { Graph } from "./graph";
import type { SparseTensor, Tensor } from "./tensor";
import type { ValueType } from "./type";

/** The value of each kind of attribute, by the kind's name in the text syntax. */
export interface AttributeValues {
  float: number;
  int: bigint;
  /** Bytes, because not every string in a model is UTF-8. */
  string: Uint8Array;
  tensor: Tensor;
  graph: Graph;
  sparse_tensor: SparseTensor;
  type_proto: ValueType;
  floats: Float32Array;
  ints: readonly bigint[];
  strings: readonly Uint8Array[];
  tensors: readonly Tensor[];
  graphs: readonly Graph[];
  sparse_tensors: readonly SparseTensor[];
  type_protos: readonly ValueType[];
}

export type AttributeKind = keyof AttributeValues;

export type AttributeValue =
  | { [Kind in AttributeKind]: { readonly kind: Kind; readonly value: AttributeValues[Kind] } }[AttributeKind]
  /** Inside a function: the value is that of the function's attribute `value`. */
  | { readonly kind: "reference"; readonly value: string; readonly expected: AttributeKind | undefined }
  /** What we cannot model, such as a kind from a newer ONNX: the `AttributeProto` without its name. */
  | { readonly kind: "opaque"; readonly value: Uint8Array };

/** Immutable. */
export type Attribute = AttributeValue & {
  readonly name: string;
  /** Protobuf fields that we do not model. */
  readonly extras?: Uint8Array | undefined;
  /** The exact bits of a `float` that is NaN, since a number keeps neither its sign nor its payload. */
  readonly nanBits?: number | undefined;
};

/** Each kind's number in `AttributeProto.AttributeType` is its index here plus one. */
export const attributeKinds: readonly AttributeKind[] = [
  "float",
  "int",
  "string",
  "tensor",
  "graph",
  "floats",
  "ints",
  "strings",
  "tensors",
  "graphs",
  "sparse_tensor",
  "sparse_tensors",
  "type_proto",
  "type_protos",
];

/** Shorthands for the attributes that passes make. */
export const attribute = {
  int: (name: string, value: number | bigint): Attribute => ({ name, kind: "int", value: BigInt(value) }),
  ints: (name: string, values: readonly (number | bigint)[]): Attribute => ({
    name,
    kind: "ints",
    value: values.map(BigInt),
  }),
  float: (name: string, value: number): Attribute => ({ name, kind: "float", value: Math.fround(value) }),
  floats: (name: string, values: readonly number[]): Attribute => ({
    name,
    kind: "floats",
    value: Float32Array.from(values),
  }),
  string: (name: string, value: string): Attribute => ({ name, kind: "string", value: Buffer.from(value) }),
  tensor: (name: string, value: Tensor): Attribute => ({ name, kind: "tensor", value }),
  graph: (name: string, value: Graph): Attribute => ({ name, kind: "graph", value }),
};

export function hasKind<Kind extends AttributeKind>(
  source: Attribute,
  kind: Kind,
): source is Attribute & { readonly value: AttributeValues[Kind] } {
  return source.kind === kind;
}

const none: readonly never[] = [];

export function graphsIn(source: AttributeValue): readonly Graph[] {
  if (source.kind === "graph") return [source.value];
  return source.kind === "graphs" ? source.value : none;
}

export function tensorsIn(source: AttributeValue): readonly Tensor[] {
  switch (source.kind) {
    case "tensor":
      return [source.value];
    case "tensors":
      return source.value;
    case "sparse_tensor":
      return [source.value.values, source.value.indices];
    case "sparse_tensors":
      return source.value.flatMap(({ values, indices }) => [values, indices]);
    default:
      return none;
  }
}

export function textOf(bytes: Uint8Array): string {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString();
}

/** Whether several nodes may have this one object. A graph can be edited, and a data file has a range for each tensor. */
export const canBeShared = (source: Attribute): boolean =>
  graphsIn(source).length === 0 && tensorsIn(source).every(({ external }) => !external);
