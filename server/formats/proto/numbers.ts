// The numbers of JSON and textproto, exact in all 64 bits.
import type { BinaryWriter } from "@bufbuild/protobuf/wire";
import { listed } from "../../ir/wording";
import { isFloatWord, parseFloat32, parseFloat64 } from "../text/floats";
import type { Field } from "./schema";

const DECIMAL = /^-?((0|[1-9]\d*)(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;
const INTEGER = /^-?(0|[1-9]\d{0,19})$/;

const ranges = {
  int32: [-(2n ** 31n), 2n ** 31n - 1n],
  int64: [-(2n ** 63n), 2n ** 63n - 1n],
  uint64: [0n, 2n ** 64n - 1n],
} as const;

/** What the field takes, for an error message. */
export function describeValues(field: Field): string {
  switch (field.kind) {
    case "message":
      return "fields in braces";
    case "string":
    case "bytes":
      return "a string in quotes";
    case "enum":
      return `one of ${listed(
        field.choices.map(([name]) => name),
        16,
      )}`;
    case "float":
    case "double":
      return `a number that fits a ${field.kind}`;
    default:
      return `a whole number that fits ${field.kind === "uint64" ? "a" : "an"} ${field.kind}`;
  }
}

/** How to write the value that `text` spells in decimal or by name, if the field can hold it. */
export function encodedNumber(field: Field, text: string): ((writer: BinaryWriter) => void) | undefined {
  switch (field.kind) {
    case "enum": {
      const number = field.choices.find(([name, number]) => text === name || text === String(number))?.[1];
      return number === undefined ? undefined : (writer) => writer.uint32(number);
    }
    case "float": {
      if (isFloatWord(text)) return (writer) => writer.fixed32(parseFloat32(text));
      // Protobuf's writers choose digits that come out right when they are rounded to a double first.
      const value = Math.fround(Number(text));
      return DECIMAL.test(text) && Number.isFinite(value) ? (writer) => writer.float(value) : undefined;
    }
    case "double": {
      const fits = isFloatWord(text) || (DECIMAL.test(text) && Number.isFinite(Number(text)));
      return fits ? (writer) => writer.fixed64(parseFloat64(text)) : undefined;
    }
    case "int32":
    case "int64":
    case "uint64": {
      const value = wholeNumber(text);
      const [least, most] = ranges[field.kind];
      if (value === undefined || value < least || value > most) return undefined;
      return (writer) => (value < 0n ? writer.int64(value) : writer.uint64(value));
    }
    default:
      return undefined;
  }
}

/** Tools that know only doubles write `3.0` and `1e3`. */
function wholeNumber(text: string): bigint | undefined {
  if (INTEGER.test(text)) return BigInt(text);
  return DECIMAL.test(text) && Number.isSafeInteger(Number(text)) ? BigInt(Number(text)) : undefined;
}
