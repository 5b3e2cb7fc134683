import { elementCountOf, elementInfo, type ElementType, rawByteLength } from "../../ir/element-type";
import { bytesOf, packPatterns } from "../../ir/elements";
import {
  MemoryContent,
  type SparseTensor,
  StringContent,
  Tensor,
  type TensorContent,
  UnavailableContent,
} from "../../ir/tensor";
import type { ValueType } from "../../ir/type";
import { locationProblem } from "../files/data-folder";
import { parseFloat32, parseFloat64 } from "./floats";
import type { ParseContext } from "./parse-context";
import { atInteger, parseEntries, parseInteger, parseSafeInteger, takeNumber } from "./parse-literals";
import { parseType } from "./parse-type";
import type { Span } from "./source-map";

interface TensorHead {
  readonly elementType: ElementType;
  readonly dims: readonly number[];
  readonly name: string;
}

/** After a type in an attribute: whether a tensor's name or data follows. */
export function atTensorRest({ scanner }: ParseContext): boolean {
  return scanner.atName || scanner.at("{") || scanner.at("=") || scanner.at(".");
}

/** The optional name, the optional `=` and the data of a tensor in an attribute. */
export function parseTensorRest(context: ParseContext, type: ValueType, typeSpan: Span): Tensor {
  const { scanner } = context;
  const name = scanner.atName ? scanner.name("a name") : "";
  scanner.accept("=");
  return parseTensorData(context, type, typeSpan, name);
}

export function parseTensorData(context: ParseContext, type: ValueType, typeSpan: Span, name = ""): Tensor {
  const { scanner } = context;
  if (type.kind !== "tensor" || !type.shape?.every((dim) => typeof dim === "number")) {
    return scanner.fail("A tensor with data needs an element type and a number for each dimension.", typeSpan);
  }
  const head = { elementType: type.elementType, dims: type.shape, name };
  if (scanner.is("id")) return parseReference(context, head);
  if (scanner.at("[")) return parseExternal(context, head);
  if (scanner.at(".") || atNothingPrinted(context, head)) return parseElided(context, head);
  scanner.expect("{", "and the tensor's elements");
  const content = parseElements(context, head.elementType);
  const extras = context.extras("tensor");
  const location = context.options.ids && parseLocation(context, head);
  const external = location === undefined ? undefined : { location };
  // Spreading `head` here would cost a tenth of the whole parse.
  return new Tensor({ elementType: head.elementType, dims: head.dims, name, content, extras, external });
}

function unavailable(head: TensorHead, problem: string): Tensor {
  const content = new UnavailableContent(rawByteLength(head.elementType, elementCountOf(head.dims)), problem);
  return new Tensor({ ...head, content });
}

function parseReference(context: ParseContext, head: TensorHead): Tensor {
  const { scanner } = context;
  const { start } = scanner;
  const stored = context.resolve((ids, id) => ids.tensor(id, locationAhead(context)));
  const location = parseLocation(context, head);
  if (!stored) return unavailable(head, "Its id does not resolve.");

  const describe = ({ elementType, dims }: TensorHead): string => `${elementType}[${dims.join(",")}]`;
  const [actual, written] = [describe(stored), describe(head)];
  const mismatch =
    actual === written ? undefined : `This id stands for a ${actual} tensor, and not for a ${written} one.`;
  const problem = mismatch ?? stored.content.problem;
  if (problem !== undefined) {
    const code = problem !== mismatch && stored.external ? "missing-data" : "broken-reference";
    context.report(code, problem, scanner.spanFrom(start));
    return unavailable(head, problem);
  }
  if (location === undefined) return stored.with({ name: head.name, external: undefined });
  return stored.with({ name: head.name, external: { ...stored.external, location } });
}

/** The name after `in`, if one follows and it is allowed. The scanner stays where it is. */
function locationAhead({ scanner }: ParseContext): string | undefined {
  if (!scanner.atWord("in")) return undefined;
  return scanner.lookAhead(() => {
    scanner.advance();
    const location = scanner.is("string") ? scanner.string("a name") : "";
    return locationProblem(location) === undefined ? location : undefined;
  });
}

function parseLocation(context: ParseContext, { elementType }: TensorHead): string | undefined {
  const { scanner } = context;
  if (!scanner.atWord("in")) return undefined;
  scanner.advance();
  const { span } = scanner;
  const location = scanner.string("the name of a data file, in quotes");
  const problem = locationProblem(location);
  if (problem !== undefined) context.report("missing-data", problem, span);
  if (elementType === "string") context.report("syntax-error", "Strings cannot be saved in a data file.", span);
  return location;
}

function parseExternal(context: ParseContext, head: TensorHead): Tensor {
  const { scanner, options } = context;
  const { start } = scanner;
  const entries = parseEntries(context);
  context.lookups++;
  const problem = "The view of a binary model names external data by id, because a save can move the data.";
  const tensor = options.folder
    ? new Tensor({ ...head, ...options.folder.locate(entries, head.elementType, elementCountOf(head.dims)) })
    : unavailable(head, problem);
  if (tensor.content.problem !== undefined) {
    context.report("missing-data", tensor.content.problem, scanner.spanFrom(start));
  }
  return tensor;
}

/** Before 1.23, ONNX's printer wrote nothing at all for the typed data of narrow floats and of packed elements. */
function atNothingPrinted({ scanner }: ParseContext, { elementType }: TensorHead): boolean {
  const { bits, kind } = elementInfo(elementType);
  return (scanner.at(",") || scanner.at(">")) && bits < (kind === "float" ? 32 : 8) && bits > 0;
}

function parseElided(context: ParseContext, head: TensorHead): Tensor {
  const { scanner } = context;
  const { start } = scanner;
  if (scanner.at(".")) for (let dots = 0; dots < 3; dots++) scanner.expect(".");
  const problem =
    "ONNX's printer left out this tensor's data, so the text is not the whole model. " +
    'Make it again from the binary model with "graphwright convert".';
  context.report("elided-data", problem, scanner.spanFrom(start));
  return unavailable(head, problem);
}

function parseElements(context: ParseContext, type: ElementType): TensorContent {
  const { scanner } = context;
  const each = <T>(parseOne: () => T): T[] => context.separated("}", parseOne);
  switch (type) {
    case "string":
      return new StringContent(each(() => Buffer.from(scanner.string("a string in quotes"))));
    case "float":
    case "complex64":
      return new MemoryContent(bytesOf(Uint32Array.from(each(() => parseFloat32(takeNumber(scanner))))));
    case "double":
    case "complex128":
      return new MemoryContent(bytesOf(BigUint64Array.from(each(() => parseFloat64(takeNumber(scanner))))));
    default:
      return new MemoryContent(parseIntegers(context, type));
  }
}

/** Narrow floats are written as bit patterns, and 4-bit and 2-bit elements as the bytes that they are packed in. */
function parseIntegers(context: ParseContext, type: ElementType): Uint8Array {
  const { scanner } = context;
  const { bits, kind } = elementInfo(type);
  const width = BigInt(bits === 6 ? 6 : Math.max(bits, 8));
  const isPattern = kind === "float" || bits < 8;
  const lowest = kind === "signed" || (isPattern && bits !== 6) ? -(1n << (width - 1n)) : 0n;
  const highest = (1n << (kind === "signed" && !isPattern ? width - 1n : width)) - 1n;
  const values = context.separated("}", () => {
    if (kind === "float" && scanner.is("number") && !atInteger(scanner)) {
      scanner.fail(`ONNX writes ${type} elements as their bit patterns, which are integers: 15360 is float16's 1.0.`);
    }
    return parseInteger(scanner, "an integer", lowest, highest);
  });
  if (bits === 64) return bytesOf(BigInt64Array.from(values));
  const numbers = values.map(Number);
  if (bits === 6) return packPatterns(numbers, 6);
  return bytesOf(
    bits === 32 ? Int32Array.from(numbers) : bits === 16 ? Int16Array.from(numbers) : Int8Array.from(numbers),
  );
}

export function atSparseTensor({ scanner }: ParseContext): boolean {
  if (!scanner.atWord("sparse")) return false;
  return scanner.lookAhead(() => {
    scanner.advance();
    return scanner.at("[");
  });
}

/** `sparse [dims] (values, indices)`, which only our parser reads. */
export function parseSparseTensor(context: ParseContext): SparseTensor {
  const { scanner } = context;
  const parsePart = (): Tensor => {
    const { start } = scanner;
    const type = parseType(context);
    return parseTensorRest(context, type, scanner.spanFrom(start));
  };
  scanner.advance();
  scanner.expect("[");
  const dims = context.separated("]", () => parseSafeInteger(scanner, "a size"));
  scanner.expect("(", "and the sparse tensor's values");
  const values = parsePart();
  scanner.expect(",", "and the sparse tensor's indices");
  const indices = parsePart();
  scanner.expect(")");
  return { dims, values, indices, extras: context.extras("sparse tensor") };
}
