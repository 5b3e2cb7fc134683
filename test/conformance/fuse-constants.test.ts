import { basename } from "node:path";
import { expect, test } from "vitest";
import { graphwright, scratchFolder } from "../support/files";
import { filesUnder, labModels, labPython, publishedModel, runPython } from "../support/lab";

const nestedResize = "test/cases/nested_resize.onnxtxt";

function fuseAll(models: string[]) {
  const at = scratchFolder();
  const pairs = models.map((model) => {
    const output = at(basename(model));
    expect(graphwright("optimize", model, "-o", output, "--passes", "fuse-constants").status, model).toBe(0);
    return [model, output, true];
  });
  expect(runPython(labPython, "judge_pairs.py", pairs)).toEqual([]);
  return pairs.map(([, output]) => output);
}

test("real models keep their outputs exactly, and have no duplicate left", () => {
  const models = [...labModels(), publishedModel];
  expect(runPython(labPython, "duplicates_left.py", [publishedModel])).not.toEqual([]);
  expect(runPython(labPython, "duplicates_left.py", fuseAll(models))).toEqual([]);
});

test("the traps and the cases of constants keep their outputs exactly", () => {
  expect(
    fuseAll([...filesUnder("test/cases/traps", ".onnxtxt"), ...filesUnder("test/cases/constants", ".onnxtxt")]),
  ).toHaveLength(31);
});

test.each(["fuse-constants", "simplify,fuse-constants"])(
  "after %s, ONNX's checker still takes a Resize in a branch",
  (passes) => {
    const at = scratchFolder();
    expect(graphwright("optimize", nestedResize, "-o", at("out.onnx"), "--passes", passes).status).toBe(0);
    expect(runPython(labPython, "judge_pairs.py", [[nestedResize, at("out.onnx"), true]])).toEqual([]);
  },
);
