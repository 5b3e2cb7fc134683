// A target that lacks a type refuses the Casts to and from it too. So these fixes start where the data leaves the type,
// and rewrite all that leads there.
import { elementInfo, type ElementType } from "../../../ir/element-type";
import type { Node } from "../../../ir/node";
import type { Value } from "../../../ir/value";
import { quoted } from "../../../ir/wording";
import { tensorOfNumbers } from "../../../ops/evaluate";
import { highOf, lowOf, type Range, rangeOfProduct } from "../../../ops/symbolic/dim";
import type { Context } from "../../../rewrite/context";
import { inputOf, offer, outputOf } from "../../../rewrite/rule";
import { allDefined } from "../../../rewrite/rules/operands";
import { op, type Term } from "../../../rewrite/term";
import { type Fix, needsShape, NUMBERS, wouldDiffer } from "../fix";
import { cast, reshapeTo, sizesOf } from "../terms";
import { MOVERS, withData } from "./movers";

/** The most nodes that one fix follows back. */
const MAX_NODES = 32;

/** The rule casts before the nodes that move the data, unless something else reads what they give. */
const castUint8AtInput: Fix = {
  id: "cast-uint8-at-input",
  title: "Cast uint8 data before it is moved",
  summary: "The target takes uint8 only as the input of a Cast.",
  changes: "nothing",
  roots: ["Cast"],
  match(node, context) {
    const type = context.elementType(outputOf(node));
    if (context.elementType(inputOf(node)) !== "uint8" || !type || !NUMBERS.includes(type)) return undefined;
    const movers: Node[] = [];
    let source = inputOf(node);
    while (movers.length < MAX_NODES) {
      const mover = context.producer(source, ...MOVERS);
      if (!mover) break;
      movers.unshift(mover);
      source = inputOf(mover);
    }
    if (movers.length === 0) return undefined;
    const result = movers.reduce<Term>((data, mover) => withData(mover, data), cast(source, type));
    return offer(`Cast ${quoted(source.name)} to ${type} before it is moved`, result, { absorbs: movers });
  },
};

/** An int32 term that equals an int64 value, and bounds on its elements. */
interface Narrow extends Range {
  readonly term: Term;
}

const fitsInt32 = ({ low, high }: Range): boolean => low >= -(2 ** 31) && high < 2 ** 31;

function hull(ranges: readonly Range[]): Range {
  const low = ranges.reduce((least, range) => Math.min(least, range.low), Infinity);
  return { low, high: ranges.reduce((most, range) => Math.max(most, range.high), -Infinity) };
}

function rangeOfType(type: ElementType): Range | undefined {
  const { kind, bits } = elementInfo(type);
  if (kind === "signed") return { low: -(2 ** (bits - 1)), high: 2 ** (bits - 1) - 1 };
  if (kind === "unsigned") return { low: 0, high: 2 ** bits - 1 };
  return kind === "bool" ? { low: 0, high: 1 } : undefined;
}

const binaryRanges = new Map<string, (a: Range, b: Range) => Range>([
  ["Add", (a, b) => ({ low: a.low + b.low, high: a.high + b.high })],
  ["Sub", (a, b) => ({ low: a.low - b.high, high: a.high - b.low })],
  ["Mul", rangeOfProduct],
  ["Max", (a, b) => ({ low: Math.max(a.low, b.low), high: Math.max(a.high, b.high) })],
  ["Min", (a, b) => ({ low: Math.min(a.low, b.low), high: Math.min(a.high, b.high) })],
]);

/** Works out int64 values in int32, with interval arithmetic as the proof that nothing overflows. */
class Narrowing {
  private readonly known = new Map<Value, Narrow | undefined>();

  constructor(private readonly context: Context) {}

  of(value: Value | undefined): Narrow | undefined {
    if (!value || this.known.has(value) || this.known.size > MAX_NODES) return value && this.known.get(value);
    this.known.set(value, undefined);
    const candidates = [this.ofConstant(value) ?? this.ofResult(value), this.ofContents(value)];
    const narrow = candidates.find((candidate) => candidate && fitsInt32(candidate));
    this.known.set(value, narrow);
    return narrow;
  }

  private ofConstant(value: Value): Narrow | undefined {
    const [numbers, dims] = [this.context.numbers(value), this.context.constant(value)?.dims];
    const term = numbers && dims && tensorOfNumbers("int32", dims, numbers);
    return term && { term, ...hull(numbers.map((number) => ({ low: number, high: number }))) };
  }

  private ofContents(value: Value): Narrow | undefined {
    const ranges = this.context.shapes.contentsOf(value)?.map((dim) => ({ low: lowOf(dim), high: highOf(dim) }));
    return ranges && { term: cast(value, "int32"), ...hull(ranges) };
  }

  ofResult(value: Value): Narrow | undefined {
    const node = this.context.producer(value, "Cast", ...MOVERS, ...binaryRanges.keys());
    if (!node) return undefined;
    if (node.is("Cast")) {
      const [source, type] = [inputOf(node), this.context.elementType(inputOf(node))];
      const range = type && rangeOfType(type);
      return range && { term: type === "int32" ? source : cast(source, "int32"), ...range };
    }
    const first = this.of(node.inputs[0]);
    const combine = binaryRanges.get(node.opType);
    if (!combine) return first && { ...first, term: withData(node, first.term) };
    const second = node.inputs.length === 2 ? this.of(node.inputs[1]) : undefined;
    return first && second && { term: op(node.opType, [first.term, second.term]), ...combine(first, second) };
  }
}

const COMPARISONS = ["Equal", "Greater", "GreaterOrEqual", "Less", "LessOrEqual"];

const narrowToInt32: Fix = {
  id: "narrow-to-int32",
  title: "Compute in int32 where the values fit",
  summary: "The target lacks int64, and these values are known to fit in int32.",
  changes: "nothing",
  roots: [...COMPARISONS, "Cast", "Gather", ...binaryRanges.keys()],
  match(node, context) {
    const title = "Compute in int32, which holds every value here";
    const operands = node.is("Gather") ? node.inputs.slice(1) : node.inputs;
    if (context.elementType(operands[0]) !== "int64") return undefined;
    const narrowing = new Narrowing(context);
    const mayNotFit = wouldDiffer(node, "its int64 values are not known to fit in int32");
    if (binaryRanges.has(node.opType)) {
      // The replacement cannot be a Cast of the very result that it replaces.
      const result = narrowing.ofResult(outputOf(node));
      return result && fitsInt32(result) ? offer(title, cast(result.term, "int64")) : mayNotFit;
    }
    const terms = allDefined(operands.map((operand) => narrowing.of(operand)?.term));
    if (!terms) return mayNotFit;
    const result = op(node.opType, node.is("Gather") ? [inputOf(node), ...terms] : terms, ...node.attributes);
    // A Gather takes indices of either type, so the node at fault is the one that computes them.
    const source = node.is("Gather") ? operands[0]?.producer : undefined;
    return offer(title, result, source && !context.constant(operands[0]) ? { absorbs: [source] } : {});
  },
};

/** The type in between is int32 or float. */
const castInTwoSteps: Fix = {
  id: "cast-in-two-steps",
  title: "Cast through a wider type",
  summary: "The target takes two Casts, through a type that holds every value, but not the direct one.",
  changes: "nothing",
  roots: ["Cast"],
  match(node, context) {
    const [from, to] = [context.elementType(inputOf(node)), context.elementType(outputOf(node))];
    const range = from && rangeOfType(from);
    const through = from === "float16" ? "float" : range && fitsInt32(range) ? "int32" : undefined;
    if (!through || !to || through === from || through === to || to === "string") return undefined;
    return offer(`Cast to ${through} first`, op("Cast", [cast(inputOf(node), through)], ...node.attributes));
  },
};

/** At most one size may be dynamic. */
const endWithReshape: Fix = {
  id: "end-with-reshape",
  title: "Let a Reshape give each int64 output",
  summary: "The target converts an int64 output of the graph after a Reshape, but not after this operator.",
  changes: "nothing",
  roots: ["Gather", "GatherND", "Transpose"],
  match(node, context) {
    const [output, shape] = [outputOf(node), context.shape(outputOf(node))];
    if (!output.isOutput || context.elementType(output) !== "int64") return undefined;
    const result = shape && reshapeTo(withData(node, inputOf(node)), sizesOf(shape));
    return result ? offer("End with a Reshape that changes nothing", result) : needsShape(output, "all sizes but one");
  },
};

export const integerFixes = [castUint8AtInput, narrowToInt32, castInTwoSteps, endWithReshape];
