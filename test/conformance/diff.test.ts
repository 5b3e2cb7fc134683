import { basename } from "node:path";
import { expect, test } from "vitest";
import { diffModels } from "../../server/analysis/diff";
import { loadModel } from "../../server/formats/load";
import { allNodes } from "../../server/ir/walk";
import { disguise } from "../support/disguise";
import { labModels } from "../support/lab";
import { seeded } from "../support/seeded";

test.each(labModels().map((path) => [basename(path), path]))(
  "%s: with every name changed, one swapped operator is the one change",
  (name, path) => {
    const [original, random] = [loadModel(path), seeded(7)];
    for (let round = 0; round < (name === "bert.onnx" ? 20 : 3); round++) {
      const editor = disguise(loadModel(path), round);
      const node = random.pick(
        allNodes(editor.model).filter(({ inputs, domain }) => inputs.length > 0 && domain === ""),
      );
      const { opType } = node;
      editor.setOperator(node, { opType: opType === "Add" ? "Sub" : "Add" });
      const { changes } = diffModels(original, editor.model);
      expect(changes.map(({ message }) => message)).toEqual([expect.stringMatching(`^\`${opType}\` .* is now `)]);
      expect(changes[0].after).toBe(node);
    }
  },
);
