import { type ElementType, isElementType } from "../../ir/element-type";
import { MAX_NESTING } from "../../ir/graph-builder";
import type { DeclaredDim, TensorType, ValueType } from "../../ir/type";
import type { ParseContext } from "./parse-context";
import { parseSafeInteger } from "./parse-literals";
import type { Scanner } from "./scanner";
import { isTypeWord, typeConstructors } from "./type-words";

const NOT_IN_UNQUOTED_SYMBOL = '\n"#[]{}=?';

export function atType(scanner: Scanner): boolean {
  return scanner.is("identifier") ? isTypeWord(scanner.source) : scanner.at("?");
}

export function parseType(context: ParseContext): ValueType {
  const type = parseNested(context, 0);
  const original = context.extras("type");
  return original ? { ...type, original } : type;
}

function parseNested(context: ParseContext, depth: number): ValueType {
  const { scanner } = context;
  if (depth > MAX_NESTING) scanner.fail(`Types nest more than ${MAX_NESTING} deep here.`);
  if (scanner.accept("?")) return { kind: "unspecified" };
  if (!scanner.is("identifier") || !typeConstructors.has(scanner.source)) return parseTensorType(context, "tensor");
  const kind = scanner.take();
  scanner.expect("(");
  let type: ValueType;
  if (kind === "seq" || kind === "optional") type = { kind, element: parseNested(context, depth + 1) };
  else if (kind === "sparse_tensor") type = parseTensorType(context, kind);
  else if (kind === "opaque") type = parseOpaque(scanner);
  else {
    const key = parseElementType(scanner);
    scanner.expect(",", "after the map's key type");
    type = { kind: "map", key, element: parseNested(context, depth + 1) };
  }
  scanner.expect(")");
  return type;
}

function parseElementType(scanner: Scanner): ElementType {
  const word = scanner.shared(scanner.source);
  if (!scanner.is("identifier") || !isElementType(word)) return scanner.expected("a type such as `float`");
  scanner.advance();
  return word;
}

function parseTensorType(context: ParseContext, kind: TensorType["kind"]): TensorType {
  const { scanner } = context;
  const elementType = parseElementType(scanner);
  if (!scanner.accept("[")) return { kind, elementType, shape: [] };
  const dims = context.separated("]", () => parseDim(scanner));
  return { kind, elementType, shape: dims.length === 0 ? undefined : dims };
}

function parseDim(scanner: Scanner): DeclaredDim {
  // ONNX's printer writes an empty symbol as nothing.
  if (scanner.accept("?") || scanner.at(",")) return undefined;
  const symbol = takeUnquotedSymbol(scanner);
  if (symbol !== undefined) return symbol;
  return scanner.atName ? scanner.name("a symbol") : parseSafeInteger(scanner, "a size, a symbol or `?`");
}

/** Before 1.23, ONNX's printer put no quotes around a symbol such as `past + 1`, `floor(h/2)` or `input:0`. */
function takeUnquotedSymbol(scanner: Scanner): string | undefined {
  const { text, start } = scanner;
  const isOneToken = text[scanner.end] === "," || text[scanner.end] === "]";
  if (isOneToken && !scanner.is("symbol") && !scanner.is("path")) return undefined;
  let [end, depth] = [start, 0];
  for (; depth > 0 || (text[end] !== "," && text[end] !== "]"); end++) {
    const character = text[end];
    if (character === "(") depth++;
    else if (character === ")") depth--;
    if (character === undefined || depth < 0 || NOT_IN_UNQUOTED_SYMBOL.includes(character)) return undefined;
  }
  const symbol = scanner.slice(start, end).trimEnd();
  // Plain words or numbers in a row are a slip, such as a forgotten comma.
  if (!/\p{L}/u.test(symbol) || !/[^\w\s]/.test(symbol)) return undefined;
  scanner.seek(start + symbol.length);
  return symbol;
}

function parseOpaque(scanner: Scanner): ValueType {
  const first = scanner.at(")") ? "" : parseDottedName(scanner, "a name").join(".");
  if (!scanner.accept(",")) return { kind: "opaque", domain: "", name: first };
  return { kind: "opaque", domain: first, name: scanner.name("a name") };
}

export function parseDottedName(scanner: Scanner, what: string): string[] {
  const parts = [scanner.name(what)];
  while (scanner.accept(".")) parts.push(scanner.name(what));
  return parts;
}
