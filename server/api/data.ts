// Tensors and attributes, between the IR's form and the plain one that scripts see.
import { attribute, type Attribute, type AttributeKind, textOf } from "../ir/attribute";
import { elementCountOf, elementInfo } from "../ir/element-type";
import { UserError } from "../ir/errors";
import { Tensor } from "../ir/tensor";
import { counted, quoted } from "../ir/wording";
import { numbersOf } from "../ops/evaluate";
import { makeData, tensorOf } from "../runtime/data";
import { isPortable } from "../runtime/messages";
import type * as Api from "./graphwright";

export function toPlainTensor(tensor: Tensor): Api.Tensor {
  const { elementType: type, dims, strings, problem } = tensor;
  if (problem !== undefined) throw new UserError(`The tensor cannot be read. ${problem}`);
  const isLong = type === "int64" || type === "uint64";
  const data = strings?.map(textOf) ?? (isLong ? tensor.integers() : numbersOf(tensor)?.slice());
  if (!data) throw new UserError(`A script cannot read a tensor of ${type}.`);
  return { type, shape: [...dims], data };
}

export function fromPlainTensor({ type, shape, data }: Api.Tensor): Tensor {
  if (!isPortable(type)) throw new UserError(`A script cannot make a tensor of ${quoted(type)}.`);
  const [dims, name] = [[...shape], `${type}[${shape.join(",")}]`];
  if (!dims.every((dim) => Number.isSafeInteger(dim) && dim >= 0)) throw new UserError(`${name} is no tensor's shape.`);
  const count = elementCountOf(dims);
  if (data.length !== count)
    throw new UserError(`${name} needs ${counted(count, "element")}, and the data has ${data.length}.`);
  const { kind, bits } = elementInfo(type);
  const limit = kind === "bool" ? 2n : 1n << BigInt(kind === "signed" ? bits - 1 : bits);
  const fits = (element: unknown): boolean => {
    if (kind === "string" || kind === "float") return typeof element === (kind === "string" ? "string" : "number");
    const isWhole = typeof element === "bigint" || (typeof element === "number" && Number.isInteger(element));
    return isWhole && element < limit && element >= (kind === "signed" ? -limit : 0);
  };
  for (const element of data)
    if (!fits(element)) throw new UserError(`${name} cannot hold ${quoted(String(element))}.`);
  if (type === "string") return tensorOf({ type, dims, strings: Array.from<unknown, string>(data, String) });
  if (bits < 64 || kind === "float") return tensorOf(makeData(type, dims, (index) => Number(data[index])));
  return Tensor.of(type, dims, BigInt64Array.from(Array.from<number | bigint | string, bigint>(data, BigInt)));
}

/** Nothing for the kinds that scripts do not see. */
export function toPlainAttribute(source: Attribute): Api.Attribute | undefined {
  switch (source.kind) {
    case "int":
    case "float":
      return Number(source.value);
    case "ints":
    case "floats":
      return Array.from<number | bigint, number>(source.value, Number);
    case "string":
      return textOf(source.value);
    case "strings":
      return source.value.map(textOf);
    case "tensor":
      return toPlainTensor(source.value);
    default:
      return undefined;
  }
}

const isListOf = <Item>(value: unknown, test: (item: unknown) => item is Item): value is readonly Item[] =>
  Array.isArray(value) && value.every(test);
const isNumber = (item: unknown): item is number => typeof item === "number";
const isString = (item: unknown): item is string => typeof item === "string";

/** `expected` is the kind that the operator takes, if that is known. */
export function fromPlainAttribute(
  name: string,
  value: Api.NewAttribute,
  expected: AttributeKind | undefined,
): Attribute {
  if (isString(value)) return attribute.string(name, value);
  if (isNumber(value)) {
    return expected !== "float" && Number.isInteger(value) ? attribute.int(name, value) : attribute.float(name, value);
  }
  if (isListOf(value, isNumber) && expected !== "strings") {
    const areInts = expected !== "floats" && value.every(Number.isInteger);
    return areInts ? attribute.ints(name, value) : attribute.floats(name, value);
  }
  if (isListOf(value, isString)) return { name, kind: "strings", value: value.map((text) => Buffer.from(text)) };
  const given: unknown = value;
  const fields = typeof given === "object" && given !== null ? given : {};
  if ("float" in fields && isNumber(fields.float)) return attribute.float(name, fields.float);
  if ("floats" in fields && isListOf(fields.floats, isNumber)) return attribute.floats(name, fields.floats);
  if (isPlainTensor(value)) return attribute.tensor(name, fromPlainTensor(value));
  throw new UserError(`Give the attribute ${quoted(name)} a number, a string, a list of either, or a tensor.`);
}

export function isPlainTensor(value: unknown): value is Api.Tensor {
  if (typeof value !== "object" || value === null || !("data" in value && "shape" in value && "type" in value))
    return false;
  return (
    typeof value.type === "string" &&
    Array.isArray(value.shape) &&
    (Array.isArray(value.data) || ArrayBuffer.isView(value.data))
  );
}
