// The vocabulary in which our tables and users' JSON files describe a target.
// docs/reference/custom-targets.md is its manual.
import type { KnownElementType } from "../ir/element-type";
import type { CheckName } from "./checks/checks";
import type { Bounds, Expectation } from "./expectation";
import type { FixId } from "./fixes";

/** Positions count from 0. Those that a node leaves out are passed over, except by `present`. */
export type Ports = number | readonly number[] | "all";

/** What can be asked of inputs and outputs, of an attribute, or of the node. */
export interface Facts {
  /** An input's or output's element type, or the one that an attribute names or holds. */
  readonly type?: Expectation<KnownElementType>;
  readonly present?: boolean;
  /** The number of elements or entries. */
  readonly size?: Expectation<number>;
  /** Each element of a constant, or each entry of an attribute, whose default counts. */
  readonly value?: Expectation<number | string>;

  readonly rank?: Expectation<number>;
  /** Each static dimension. */
  readonly dims?: Expectation<number>;
  readonly static?: boolean;
  readonly constant?: boolean;
  /** Whether an input is one of the graph's inputs, or an output one of its outputs. */
  readonly boundary?: boolean;
  readonly quantized?: boolean;
  readonly quantizedType?: Expectation<KnownElementType>;
  readonly perChannel?: boolean;
  readonly channelAxis?: Expectation<number>;
  readonly scale?: Expectation<number>;
  readonly zeroPoint?: Expectation<number>;

  readonly opset?: Expectation<number>;
  readonly inputCount?: Expectation<number>;
  readonly outputCount?: Expectation<number>;
  readonly inUnit?: boolean;
  readonly inSubgraph?: boolean;
}

export type FactName = keyof Facts;

/** Facts about the named inputs and outputs, or about the named attribute, or else about the node. */
export interface Clause extends Facts {
  readonly input?: Ports;
  readonly output?: Ports;
  readonly attribute?: string;
  /** Narrows `dims` and `static` to one axis. A negative one counts from the end. */
  readonly axis?: number;
}

/**
 * What a breach leads to. With `falls-back`, the node is left to the CPU. With `fails`, it is taken, and then loading
 * or running fails. With `differs`, it is taken and computes wrong results. No such node counts as accepted.
 */
export const effects = ["falls-back", "fails", "differs"] as const;
export type Effect = (typeof effects)[number];

export interface Remedy {
  readonly advice?: string;
  readonly fixes?: readonly FixId[];
}

export interface Condition extends Clause, Remedy {
  /** A condition that the facts cannot express, by its name in checks/. */
  readonly check?: CheckName;
  /** The condition applies only where all of these hold. */
  readonly when?: readonly Clause[];
  readonly effect?: Effect;
}

export interface OperatorDefinition {
  /** The versions of the operator's domain that the model may import. */
  readonly opsets?: Bounds;
  /** The element types of input 0. */
  readonly types?: readonly KnownElementType[];
  readonly conditions?: readonly Condition[];
  /** The conditions on opsets and types that follow from a provider's registry. They are worked out when first needed. */
  readonly kernels?: () => readonly Condition[];
}

export interface Grouping {
  /** Whether float and int8 nodes may share a partition. */
  readonly mixesClasses: boolean;
  /** Whether a DQ-op-Q unit is accepted or refused as one. */
  readonly judgesUnits: boolean;
  /** Whether a control-flow node is taken whatever becomes of the nodes in its bodies. */
  readonly placesBodiesApart: boolean;
  /** Whether the model is cut at each refused node in the runtime's order, as OpenVINO's provider does it. */
  readonly cutsInOrder: boolean;
  /** Whether the values that bodies capture can make the provider form partitions that the runtime rejects, as QNN's can. */
  readonly miscountsCaptures: boolean;
  /** A partition with fewer nodes goes back to the CPU. */
  readonly minimumSize: number;
  /** A partition that is a single node of one of these operators goes back to the CPU. */
  readonly dropsLone: readonly string[];
  /** A partition of nothing but these operators goes back to the CPU. */
  readonly dropsTrivial: readonly string[];
  /** Whether a partition whose inputs are all constant goes back to the CPU. */
  readonly dropsConstantPartitions: boolean;
}

/** Of the verdicts that were compared with a real back end's, how many were the same. */
export interface Agreement {
  readonly agreeing: number;
  readonly compared: number;
}

export const checkMethods = ["source", "back-end"] as const;

/** What a table's verdicts rest on. */
export interface Checked {
  /** With `source`, the table was read from source code or documentation. With `back-end`, the real one was asked. */
  readonly method: (typeof checkMethods)[number];
  /** What was read or asked, as a noun phrase that names its version. */
  readonly against: string;
  /** On the nodes of whole models. */
  readonly nodes?: Agreement;
  /** On small generated cases. */
  readonly cases?: Agreement;
}

export const floatTypes = ["float", "float16", "bfloat16"] as const;
export const pairPlacements = ["every-operator", "fused-operators", "weighted-inputs"] as const;
export const weightForms = ["MatMulNBits", "DequantizeLinear"] as const;

/** The QDQ models that a target computes in integers. */
export interface StaticQuantization {
  readonly activations: readonly KnownElementType[];
  readonly weights: readonly KnownElementType[];
  /** Whether every zero point must be 0. */
  readonly symmetric?: boolean;
  /** The operators whose weights may have a scale for each channel. */
  readonly perChannel?: readonly string[];
  /**
   * Where Q/DQ pairs belong: around every operator, only around those that have an integer kernel, or only on the
   * inputs of operators with weights.
   */
  readonly pairs?: (typeof pairPlacements)[number];
  /** The operators that have an integer kernel. Without this, all that the table takes in a DQ-op-Q unit have one. */
  readonly operators?: readonly string[];
  /** The operators whose integer kernel can give floats, so that no pair has to follow them. */
  readonly floatResults?: readonly string[];
  /** The operators whose result must have the scale of their input, besides those that only move data. */
  readonly sameScale?: readonly string[];
  /** The operators that only move data, and are taken on the integers themselves but not in a unit. */
  readonly onIntegers?: readonly string[];
  /** Whether it may add the products of two neighbouring int8 weights in 16 bits, as x86 without VNNI does. */
  readonly saturates?: boolean;
  /** Whether it cuts the second factor of a product of two activations to 8 bits, whatever the model says. */
  readonly narrowsFactors?: boolean;
}

/** Weights that are quantized by blocks, while activations stay float. */
export interface WeightQuantization {
  readonly bits: readonly number[];
  readonly form: (typeof weightForms)[number];
  /** Whether every zero point must be 0. */
  readonly symmetric?: boolean;
  /** Whether `GatherBlockQuantized` reads embedding tables correctly. */
  readonly tables?: boolean;
}

/** What a target runs well, which is less than what it takes. The schemes have the names that `--scheme` gives them. */
export interface Precisions {
  /** The float types that it computes in, without converting them to a wider one. */
  readonly floats?: readonly (typeof floatTypes)[number][];
  /** Whether `DynamicQuantizeLinear` with `MatMulInteger` runs as one fast kernel. */
  readonly dynamic?: boolean;
  readonly static?: StaticQuantization;
  readonly weights?: WeightQuantization;
}

/**
 * The lines that create a session as the verdicts assume it, for a file that they call "model.onnx". `false` says that
 * the language has no such provider.
 */
export interface SessionCode {
  readonly python?: readonly string[] | false;
  readonly javascript?: readonly string[] | false;
}

export interface TargetDefinition {
  /** What messages call the accelerator. */
  readonly title: string;
  /** The release whose behaviour is described. */
  readonly version: string;
  /** A provider option without which the verdicts do not hold, such as `ModelFormat=MLProgram`. */
  readonly needs?: string;
  readonly checked?: Checked;
  readonly precisions?: Precisions;
  /** Operators that stand for a whole pattern, such as attention, and that it runs better than the pattern. */
  readonly fusedOperators?: readonly string[];
  readonly session?: SessionCode;
  /** Whether closed code has the last word, so that passing every condition is no guarantee. */
  readonly closedStage?: boolean;
  /** Whether nothing else can run a node that is refused, so that the model then fails to load. */
  readonly lacksFallback?: boolean;
  /** Whether operators are looked up by their type alone. */
  readonly ignoresDomains?: boolean;
  /** Whether a call of a local function is read as the ONNX operator of the same name, if that is taken. */
  readonly shadowsFunctions?: boolean;
  /** Whether an initializer that a caller can override still counts as constant. */
  readonly freezesInitializers?: boolean;
  readonly grouping?: Partial<Grouping>;
  /** The opsets at which standard operators are taken, unless an operator has bounds of its own. */
  readonly opsets?: Bounds;
  /** What every operator must meet. */
  readonly conditions?: readonly Condition[];
  /** The operators that are taken, by names such as `Relu` or `com.microsoft.Gelu`. */
  readonly operators: Operators;
  /** What to do about some of the operators that are not taken. */
  readonly unsupported?: Readonly<Record<string, Remedy>>;
  /** What to do about data of a type that an operator does not take. */
  readonly unsupportedTypes?: Readonly<Partial<Record<KnownElementType, Remedy>>>;
}

export type Operators = Readonly<Record<string, OperatorDefinition>>;
