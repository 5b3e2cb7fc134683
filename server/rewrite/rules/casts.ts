import { attribute } from "../../ir/attribute";
import { elementInfo, type ElementType } from "../../ir/element-type";
import { quoted } from "../../ir/wording";
import { defineRule, inputOf, offer, outputOf, refuse } from "../rule";
import { op } from "../term";

/** The bits of the significand, and of the exponent. */
const floatFormats: Partial<Record<ElementType, readonly [precision: number, exponent: number]>> = {
  float16: [11, 5],
  bfloat16: [8, 8],
  float: [24, 8],
  double: [53, 11],
};

/** Whether every value of `narrow` is a value of `wide`. */
export function holdsEveryValue(wide: ElementType, narrow: ElementType): boolean {
  const [outer, inner] = [elementInfo(wide), elementInfo(narrow)];
  const [precision = 0, exponent = 0] = floatFormats[wide] ?? [];
  const isInteger = outer.kind === "signed" || outer.kind === "unsigned";
  switch (inner.kind) {
    case "bool":
      return isInteger || precision > 0;
    case "unsigned":
      return isInteger ? outer.bits > inner.bits : precision >= inner.bits;
    case "signed":
      return isInteger ? outer.kind === "signed" && outer.bits > inner.bits : precision >= inner.bits;
    default: {
      const [needed = Infinity, range = Infinity] = floatFormats[narrow] ?? [];
      return precision >= needed && exponent >= range;
    }
  }
}

const isOrdinary = (type: ElementType): boolean => {
  const { kind, bits } = elementInfo(type);
  return type in floatFormats || (bits >= 8 && (kind === "signed" || kind === "unsigned" || kind === "bool"));
};

export const dropNoOpCast = defineRule({
  id: "drop-no-op-cast",
  title: "Remove the casts that change nothing",
  summary: "A value is cast to the type that it has.",
  changes: "nothing",
  roots: ["Cast", "CastLike"],
  match(node, context) {
    const type = context.elementType(inputOf(node));
    if (!type || type !== context.elementType(outputOf(node))) return undefined;
    return offer(`Remove the cast from ${type} to ${type}`, inputOf(node));
  },
});

export const resolveCastLike = defineRule({
  id: "resolve-cast-like",
  title: "Turn CastLike into Cast",
  summary: "The type that a CastLike takes from its second input is known.",
  changes: "nothing",
  roots: ["CastLike"],
  match(node, context) {
    const type = context.elementType(inputOf(node, 1));
    if (!type) return undefined;
    const to = attribute.int("to", elementInfo(type).code);
    return offer(`Cast to ${type} directly`, op("Cast", [inputOf(node)], to, ...node.attributes));
  },
});

/** Cast(Cast(x, via), to) = Cast(x, to), when `via` loses nothing. */
const mergeCasts = defineRule({
  id: "merge-casts",
  title: "Merge the chains of casts",
  summary: "A value is cast twice, and the type in between loses nothing.",
  changes: "nothing",
  roots: ["Cast"],
  refusals: { "lossy-cast": "A cast to another type and back may change values." },
  match(node, context) {
    const first = context.producer(inputOf(node), "Cast");
    if (!first) return undefined;
    const source = inputOf(first);
    const [from, via, to] = [source, inputOf(node), outputOf(node)].map((value) => context.elementType(value));
    if (!from || !via || !to || from === via || via === to) return undefined;
    if (!holdsEveryValue(via, from)) {
      const message = `${via} cannot hold every ${from} value, so the casts there and back may change ${quoted(source.name)}.`;
      return from === to ? refuse("lossy-cast", first, message) : undefined;
    }
    if (from === to) return offer(`Remove the round trip through ${via}`, source);
    // What does not fit an integer type wraps when it comes from an integer, and is undefined from a float.
    const changesOverflow = from !== "bool" && !(from in floatFormats) && via in floatFormats && !(to in floatFormats);
    if (!isOrdinary(to) || changesOverflow) return undefined;
    return offer(`Cast from ${from} to ${to} directly`, op("Cast", [source], ...node.attributes));
  },
});

export const castRules = [dropNoOpCast, resolveCastLike, mergeCasts];
