import { sizeReadingOperators } from "../../formats/save/inline-only";
import type { Node } from "../../ir/node";
import * as patterns from "./patterns";
import type { RuntimeView } from "./view";

/** A valid graph that ONNX Runtime gets wrong or refuses, on the CPU. */
export interface RuntimeFault {
  /** The rest of a sentence that starts with "ONNX Runtime". */
  readonly summary: string;
  /** The first and the last release that has it, of those from 1.24 on. The newest release has it if there is no last. */
  readonly releases: readonly [first: string, last?: string];
  /** The operators at which `pattern` is tried. With none, only the rule that would bring it about can tell. */
  readonly operators: readonly string[];
  readonly pattern?: patterns.FaultPattern;
  /** It shows only if the runtime infers a shape, which it may do for a result and not for the original. */
  readonly restsOnShapes?: boolean;
  /** What keeps a result clear of it: one of `remedies.ts`, storing the input in the model, or no rewrite. */
  readonly remedy: "copy" | "slice" | "broadcast" | "store" | "refuse";
}

const faults = {
  "pad-before-max-pool": {
    summary: "merges a Pad into the MaxPool after it, so the zeros no longer count",
    releases: ["1.24", "1.31"],
    operators: ["MaxPool"],
    pattern: patterns.padBeforeMaxPool,
    remedy: "copy",
  },
  "pad-before-average": {
    summary: "merges a Pad into the AveragePool after it, even where the pool cannot pad like that",
    releases: ["1.24"],
    operators: ["AveragePool"],
    pattern: patterns.padBeforeAverage,
    remedy: "copy",
  },
  "padded-weight": {
    summary: "takes a Pad of a Conv's weight for one of its data",
    releases: ["1.24"],
    operators: ["Conv"],
    pattern: patterns.paddedWeight,
    remedy: "copy",
  },
  "average-with-end-pads": {
    summary: "miscounts the padding at the end of an AveragePool's axes, from opset 19 on",
    releases: ["1.24", "1.24"],
    operators: ["AveragePool"],
    pattern: patterns.averageWithEndPads,
    remedy: "refuse",
  },
  "dilated-average-between-pairs": {
    summary: "merges an AveragePool with the DQ before it and the Q after it into an operator that lacks `dilations`",
    releases: ["1.24"],
    operators: ["AveragePool"],
    pattern: patterns.dilatedAverageBetweenPairs,
    remedy: "copy",
  },
  "average-of-nothing": {
    summary: "refuses an AveragePool of an empty axis, whatever its padding",
    releases: ["1.24"],
    operators: [],
    remedy: "refuse",
  },
  "normalization-far-from-zero": {
    summary: "loses the variance in a LayerNormalization of values that are far from 0",
    releases: ["1.24"],
    operators: [],
    remedy: "refuse",
  },
  "add-before-wide-normalization": {
    summary: "merges an Add into a LayerNormalization whose scale is not one row, and then fails",
    releases: ["1.24"],
    operators: ["LayerNormalization"],
    pattern: patterns.addBeforeWideNormalization,
    restsOnShapes: true,
    remedy: "copy",
  },
  "reciprocal-product": {
    summary: "turns (1 / x) * y into y / x, even for integers, before a step, or where the 1 adds axes",
    releases: ["1.24"],
    operators: ["Mul"],
    pattern: patterns.reciprocalProduct,
    remedy: "copy",
  },
  "scale-before-step": {
    summary: "moves a scale into the MatMul or Conv next to it, even before a step",
    releases: ["1.24"],
    operators: ["Mul", "Div", "BatchNormalization", "MatMul"],
    pattern: patterns.scaleBeforeStep,
    remedy: "copy",
  },
  "float16-not-rounded": {
    summary: "computes float16 in float, and rounds only where enough nodes that move the data stand in between",
    releases: ["1.24"],
    operators: [],
    remedy: "refuse",
  },
  "empty-operand": {
    summary: "takes an empty constant for the neutral element of arithmetic",
    releases: ["1.24", "1.26"],
    operators: ["Add", "Sub", "Mul", "Div"],
    pattern: patterns.emptyOperand,
    restsOnShapes: true,
    remedy: "slice",
  },
  "expand-to-nothing": {
    summary: "removes an Expand to a constant size of 0",
    releases: ["1.24"],
    operators: ["Expand"],
    pattern: patterns.emptyOperand,
    restsOnShapes: true,
    remedy: "slice",
  },
  "zero-beside-computed-size": {
    summary: "writes -1 for the one computed size in a Reshape's target, which fails beside a size of 0",
    releases: ["1.24"],
    operators: ["Reshape"],
    pattern: patterns.zeroBesideComputedSize,
    restsOnShapes: true,
    remedy: "copy",
  },
  "lossy-cast-before-cast": {
    summary: "skips a Cast that changes values, if a Cast to a narrower integer or to bool follows",
    releases: ["1.24"],
    operators: ["Cast"],
    pattern: patterns.lossyCastBeforeCast,
    remedy: "copy",
  },
  "normalization-of-nothing": {
    summary: "merges a spelled-out normalization and its gain into an operator that refuses an empty axis",
    releases: ["1.24"],
    operators: ["Mul"],
    pattern: patterns.normalizationOfNothing,
    restsOnShapes: true,
    remedy: "copy",
  },
  "cast-before-normalization": {
    summary:
      "merges a Cast into the spelled-out normalization after it, even from a type that the operator does not take",
    releases: ["1.24"],
    operators: ["ReduceMean"],
    pattern: patterns.castBeforeNormalization,
    remedy: "copy",
  },
  "relu-before-clip": {
    summary: "fails to merge a Relu into a Clip of integers or doubles, and drops a Relu of a Clip's bound",
    releases: ["1.24"],
    operators: ["Clip"],
    pattern: patterns.reluBeforeClip,
    remedy: "copy",
  },
  "transpose-before-matmul": {
    summary: "merges a Transpose into a MatMul, which then goes wrong for a vector or for doubles",
    releases: ["1.24"],
    operators: ["MatMul"],
    pattern: patterns.transposeBeforeMatMul,
    remedy: "copy",
  },
  "empty-product-before-add": {
    summary: "reshapes an empty batch wrongly to merge a MatMul and an Add",
    releases: ["1.24", "1.31"],
    operators: ["Add"],
    pattern: patterns.emptyProductBeforeAdd,
    restsOnShapes: true,
    remedy: "copy",
  },
  "gather-of-range": {
    summary: "turns a Gather of a Range into a Slice, which reads negative numbers otherwise",
    releases: ["1.24"],
    operators: ["Gather"],
    pattern: patterns.gatherOfRange,
    remedy: "copy",
  },
  "relayout-before-batch-normalization": {
    summary: "merges a BatchNormalization into a MatMul, across a Reshape or Transpose that moves the channels",
    releases: ["1.24", "1.31"],
    operators: ["BatchNormalization"],
    pattern: patterns.relayoutBeforeBatchNormalization,
    remedy: "copy",
  },
  "double-swish": {
    summary: "merges x * Sigmoid(x) into an operator that has no kernel for doubles",
    releases: ["1.24", "1.30"],
    operators: ["Mul"],
    pattern: patterns.doubleSwish,
    remedy: "copy",
  },
  "external-sizes": {
    summary: "does not load a model in which an operator reads its sizes or axes straight from a data file",
    releases: ["1.24"],
    operators: sizeReadingOperators,
    pattern: patterns.externalSizes,
    remedy: "store",
  },
  "missing-kernel": {
    summary: "lacks kernels for some operators, opsets and types, which `ops/runtime-kernels` lists",
    releases: ["1.24"],
    operators: [],
    remedy: "refuse",
  },
  "slope-enlarges-data": {
    summary: "lets the slope of a PRelu enlarge the data, but infers the shape of the data when it loads",
    releases: ["1.24"],
    operators: ["PRelu"],
    pattern: patterns.slopeEnlargesData,
    restsOnShapes: true,
    remedy: "broadcast",
  },
  "inference-unlike-kernel": {
    summary:
      "runs some Concat, Slice and pooling nodes otherwise than it infers their shapes, which it must then not see",
    releases: ["1.24"],
    operators: [],
    remedy: "refuse",
  },
  "failure-in-untaken-branch": {
    summary: "does not load a model in which it can see that a node would fail, even in a branch that is never taken",
    releases: ["1.24"],
    operators: [],
    remedy: "refuse",
  },
} satisfies Record<string, RuntimeFault>;

export const runtimeFaults: Readonly<Record<keyof typeof faults, RuntimeFault>> = faults;

export function releasesOf({ releases: [first, last] }: RuntimeFault): string {
  return last === first ? first : last ? `${first} to ${last}` : `${first} and later`;
}

/** A sentence for a refusal, without its full stop. */
export const describeFault = (fault: RuntimeFault): string => `ONNX Runtime ${fault.summary} (${releasesOf(fault)})`;

const faultsByOperator = new Map<string, RuntimeFault[]>();
for (const fault of Object.values(runtimeFaults)) {
  for (const opType of fault.operators) faultsByOperator.set(opType, [...(faultsByOperator.get(opType) ?? []), fault]);
}

const none: readonly never[] = [];
export const faultsOfOperator = (opType: string): readonly RuntimeFault[] => faultsByOperator.get(opType) ?? none;

/** A fault that a node meets by way of its input at `index`. */
export interface Occurrence {
  readonly fault: RuntimeFault;
  readonly node: Node;
  readonly index: number;
}

export function faultsAt(node: Node, view: RuntimeView, faults = faultsOfOperator(node.opType)): Occurrence[] {
  const found: Occurrence[] = [];
  for (const fault of node.is(node.opType) ? faults : none) {
    for (let index = 0; index < node.inputs.length; index++) {
      if (fault.pattern?.(node, index, view)) found.push({ fault, node, index });
    }
  }
  return found;
}
