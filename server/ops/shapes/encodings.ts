import { elementInfo } from "../../ir/element-type";
import { multiply } from "../symbolic/arithmetic";
import { FROM_DATA } from "../symbolic/dim";
import { ceilDivide } from "../symbolic/division";
import { at, type Call, cannotTell, known, type ShapeRules } from "./call";

/** How many codes `Pack` takes at a time, and the bits that they need. */
function packedGroup(call: Call): [codes: number, bits: number] {
  if (call.hasAttribute("bits")) return [1, call.int("bits")];
  const [radix, codes] = [call.int("radix"), call.int("group_size")];
  if (radix < 2 || codes < 1 || codes > 63) cannotTell();
  return [codes, (BigInt(radix) ** BigInt(codes) - 1n).toString(2).length];
}

function pack(call: Call): void {
  const word = (call.elementTypes[0] = call.typeAttribute("output_type") ?? "uint8");
  const shape = call.shape(0);
  const axis = call.axisAttribute(shape.length, -1);
  const [codes, bits] = packedGroup(call);
  call.setShapes(
    shape.with(axis, ceilDivide(multiply(ceilDivide(at(shape, axis), codes), bits), elementInfo(word).bits)),
  );
}

/** Operators on packed bits and on text. */
export const encodingRules: ShapeRules = {
  Pack: pack,
  Unpack: (call) => call.setShapes(call.shape(0).with(call.axisAttribute(call.shape(0).length, -1), call.scalar(1))),
  DequantizePacked(call) {
    call.elementTypes[0] = call.typeAttribute("output_dtype");
    call.setShapes(call.ints("shape"));
  },
  StringSplit: (call) => call.setShapes([...call.shape(0), FROM_DATA], call.shape(0)),
  StringNormalizer(call) {
    const shape = call.rankedAtLeast(0, 1);
    const dropsWords = (call.attribute("stopwords", "strings")?.length ?? 0) > 0;
    call.setShapes(dropsWords ? shape.with(-1, FROM_DATA) : shape);
  },
  TfIdfVectorizer(call) {
    const width = known(call.ints("ngram_indexes")).reduce((most, index) => Math.max(most, index + 1), 0);
    call.setShapes([...call.shape(0).slice(0, -1), width]);
  },
};
