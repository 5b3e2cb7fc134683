// A data file that is also the target of the save.
import { readFileSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import { expect, test } from "vitest";
import { graphwright, scratchFolder } from "../support/files";
import { base64, floatValue, weightOf, weightsIn, writeModel, writeSumModel } from "../support/protobuf";

const weight = weightOf(1);

/** `tied` is external, and its data file is the model itself, in which it shares the bytes of `inline`. */
function writeSelfReferringModel(path: string) {
  const head = { dataType: 1, dims: [String(weight.length)] };
  const write = (offset: number) => {
    const externalData = Object.entries({ location: basename(path), offset: String(offset) }).map(([key, value]) => ({
      key,
      value,
    }));
    const initializer = [
      { ...head, name: "inline", rawData: base64(weight) },
      { ...head, name: "tied", dataLocation: "EXTERNAL", externalData },
    ];
    const node = [
      { opType: "Identity", input: ["x"], output: ["copy"] },
      { opType: "Sum", input: ["copy", "inline", "tied"], output: ["y"] },
    ];
    const [input, output] = [[floatValue("x", weight.length)], [floatValue("y", weight.length)]];
    return writeModel(path, { graph: { name: "g", node, initializer, input, output } });
  };
  return write(readFileSync(write(0)).indexOf(Buffer.from(weight.buffer)));
}

test.each([
  ["simplify", { inline: weight, tied: weight }, expect.stringContaining("the tensors are in `m.onnx.data`")],
  // No tensor needs the old data file after this one, which would have it removed.
  ["fuse-constants", { inline: weight }, ""],
])("a model that is its own data file survives %s in place", (pass, expected, stderr) => {
  const path = writeSelfReferringModel(scratchFolder()("m.onnx"));
  expect(weightsIn(path)).toEqual({ inline: weight, tied: weight });
  const result = graphwright("optimize", path, "-o", path, "--passes", pass, "--keep", "inline");
  expect(result).toMatchObject({ status: 0, stderr });
  expect(weightsIn(path)).toEqual(expected);
});

test.each(["weights.onnx", "weights.json"])("a data file is not saved over, though it is named %s", (name) => {
  const at = scratchFolder();
  // These bytes are valid UTF-8, so the file passes for a text with errors.
  const zeros = new Float32Array(weight.length);
  const path = writeSumModel(at("m.onnx"), { zeros }, [at(name), name]);
  expect(graphwright("convert", path, at(name))).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("`m.onnx` may keep its weights there"),
  });
  expect(weightsIn(path)).toEqual({ zeros });
});

test("a damaged model is saved over, though another damaged one lies beside it", () => {
  const at = scratchFolder();
  for (const name of ["out.onnx", "other.onnx"]) writeFileSync(at(name), "damaged");
  expect(graphwright("convert", writeSumModel(at("m.onnx"), { weight }), at("out.onnx")).status).toBe(0);
  expect(weightsIn(at("out.onnx"))).toEqual({ weight });
});
