import { basename, dirname, join } from "node:path";
import { expect, test } from "vitest";
import { loadModel } from "../../server/formats/load";
import { saveModel } from "../../server/formats/save/save-model";
import { Editor } from "../../server/ir/editor";
import { allTensors } from "../../server/ir/walk";
import { convert } from "../../server/passes/float16/convert";
import { imitateFloat16 } from "../../server/passes/float16/imitation";
import { convertUnmeasured } from "../passes/float16/support";
import { scratchFolder } from "../support/files";
import { backendModels, lab, labModels, labPython, newestOnnxPython, runPython } from "../support/lab";
import { optimizeFile } from "../support/passes";

const isFull = process.env.GRAPHWRIGHT_FULL !== undefined;

function expectSound(forms: Record<string, string[]>, uncompared: string[], least: number) {
  for (const python of [labPython, newestOnnxPython]) {
    type Result = { faults: string[]; counts: { compared: number } };
    const { faults, ...figures } = runPython<Result>(python, "float16_results.py", { forms, uncompared });
    console.log(JSON.stringify(figures));
    expect(faults).toEqual([]);
    expect(figures.counts.compared).toBeGreaterThanOrEqual(least);
  }
}

test("backend tests pass the checker, load and keep their outputs, in either direction", () => {
  const at = scratchFolder();
  const nameOf = (path: string) => basename(dirname(path));
  const isSpecial = (path: string) => /if|loop|scan|seq|optional|scatter|mvn|resize.*_linear$/.test(nameOf(path));
  const tests = backendModels().filter(
    (path, index) => basename(path) === "model.onnx" && (isFull || isSpecial(path) || index % 8 === 0),
  );
  const directions = {
    narrow: (editor: Editor) => convertUnmeasured(editor),
    wide: (editor: Editor) => convert(editor, { to: "float", treatmentOf: () => "convert" }),
  };
  const forms: Record<string, string[]> = {};
  for (const path of tests) {
    for (const [direction, change] of Object.entries(directions)) {
      const [model, output] = [loadModel(path), at(`${nameOf(path)}.${direction}.onnx`)];
      if ((model.opset() ?? 0) >= 7) change(new Editor(model));
      if (model.revision === 0) continue;
      saveModel(model, output);
      (forms[path] ??= []).push(output);
    }
  }
  expectSound(forms, [], 100);
});

test("real models take half the bytes, and run at the runtime's default optimizations", async () => {
  const at = scratchFolder();
  const forms: Record<string, string[]> = {};
  for (const path of labModels().filter((each) => isFull || /t5_encoder|vit_functions/.test(each))) {
    const runs = { runtime: "auto" as const, inputs: [path.replace(/onnx$/, "inputs.npz")] };
    forms[path] = [await optimizeFile(path, at(basename(path)), [{ pass: "float16" }], { runs })];
    if (!path.includes("qdq")) expect(floatBytesOf(forms[path][0]) / floatBytesOf(path)).toBeLessThan(0.53);
  }
  // A detector finds other boxes, and in another order.
  expectSound(
    forms,
    Object.keys(forms).filter((path) => /rcnn|ssd/.test(path)),
    2,
  );
});

test("the imitation errs as the real WebGPU provider does, kernel by kernel", () => {
  const folder = scratchFolder()(".");
  const half = runPython<string>(newestOnnxPython, "float16_kernels.py", { folder });
  saveModel(imitateFloat16(loadModel(half), {}), join(folder, "imitated.onnx"));
  type Result = { figures: Record<string, { real: number; imitated: number }>; onCpu: object };
  const { figures, onCpu } = runPython<Result>(newestOnnxPython, "float16_kernels.py", { folder, lab });
  console.table(figures);
  expect(onCpu).toEqual({});
  const astray = Object.entries(figures).filter(([, { real, imitated }]) => imitated > real + 4 || imitated < real - 8);
  expect(astray).toEqual([]);
});

function floatBytesOf(path: string) {
  const floats = allTensors(loadModel(path)).filter(({ elementType }) => elementType.startsWith("float"));
  return floats.reduce((sum, { byteLength }) => sum + byteLength, 0);
}
