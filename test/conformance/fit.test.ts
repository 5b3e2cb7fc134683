// A sample of `npm run bench:fit`, which runs fitted models on QNN's emulator.
import { expect, test } from "vitest";
import { saveModel } from "../../server/formats/save/save-model";
import { Tensor } from "../../server/ir/tensor";
import { writeNpz } from "../../server/runtime/write-numpy";
import { fitToQnn } from "../probe/fit";
import { scratchFolder } from "../support/files";
import { labModels } from "../support/lab";
import { parse } from "../support/models";

const waves = (count: number, step: number) => Array.from({ length: count }, (_, index) => Math.sin(step * index ** 2));
const places = Array.from({ length: 32 }, (_, index) => index);

/** What QNN refuses or gets wrong in exported transformers: positions, a gathered mask, a roll, and windows of rank 6. */
const BLOCK = `g (float[batch,16,8] x, int64[batch,16] mask) => (float[4,64] y, int64[16,batch] best)
  <float[1,16,8] positions = {${waves(128, 0.7).map((each) => each.toFixed(3))}}, float[8] scale = {1,2,1,2,1,2,1,2},
   int64[2,1,1,16] places = {${places}}, int64[3] row = {2,16,1}, float zero = {0}, int64[2] cut = {3,5},
   int64[4] image = {2,8,8,2}, int64[6] windows = {2,2,4,2,4,2}, int64[2] flat = {4,64}> {
  placed = Add (x, positions)
  normal = LayerNormalization (placed, scale)
  truth = Cast <to = 9> (mask)
  column = Flatten <axis = 2> (truth)
  gathered = Gather (column, places)
  both = And (gathered, gathered)
  keep = Reshape (both, row)
  kept = Where (keep, normal, zero)
  top = ArgMax <axis = 2, keepdims = 0> (x)
  best = Transpose (top)
  square = Reshape (kept, image)
  a, b = Split <axis = 1> (square, cut)
  down = Concat <axis = 1> (b, a)
  c, d = Split <axis = 2> (down, cut)
  rolled = Concat <axis = 2> (d, c)
  wide = Reshape (rolled, windows)
  moved = Transpose <perm = [1, 3, 5, 0, 2, 4]> (wide)
  y = Reshape (moved, flat)
}`;

async function expectFitted(model: string, sample: string) {
  const { error, partitions, predicted, refused, sqnr } = await fitToQnn(model, sample);
  expect({ error, partitions, predicted, refused }).toEqual({ partitions: 1, predicted: 1, refused: [] });
  expect(sqnr).toBeGreaterThanOrEqual(30);
}

test("QNN takes the hard parts of a transformer in one partition after Fit, and computes them rightly", async () => {
  const at = scratchFolder();
  saveModel(parse(BLOCK), at("block.onnx"));
  const x = Tensor.of("float", [2, 16, 8], Float32Array.from(places.flatMap((row) => waves(8, row + 1.3))));
  const mask = Tensor.ofInt64(
    [2, 16],
    places.map((place) => Number(place < 27)),
  );
  writeNpz(at("sample.npz"), new Map(Object.entries({ x, mask })));
  await expectFitted(at("block.onnx"), at("sample.npz"));
});

test("so it does with a model of the lab", async () => {
  const path = labModels().find((each) => each.endsWith("lstm.onnx"));
  await expectFitted(path, path.replace(/onnx$/, "inputs.npz"));
});
