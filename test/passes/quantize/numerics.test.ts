import { afterAll, expect, test } from "vitest";
import { transposedPairs } from "../../../server/analysis/transposed-pairs";
import { Tensor } from "../../../server/ir/tensor";
import { Arithmetic } from "../../../server/passes/quantize/numerics/arithmetic";
import { feedbackOf, roundWithGptq } from "../../../server/passes/quantize/numerics/gptq";
import {
  biasCorrection,
  fitGrid,
  type Format,
  INT8,
  residualOf,
  roundToNearest,
  SAFE_INT8,
} from "../../../server/passes/quantize/numerics/grid";
import { type Matrix, transposed } from "../../../server/passes/quantize/numerics/matrix";
import { momentsOf } from "../../../server/passes/quantize/numerics/moments";
import { nibblesOf, scaleColumns } from "../../../server/passes/quantize/numerics/simd";
import { Runtime } from "../../../server/runtime/runtime";
import { Session } from "../../../server/runtime/session";
import { seeded } from "../../support/seeded";

const runtime = new Runtime("auto", 1);
afterAll(() => runtime.stop());
const arithmetic = new Arithmetic((setup) => new Session(runtime, { timeoutSeconds: 60, signal: undefined }, setup));

const UINT4: Format = { lowest: 0, highest: 15, block: 32 };

function random(rows: number, columns: number, seed: number): Matrix {
  const { next } = seeded(seed);
  return { rows, columns, data: new Float32Array(rows * columns).map(() => next() + next() + next() - 1.5) };
}

const power = ({ data }: Matrix) => data.reduce((sum, each) => sum + each * each, 0);

function largestPair(codes: Int16Array, columns: number) {
  const sums = Array.from(codes, (code, at) => ((at % columns) % 2 === 1 ? Math.abs(code + codes[at - 1]) : 0));
  return Math.max(...sums);
}

/** Inputs whose channels are mostly mixtures of a few others, as a real layer's are. */
async function correlated(rows: number, columns: number, seed: number) {
  const mixed = await arithmetic.timesTransposed(random(rows, 12, seed), random(columns, 12, 1));
  const noise = random(rows, columns, seed + 100).data;
  return { ...mixed, data: mixed.data.map((each, at) => each + 0.2 * noise[at]) };
}

test.each([INT8, UINT4, { lowest: 0, highest: 255, block: "tensor" }] satisfies Format[])(
  "the nearest code is within half a step in %j",
  (format) => {
    const weights = random(5, 75, 1);
    const grid = fitGrid(weights, format);
    const { data } = residualOf(weights, grid, roundToNearest(weights, grid));
    const scaleAt = (at: number) =>
      grid.scales[Math.floor(at / 75) * grid.blocksPerRow + Math.floor((at % 75) / grid.blockSize)];
    expect(Math.max(...data.map((gap, at) => Math.abs(gap) / scaleAt(at)))).toBeLessThanOrEqual(0.5001);
  },
);

test.each([0, undefined])(
  "clipping finds each block's best range across batches, with the zero point %s",
  (zeroPoint) => {
    const [format, columns] = [{ lowest: -8, highest: 7, zeroPoint, block: 32 }, 75];
    const [weights, importance] = [random(400, columns, 5), random(1, columns, 6).data.map(Math.abs)];
    const errorsIn = (grid: ReturnType<typeof fitGrid>) => {
      const sums = new Float64Array(grid.scales.length);
      residualOf(weights, grid, roundToNearest(weights, grid)).data.forEach((gap, at) => {
        sums[3 * Math.floor(at / columns) + ((at % columns) >> 5)] += gap * gap * importance[at % columns];
      });
      return sums;
    };
    const trials = [1, 0.97, 0.94, 0.91, 0.88, 0.85, 0.82, 0.78].map((share) =>
      errorsIn(fitGrid(weights, format, { storedScale: (scale) => share * scale })),
    );
    const found = errorsIn(fitGrid(weights, format, { importance }));
    const ratios = found.map((error, block) => error / Math.min(...trials.map((errors) => errors[block])));
    expect(Math.max(...ratios)).toBeCloseTo(1, 3);
  },
);

test("columns are scaled across batches, whatever the width", () => {
  const [matrix, factors] = [random(500, 75, 7), random(1, 75, 8).data];
  const expected = matrix.data.map((each, at) => each * factors[at % 75]);
  scaleColumns(matrix, factors);
  expect(Buffer.from(matrix.data.buffer).equals(Buffer.from(expected.buffer))).toBe(true);
});

test("a row of zeros gets a usable scale", () => {
  const weights = { rows: 1, columns: 4, data: new Float32Array(4) };
  const grid = fitGrid(weights, UINT4);
  expect(grid.scales[0]).toBeGreaterThan(0);
  expect(power(residualOf(weights, grid, roundToNearest(weights, grid)))).toBe(0);
});

test.each([0, 1, 16, 31, 70_001])(
  "%i codes of 4 bits are packed two to a byte, with the first in the low half",
  (length) => {
    const codes = new Uint8Array(length).map((_, at) => ((at * 7) % 16) - 8);
    const pairs = new Uint8Array(Math.ceil(length / 2)).map((_, at) => (codes[2 * at] & 15) | (codes[2 * at + 1] << 4));
    expect(nibblesOf(codes)).toEqual(pairs);
  },
);

test("safe pairs cannot saturate, and keep more than half the range does", () => {
  const weights = random(20, 131, 2);
  const errorIn = (format: Format) => {
    const grid = fitGrid(weights, format);
    const codes = roundToNearest(weights, grid);
    return { pair: largestPair(codes, 131), error: power(residualOf(weights, grid, codes)) };
  };
  expect(errorIn(INT8).pair).toBeGreaterThan(128);
  expect(errorIn(SAFE_INT8).pair).toBe(128);
  expect(errorIn(SAFE_INT8).error).toBeLessThan(0.8 * errorIn({ lowest: -64, highest: 64, zeroPoint: 0 }).error);
});

test("clipping lowers the error of 4 bits", () => {
  const weights = random(20, 128, 3);
  const [plain, clipped] = [undefined, new Float32Array(128).fill(1)].map((importance) => {
    const grid = fitGrid(weights, UINT4, { importance });
    return power(residualOf(weights, grid, roundToNearest(weights, grid)));
  });
  expect(clipped).toBeLessThan(0.95 * plain);
});

test.each([SAFE_INT8, UINT4])("GPTQ lowers the error on inputs that it has not seen in %j", async (format) => {
  const [weights, unseen] = [random(24, 151, 4), await correlated(200, 151, 6)];
  const moments = await momentsOf([await correlated(300, 151, 5), await correlated(300, 151, 7)], arithmetic);
  const grid = fitGrid(weights, format);
  const tuned = await roundWithGptq(weights, grid, (await feedbackOf(moments!, arithmetic))!, arithmetic);
  const errorOf = async (codes: Int16Array) =>
    power(await arithmetic.timesTransposed(unseen, residualOf(weights, grid, codes)));
  expect(await errorOf(tuned)).toBeLessThan(0.3 * (await errorOf(roundToNearest(weights, grid))));
  expect(largestPair(tuned, 151)).toBeLessThanOrEqual(128);
});

test("the correction of a bias is the error at the mean input", () => {
  const residual = { rows: 2, columns: 2, data: Float32Array.of(1, 2, -3, 0.5) };
  expect([...biasCorrection(residual, Float32Array.of(2, 4))]).toEqual([10, -4]);
});

test("only an exact transpose makes a pair", () => {
  const tensorOf = ({ rows, columns, data }: Matrix) => Tensor.of("float", [rows, columns], data);
  const [table, square] = [random(9, 4, 8), random(6, 6, 9)];
  const nearly = transposed(square);
  nearly.data[1] += 1;
  const tensors = [table, square, table, nearly, transposed(table)].map(tensorOf);
  expect(transposedPairs(tensors.keys(), (index) => tensors[index])).toEqual([[2, 4]]);
});
