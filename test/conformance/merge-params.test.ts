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

const INVERSES = { store: "embed-params", node: "split-params" };

test.each(labModels().map((path) => [basename(path), path]))(
  "%s keeps its outputs with either holder, loads from its path, and gets its parameters back",
  (_, model) => {
    const [at, before] = [scratchFolder(), tensorsOf(model)];
    const pairs = Object.entries(INVERSES).map(([holder, inverse]) => {
      const [held, back] = [at(`${holder}.onnx`), at(`${inverse}.onnx`)];
      expect(graphwright("optimize", model, "-o", held, "--passes", "merge-params", "--holder", holder).status).toBe(0);
      expect(graphwright("optimize", held, "-o", back, "--passes", inverse).status).toBe(0);
      const after = tensorsOf(back);
      expect([...after.keys()].sort()).toEqual([...before.keys()].sort());
      for (const [name, { type, content }] of before) {
        expect(after.get(name)!.type).toEqual(type);
        expect(sameBytes(after.get(name)!.content, content), name).toBe(true);
      }
      return [model, held, true];
    });
    expect(runPython(labPython, "judge_pairs.py", pairs)).toEqual([]);
  },
);
