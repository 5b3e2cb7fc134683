import { basename } from "node:path";
import { expect, test } from "vitest";
import { storedTensor } from "../../server/analysis/literals";
import { sameBytes } from "../../server/formats/files/file-content";
import { loadModel } from "../../server/formats/load";
import { valuesDefinedIn } from "../../server/ir/walk";
import { graphwright, scratchFolder } from "../support/files";
import { labModels, labPython, runPython } from "../support/lab";

function tensorsOf(path: string) {
  const values = valuesDefinedIn(loadModel(path).graph).filter(storedTensor);
  return new Map(values.map((value) => [value.name, storedTensor(value)!]));
}

test.each([
  ["store", "embed-params"],
  ["node", "split-params"],
])("the %s keeps the lab's outputs, loads from its path, and %s gives the parameters back", (holder, inverse) => {
  const at = scratchFolder();
  const pairs = labModels().map((model) => {
    const [held, back] = [at(basename(model)), at("back.onnx")];
    expect(
      graphwright("optimize", model, "-o", held, "--passes", "merge-params", "--holder", holder).status,
      model,
    ).toBe(0);
    expect(graphwright("optimize", held, "-o", back, "--passes", inverse).status, model).toBe(0);
    const [before, after] = [tensorsOf(model), tensorsOf(back)];
    expect([...after.keys()].sort()).toEqual([...before.keys()].sort());
    for (const [name, { type, content }] of before) {
      expect(after.get(name)!.type).toEqual(type);
      expect(sameBytes(after.get(name)!.content, content), name).toBe(true);
    }
    return [model, held, true];
  });
  expect(runPython(labPython, "judge_pairs.py", pairs)).toEqual([]);
  expect(
    runPython(
      labPython,
      "load_from_path.py",
      pairs.map(([, held]) => held),
    ),
  ).toEqual([]);
});
