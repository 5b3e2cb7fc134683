import { CHUNK_BYTES } from "../../ir/tensor";
import type { ProtoForm } from "../format";
import { float32FromBits, printFloat32, printFloat64 } from "../text/floats";
import { escaped } from "./escapes";
import type { Field } from "./schema";

/** The punctuation and the literals of one form. */
export interface Style {
  readonly name: string;
  /** Around the model's fields. */
  readonly start: string;
  readonly end: string;
  /** How much further in than their field the items of a list stand. */
  readonly listIndent: string;
  /** Around a message's fields. */
  readonly open: string;
  close(indent: string, hasFields: boolean): string;
  /** What goes before, between and after the values of a field. */
  firstValue(field: Field, indent: string, isFirstField: boolean): string;
  nextValue(field: Field, indent: string): string;
  afterValues(field: Field, indent: string): string;
  /** An int64, or a name from an enum. */
  word(text: string): string;
  string(text: string): string;
  bytes(bytes: Buffer): Iterable<string>;
  /** From the bits of a float or of a double. It is not exact if it loses the sign of a NaN. */
  float(bits: number | bigint): { text: string; isExact: boolean };
}

function printFloat(bits: number | bigint): string {
  return typeof bits === "number" ? printFloat32(bits) : printFloat64(bits);
}

/** A chunk is a multiple of 3 bytes, so base64 pads only the last. */
function* inQuotes(bytes: Buffer, spell: (chunk: Buffer) => string): Iterable<string> {
  yield '"';
  for (let start = 0; start < bytes.length; start += CHUNK_BYTES)
    yield spell(bytes.subarray(start, start + CHUNK_BYTES));
  yield '"';
}

const LARGEST_FLOAT_BITS = 0x7f7fffff;
const jsonWords = new Map(Object.entries({ nan: '"NaN"', "-nan": '"NaN"', inf: '"Infinity"', "-inf": '"-Infinity"' }));

const json: Style = {
  name: "JSON",
  start: "{",
  end: "\n}\n",
  listIndent: "  ",
  open: "{",
  close: (indent, hasFields) => (hasFields ? `\n${indent}}` : "}"),
  firstValue: ({ name, isList }, indent, isFirstField) =>
    `${isFirstField ? "" : ","}\n${indent}"${name}": ${isList ? `[\n${indent}  ` : ""}`,
  nextValue: (_, indent) => `,\n${indent}  `,
  afterValues: ({ isList }, indent) => (isList ? `\n${indent}]` : ""),
  word: (text) => `"${text}"`,
  string: (text) => JSON.stringify(text),
  bytes: (bytes) => inQuotes(bytes, (chunk) => chunk.toString("base64")),
  float(bits) {
    // The shortest digits of the largest float lie just above it, and Python's protobuf refuses those.
    const isLargest = typeof bits === "number" && bits % 2 ** 31 === LARGEST_FLOAT_BITS;
    const text = isLargest ? String(float32FromBits(bits)) : printFloat(bits);
    return { text: jsonWords.get(text) ?? text, isExact: text !== "-nan" };
  },
};

const key = ({ name, kind }: Field, indent: string): string => `${indent}${name}${kind === "message" ? " " : ": "}`;

const textproto: Style = {
  name: "Textproto",
  start: "",
  end: "",
  listIndent: "",
  open: "{\n",
  close: (indent) => `${indent}}`,
  firstValue: key,
  nextValue: (field, indent) => `\n${key(field, indent)}`,
  afterValues: () => "\n",
  word: (text) => text,
  string: (text) => `"${escaped(Buffer.from(text), true)}"`,
  bytes: (bytes) => inQuotes(bytes, (chunk) => escaped(chunk, false)),
  float: (bits) => ({ text: printFloat(bits), isExact: true }),
};

export const styles: Record<ProtoForm, Style> = { json, textproto };
