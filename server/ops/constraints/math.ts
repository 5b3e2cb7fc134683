import { quoted } from "../../ir/wording";
import { at, type Call, fail, forEach, known } from "../shapes/call";
import {
  axes,
  between,
  broadcastsTo,
  type Constraint,
  type Constraints,
  type ConstraintTable,
  differ,
  each,
  inferred,
  outputAtLeast,
  positive,
  rank,
  rankOf,
  scalars,
  shape,
  since,
  singles,
  sizeOf,
  when,
} from "./constraint";
import { matrixProduct } from "./quantization";

const broadcast = inferred("broadcast");

/** From this opset on, ONNX's inference understands negative axes, and refuses one that is out of range. */
export const checkedAxis = since(11, inferred("axis"));

export const gemm = (right: number, bias: number): Required<Pick<Constraints, "load" | "run">> => ({
  load: [when((call) => call.opset < 29, rank(0, 2)), inferred(`rank:${right}`)],
  run: [broadcastsTo(bias, (call) => known(call.shapes[0]))],
});

export const squareMatrices: readonly Constraint[] = [
  rank(0, 2, Infinity),
  shape(0, (call) => call.shape(0).with(-1, at(call.shape(0), -2))),
];

export const triangle: Constraints = { load: [rank(0, 2, Infinity)], run: singles(1) };

/** A size of 1 broadcasts between operands. An ellipsis is left to the shape rule. */
function labelsAgree(call: Call): void {
  const [left = ""] = call.string("equation").replaceAll(" ", "").split("->");
  const sizes = new Map<string, { index: number; size: number }>();
  left.split(",").forEach((operand, index) => {
    const [front = "", back = ""] = operand.split("...");
    const labels = [
      ...front.split("").entries(),
      ...back.split("").map((label, axis) => [axis - back.length, label] as const),
    ];
    for (const [axis, label] of labels) {
      const [size, earlier] = [at(call.shape(index), axis), sizes.get(label)];
      if (typeof size !== "number" || size <= 1) continue;
      if (earlier && differ(earlier.size, size)) {
        const operands = [...new Set([earlier.index, index])].map((each) => call.describe(each)).join(" and ");
        fail(
          "dimension",
          index,
          `The label ${quoted(label)} stands for both ${earlier.size} and ${size} in ${operands}.`,
        );
      }
      sizes.set(label, { index, size });
    }
  });
}

/** The kernel takes a vector of one element for a scalar. Inference does not, if it can read all three. */
const isConstantRange = (call: Call): boolean => call.inputs.every((_, index) => call.isStored(index));

const range: Constraints = {
  load: scalars(0, 1, 2).map((constraint) => when(isConstantRange, constraint)),
  run: [...singles(0, 1, 2), each(2, (step) => step !== 0, "other than 0")],
};

/** All the inputs that are scanned have the same number of steps. */
function scanLengthsAgree(call: Call): void {
  const first = call.inputs.length - call.int("num_scan_inputs");
  const steps = (index: number): number | undefined =>
    sizeOf(call, index, call.ints("scan_input_axes")?.[index - first] ?? 0);
  const odd = [...call.inputs.keys()].find((index) => index > first && differ(steps(first), steps(index)));
  if (odd !== undefined)
    fail("dimension", odd, `${call.describe(first)} and ${call.describe(odd)} differ in their number of steps.`);
}

const loss: Constraints = {
  load: [rank(0, 2, Infinity), shape(1, (call) => call.shape(0).toSpliced(1, 1)), rank(2, 1)],
  never: [shape(2, (call) => [at(call.shape(0), 1)])],
};

export const mathConstraints: ConstraintTable = {
  ...forEach<Constraints>(
    `Add And BitShift BitwiseAnd BitwiseOr BitwiseXor Div Equal Greater Less Max Mean Min Mod Mul Or Pow StringConcat
     Sub Sum Where Xor`,
    { load: [broadcast] },
  ),
  ...forEach<Constraints>("GreaterOrEqual LessOrEqual", { load: [since(16, broadcast)] }),
  ...forEach<Constraints>("Hardmax LogSoftmax Softmax", {
    load: [checkedAxis, since(11, axes("axis"))],
    run: [axes("axis")],
  }),
  ...forEach<Constraints>(
    `ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum
     ReduceSumSquare`,
    { load: [checkedAxis, since(11, axes("axes")), axes(1)], run: [when((call) => rankOf(call, 0) > 0, rank(1, 1))] },
  ),
  ...forEach<Constraints>("ArgMax ArgMin", { load: [checkedAxis] }),
  ...forEach<Constraints>("CumProd CumSum", {
    run: [rank(0, 1, Infinity), when((call) => rankOf(call, 1) === 0, axes(1))],
    never: singles(1),
  }),
  ...forEach<Constraints>("NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss", loss),
  ...forEach<Constraints>("RandomNormal RandomUniform", { load: [between("shape", 0, Infinity)] }),
  Clip: { run: singles(1, 2) },
  Det: { load: squareMatrices },
  Dropout: { load: scalars(1, 2) },
  Einsum: { load: [inferred("rank argument")], run: [labelsAgree] },
  EyeLike: { load: [rank(0, 2)] },
  Gemm: gemm(1, 2),
  If: { run: singles(0) },
  Loop: { run: singles(0, 1) },
  MatMul: { load: [matrixProduct] },
  Multinomial: { load: [inferred("rank")], run: [positive("sample_size"), outputAtLeast(1)] },
  Range: range,
  Scan: { run: [since(9, scanLengthsAgree)] },
  StringNormalizer: { load: [rank(0, 1, 2)] },
  TfIdfVectorizer: { load: [rank(0, 1, 2)] },
  Trilu: triangle,
};
