// What each word of the vocabulary looks at, and how messages speak of it.
import { elementTypeOfCode } from "../ir/element-type";
import { counted, quoted } from "../ir/wording";
import type { Clause, FactName, Scalar } from "./definition";
import { formatList, formatScalar } from "./expectation";
import type { Operand } from "./operand";
import type { Probe } from "./probe";

export interface Fact<Source> {
  /** Nothing, where the fact does not apply. */
  readonly read: (source: Source, clause: Clause) => readonly Scalar[] | undefined;
  /** "`x` has rank 6", given what `read` returned. */
  readonly report: (source: Source, seen: readonly Scalar[]) => string;
  /** What follows "must": "have rank", before the expectation; or for truth and falsehood, one whole phrase each. */
  readonly demand: string | readonly [ifTrue: string, ifFalse: string];
}

type FactTable<Source> = Readonly<Partial<Record<FactName, Fact<Source>>>>;

const formatSeen = (seen: readonly Scalar[]): string =>
  seen.length === 1 ? seen.map(formatScalar).join("") : formatList(seen);

/** A fact about the shape, which only a tensor has. */
function ofShape(demand: Fact<Operand>["demand"], read: Fact<Operand>["read"]): Fact<Operand> {
  return {
    demand,
    read: (operand, clause) => (operand.isTensor ? read(operand, clause) : undefined),
    report: (operand) => operand.describe(),
  };
}

export const portFacts: FactTable<Operand> = {
  type: { demand: "be of type", read: ({ type }) => [type], report: (operand) => operand.describe() },
  present: { demand: ["be present", "be absent"], read: () => [true], report: ({ name }) => `It is ${name}` },
  rank: {
    ...ofShape("have rank", ({ rank }) => [rank]),
    report: (operand) => `${operand.describe()}, of rank ${operand.rank}`,
  },
  dims: ofShape("have dimensions that are", ({ shape }, { axis }) =>
    (axis === undefined ? shape : [shape.at(axis)]).filter((dim) => typeof dim === "number"),
  ),
  size: ofShape("have an element count of", ({ size }) => [size]),
  static: ofShape(["have a static shape", "have a dynamic shape"], (operand, { axis }) => [operand.isStatic(axis)]),
  constant: {
    demand: ["be constant", "be computed at run time"],
    read: ({ isConstant }) => [isConstant],
    report: (operand) => operand.describeConstness(),
  },
  value: {
    demand: "be",
    read: (operand) => operand.numbers(),
    report: ({ name }, seen) => `${name} is ${formatSeen(seen)}`,
  },
  boundary: {
    demand: ["be an input or output of the graph", "be internal to the graph"],
    read: ({ isBoundary }) => [isBoundary],
    report: ({ name, kind }, [is]) => `${name} is ${is ? "a" : "no"} graph ${kind}`,
  },
  quantized: {
    demand: ["be quantized", "be unquantized"],
    read: ({ quantization }) => [quantization !== undefined],
    report: ({ name }, [is]) => `${name} is ${is ? "" : "not "}quantized`,
  },
  quantizedType: {
    demand: "have a quantized type that is",
    read: ({ quantization }) => quantization && [quantization.data.type],
    report: ({ name }, seen) => `${name} is quantized to ${formatSeen(seen)}`,
  },
  perChannel: {
    demand: ["be quantized per channel", "have one scale for the whole tensor"],
    read: ({ quantization }) => quantization && [quantization.scale.size !== 1],
    report: ({ name, quantization }) => `${name} has ${counted(quantization?.scale.size ?? 0, "scale")}`,
  },
  channelAxis: {
    demand: "be quantized along axis",
    read: ({ quantization }) =>
      quantization && [quantization.axis + (quantization.axis < 0 ? quantization.data.rank : 0)],
    report: ({ name }, seen) => `${name} is quantized along axis ${formatSeen(seen)}`,
  },
  scale: {
    demand: "have a scale of",
    read: ({ quantization }) => quantization?.scale.numbers(),
    report: ({ name }, seen) => `${name} has the scale ${formatSeen(seen)}`,
  },
  zeroPoint: {
    demand: "have a zero point of",
    read: ({ quantization }) => quantization && (quantization.zeroPoint ? quantization.zeroPoint.numbers() : [0]),
    report: ({ name }, seen) => `${name} has the zero point ${formatSeen(seen)}`,
  },
};

export interface NamedAttribute {
  readonly probe: Probe;
  readonly name: string;
}

function reportAttribute({ probe, name }: NamedAttribute, seen: readonly Scalar[]): string {
  return `${quoted(name)} is ${formatSeen(seen)}${probe.isWritten(name) ? "" : " by default"}`;
}

export const attributeFacts: FactTable<NamedAttribute> = {
  value: { demand: "be", read: ({ probe, name }) => probe.entries(name), report: reportAttribute },
  size: {
    demand: "have a length of",
    read: ({ probe, name }) => {
      const entries = probe.entries(name);
      return entries && [entries.length];
    },
    report: ({ probe, name }) => `${quoted(name)} is ${formatList(probe.entries(name) ?? [])}`,
  },
  present: {
    demand: ["be written out", "be absent"],
    read: ({ probe, name }) => [probe.isWritten(name)],
    report: ({ name }, [is]) => `${quoted(name)} is ${is ? "set" : "absent"}`,
  },
  type: {
    demand: "be of type",
    read: ({ probe, name }) => {
      const found = probe.attribute(name);
      if (found?.kind === "tensor") return [found.value.elementType];
      // Code 0 stands for "not set".
      return found?.kind === "int" && found.value !== 0n ? [elementTypeOfCode(Number(found.value))] : undefined;
    },
    report: reportAttribute,
  },
};

function countOf(noun: "input" | "output"): Fact<Probe> {
  return {
    demand: `have an ${noun} count of`,
    read: (probe) => [probe[`${noun}s`].filter(Boolean).length],
    report: (_, [count]) => `It has ${counted(Number(count), noun)}`,
  };
}

export const nodeFacts: FactTable<Probe> = {
  opset: { demand: "have an opset of", read: ({ opset }) => [opset], report: ({ opset }) => `The opset is ${opset}` },
  inputCount: countOf("input"),
  outputCount: countOf("output"),
  inUnit: {
    demand: ["be in a DQ-op-Q unit", "be outside any DQ-op-Q unit"],
    read: ({ inUnit }) => [inUnit],
    report: ({ inUnit }) => `It is ${inUnit ? "" : "not "}between DequantizeLinear and QuantizeLinear nodes`,
  },
  inSubgraph: {
    demand: ["be in the body of an If, Loop or Scan", "be outside the bodies of If, Loop and Scan"],
    read: ({ context, node }) => [context.frame.isNested(node)],
    report: (_, [is]) => `It is ${is ? "in such a body" : "in the main graph"}`,
  },
};
