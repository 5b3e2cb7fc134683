import { readFileSync, statSync } from "node:fs";
import { expect, test } from "vitest";
import { loadModelFile } from "../../server/formats/load";
import { saveModel } from "../../server/formats/save/save-model";
import { awkwardNumbers, modelWithEverything } from "../formats/everything";
import { scratchFolder } from "../support/files";
import { backendModels, labModels, newestOnnxPython, runPython } from "../support/lab";
import { weightOf, writeModel, writeSumModel } from "../support/protobuf";

const endings = ["json", "txtpb"];
const python = (job: "write" | "compare", pairs: string[][]) =>
  runPython(newestOnnxPython, "proto_forms.py", [job, pairs]);

function convert(from: string, to: string) {
  const origin = loadModelFile(from);
  return saveModel(origin.model, to, { origin }).notes;
}

/** Both ways between us and Python, each of which must give the same message as the binary. */
function expectExchange(at: (name: string) => string, models: string[], forms = endings) {
  const cases = models.flatMap((original, index) =>
    forms.map((ending) => {
      const [ours, theirs, back] = [`ours.${ending}`, `theirs.${ending}`, `${ending}.onnx`].map((name) =>
        at(`${index}-${name}`),
      );
      return { original, ours, theirs, back };
    }),
  );
  python(
    "write",
    cases.map(({ original, theirs }) => [original, theirs]),
  );
  const pairs = cases.flatMap(({ original, ours, theirs, back }) => {
    expect([...convert(original, ours), ...convert(theirs, back)], original).toEqual([]);
    return [
      [original, ours],
      [original, back],
    ];
  });
  expect(python("compare", pairs)).toEqual([]);
}

test("every eighth backend test goes to Python and comes from it, in both forms", () => {
  const models = backendModels().filter((_, index) => index % 8 === 0);
  expect(models.length).toBeGreaterThan(200);
  expectExchange(scratchFolder(), models);
});

// Python takes long over the escapes of textproto, so that form gets a smaller model.
test("so do the smallest of the lab's models, and an example", () => {
  const [smallest] = labModels().toSorted((a, b) => statSync(a).size - statSync(b).size);
  expectExchange(scratchFolder(), [smallest], ["json"]);
  expectExchange(scratchFolder(), ["media/examples/tiny_lm.onnx"], ["txtpb"]);
});

test("so do every field and the awkward numbers", () => {
  const at = scratchFolder();
  expectExchange(at, [writeModel(at("all.onnx"), modelWithEverything), writeModel(at("numbers.onnx"), awkwardNumbers)]);
});

test.each(endings)("Python finds the data file of a .%s model in another folder", (ending) => {
  const [at, elsewhere] = [scratchFolder(), scratchFolder()];
  const original = writeSumModel(at("m.onnx"), { a: weightOf(1), b: weightOf(2) }, [at("weights"), "weights"]);
  convert(original, elsewhere(`m.${ending}`));
  expect(readFileSync(elsewhere(`m.${ending}`), "utf8")).toContain("EXTERNAL");
  expect(python("compare", [[original, elsewhere(`m.${ending}`)]])).toEqual([]);
});

test("the comparison notices the sign of a zero", () => {
  const at = scratchFolder();
  const [plus, minus] = [0, -0].map((f, index) =>
    writeModel(at(`${index}.onnx`), { graph: { node: [{ attribute: [{ type: "FLOAT", f }] }] } }),
  );
  convert(minus, at("minus.json"));
  expect(
    python("compare", [
      [minus, at("minus.json")],
      [plus, at("minus.json")],
    ]),
  ).toHaveLength(1);
});
