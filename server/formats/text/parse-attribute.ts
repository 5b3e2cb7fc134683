import {
  type Attribute,
  type AttributeKind,
  attributeKinds,
  type AttributeValue,
  type AttributeValues,
} from "../../ir/attribute";
import type { Graph } from "../../ir/graph";
import { float32FromBits, parseFloat32 } from "./floats";
import type { ParseContext } from "./parse-context";
import { atInteger, atNumber, parseInteger, takeNumber } from "./parse-literals";
import { atSparseTensor, atTensorRest, parseSparseTensor, parseTensorRest } from "./parse-tensor";
import { atType, parseType } from "./parse-type";
import type { Scanner } from "./scanner";

type SingleKind = Exclude<AttributeKind, `${string}s`>;

/** One value, or one element of a list. A number keeps its text until the whole list shows whether it is a float. */
type Single =
  | { [Kind in SingleKind]: { kind: Kind; value: AttributeValues[Kind] } }[Exclude<SingleKind, "float">]
  | { kind: "float"; value: string };

/** Everything after an attribute's name: `: kind = value`, where the kind is optional. */
export function parseAttribute(context: ParseContext, name: string, parseSubgraph: () => Graph): Attribute {
  const { scanner } = context;
  const declared = scanner.accept(":") ? parseKind(scanner) : undefined;
  scanner.expect("=", "and the attribute's value");
  const { start } = scanner;
  if (scanner.is("id")) {
    const stored = context.resolve((ids, id) => ids.attribute(id));
    return stored ? { ...stored, name } : { name, kind: "opaque", value: new Uint8Array() };
  }
  if (scanner.accept("@")) {
    const value = scanner.name("the name of one of the function's attributes");
    return { name, kind: "reference", value, expected: declared, extras: context.extras("attribute") };
  }

  const wantsFloat = declared === "float" || declared === "floats";
  const parseOne = (): Single => parseSingle(context, wantsFloat, parseSubgraph);
  const value = scanner.accept("[") ? listOf(context.separated("]", parseOne), declared) : singleOf(parseOne());
  if (typeof value === "string") return scanner.fail(value, scanner.spanFrom(start));
  if (declared && declared !== value.kind) {
    scanner.fail(`The attribute is declared as ${declared}, but this value is ${value.kind}.`, scanner.spanFrom(start));
  }
  scanner.accept(";");
  return { name, ...value, extras: context.extras("attribute") };
}

function parseKind(scanner: Scanner): AttributeKind {
  const kind = attributeKinds.find((candidate) => scanner.atWord(candidate));
  if (!kind) return scanner.expected("a kind of attribute, such as `int` or `floats`");
  scanner.advance();
  return kind;
}

function parseSingle(context: ParseContext, wantsFloat: boolean, parseSubgraph: () => Graph): Single {
  const { scanner } = context;
  if (!wantsFloat && atInteger(scanner)) return { kind: "int", value: parseInteger(scanner, "an integer") };
  if (atSparseTensor(context)) return { kind: "sparse_tensor", value: parseSparseTensor(context) };
  if (atType(scanner)) {
    const { start } = scanner;
    const type = parseType(context);
    if (!atTensorRest(context)) return { kind: "type_proto", value: type };
    return { kind: "tensor", value: parseTensorRest(context, type, scanner.spanFrom(start)) };
  }
  if (scanner.atName && startsGraph(scanner)) return { kind: "graph", value: parseSubgraph() };
  if (atNumber(scanner)) return { kind: "float", value: takeNumber(scanner) };
  return { kind: "string", value: Buffer.from(scanner.string("a number, a string, a list, a tensor or a graph")) };
}

function startsGraph(scanner: Scanner): boolean {
  return scanner.lookAhead(() => {
    scanner.advance();
    if (scanner.is("id")) scanner.advance();
    return scanner.at("(") || scanner.at("=");
  });
}

function singleOf(single: Single): AttributeValue & Pick<Attribute, "nanBits"> {
  if (single.kind !== "float") return single;
  const bits = parseFloat32(single.value);
  const value = float32FromBits(bits);
  return { kind: "float", value, nanBits: Number.isNaN(value) ? bits : undefined };
}

/** The list, or why these elements do not make one. */
function listOf(elements: Single[], declared: AttributeKind | undefined): AttributeValue | string {
  const kinds = new Set(elements.map(({ kind }) => kind));
  if (kinds.has("float")) kinds.delete("int");
  if (kinds.size > 1) return `A list holds one kind of value, but this one mixes ${[...kinds].join(" and ")}.`;
  const [first] = kinds;
  const kind = first ? (`${first}s` as const) : declared;
  switch (kind) {
    case "floats": {
      const numbers = elements.flatMap((one) => (one.kind === "float" || one.kind === "int" ? String(one.value) : []));
      return { kind, value: new Float32Array(Uint32Array.from(numbers, parseFloat32).buffer) };
    }
    case "ints":
      return { kind, value: elements.filter((one) => one.kind === "int").map(({ value }) => value) };
    case "strings":
      return { kind, value: elements.filter((one) => one.kind === "string").map(({ value }) => value) };
    case "tensors":
      return { kind, value: elements.filter((one) => one.kind === "tensor").map(({ value }) => value) };
    case "graphs":
      return { kind, value: elements.filter((one) => one.kind === "graph").map(({ value }) => value) };
    case "sparse_tensors":
      return { kind, value: elements.filter((one) => one.kind === "sparse_tensor").map(({ value }) => value) };
    case "type_protos":
      return { kind, value: elements.filter((one) => one.kind === "type_proto").map(({ value }) => value) };
    default:
      return "An empty list needs its kind, as in `axes: ints = []`.";
  }
}
