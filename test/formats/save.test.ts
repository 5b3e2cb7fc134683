import fs, {
  chmodSync,
  copyFileSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { basename } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { describe, expect, test, vi } from "vitest";
import { locationProblem } from "../../server/formats/files/data-folder";
import { graphwright, makesLinks, scratchFolder, withFault } from "../support/files";
import { optimizeFile } from "../support/passes";
import { weightOf, weightsIn, writeSumModel } from "../support/protobuf";

const before = { a: weightOf(1), twin: weightOf(1), b: weightOf(2) };
const after = { a: weightOf(1), b: weightOf(2) };
const fuse = (from: string, to: string) => ["optimize", from, "-o", to, "--passes", "fuse-constants"];

function setUp(dataName = "m.onnx.data") {
  const at = scratchFolder();
  const path = writeSumModel(at("m.onnx"), before, [at(dataName), dataName]);
  return { at, path, files: (folder = "") => readdirSync(at(folder)).sort() };
}

describe("data files", () => {
  test("an in-place save gives the new data file the old one's name", () => {
    const { at, path, files } = setUp();
    expect(graphwright(...fuse(path, path))).toMatchObject({ status: 0, stderr: "" });
    expect(weightsIn(path)).toEqual(after);
    expect(files()).toEqual(["m.onnx", "m.onnx.data"]);
    expect(statSync(at("m.onnx.data")).size).toBe(2432 + 2400);
  });

  test.each(["copy.onnx", "m.onnx.bak"])("one that %s shares is left, and the user is told", (name) => {
    const { at, path } = setUp();
    copyFileSync(path, at(name));
    expect(graphwright(...fuse(path, path)).stderr).toContain(
      `\`m.onnx.data\` was left, because \`${name}\` may need it`,
    );
    expect(weightsIn(path)).toEqual(after);
    expect(weightsIn(at(name))).toEqual(before);
  });

  test.each(["outer.onnx", "a/outer.bak", "outer.onnxtxt"])("one that %s reads from above is left", (name) => {
    const at = scratchFolder();
    mkdirSync(at("a/b"), { recursive: true });
    const path = writeSumModel(at("a/b/m.onnx"), before, [at("a/b/m.onnx.data"), "m.onnx.data"]);
    const location = name.startsWith("a/") ? "b/m.onnx.data" : "a/b/m.onnx.data";
    const binary = writeSumModel(at(`${name}.onnx`), before, [at("a/b/m.onnx.data"), location]);
    graphwright("convert", binary, at(name));
    rmSync(binary);
    expect(graphwright(...fuse(path, path)).stderr).toContain(`${basename(name)}\` may need it`);
    expect(graphwright("convert", path, at("a/b/m.onnx.data")).stderr).toContain("may keep its weights there");
    expect([weightsIn(path), weightsIn(at(name))]).toEqual([after, before]);
  });

  test.each([
    ["damaged", ["m.onnx", "m.onnx.data"]],
    ["damaged, but names sub/m.onnx.data", ["m.onnx", "m.onnx.1.data", "m.onnx.data"]],
  ])("a model above that is %s holds only what it names", (content, expected) => {
    const { at, files } = setUp();
    mkdirSync(at("sub"));
    const path = writeSumModel(at("sub/m.onnx"), before, [at("sub/m.onnx.data"), "m.onnx.data"]);
    writeFileSync(at("outer.onnx"), content);
    expect(graphwright(...fuse(path, path)).status).toBe(0);
    expect(files("sub")).toEqual(expected);
  });

  test.runIf(makesLinks)("a link to the model itself does not hold its old one", () => {
    const { at, path, files } = setUp();
    symlinkSync("m.onnx", at("latest.onnx"));
    expect(graphwright(...fuse(path, path))).toMatchObject({ status: 0, stderr: "" });
    expect([weightsIn(at("latest.onnx")), files()]).toEqual([after, ["latest.onnx", "m.onnx", "m.onnx.data"]]);
  });

  test("one that is read-only is left, and its successor can be replaced", () => {
    const { at, path, files } = setUp();
    const data = readFileSync(at("m.onnx.data"));
    chmodSync(at("m.onnx.data"), 0o444);
    expect(graphwright(...fuse(path, path)).stderr).toContain("`m.onnx.data` was left, because it is read-only");
    expect([weightsIn(path), readFileSync(at("m.onnx.data"))]).toEqual([after, data]);
    expect(files()).toEqual(["m.onnx", "m.onnx.1.data", "m.onnx.data"]);
    expect(statSync(at("m.onnx.1.data")).mode & 0o200).toBe(0o200);
  });

  test("one that is not named after the model is left", () => {
    const { path, files } = setUp("weights.bin");
    expect(graphwright(...fuse(path, path)).stderr).toContain("`weights.bin` was left");
    expect(files()).toEqual(["m.onnx", "m.onnx.data", "weights.bin"]);
  });

  test("an unchanged one is reused in its folder, and copied to another", () => {
    const { at, path, files } = setUp();
    mkdirSync(at("out"));
    for (const target of ["same.onnx", "out/m.onnx", "out/m.onnx"]) {
      expect(graphwright("convert", path, at(target)).status).toBe(0);
      expect(readFileSync(at(target))).toEqual(readFileSync(path));
    }
    expect(files()).toEqual(["m.onnx", "m.onnx.data", "out", "same.onnx"]);
    expect(files("out")).toEqual(["m.onnx", "m.onnx.data"]);
    expect(weightsIn(at("out/m.onnx"))).toEqual(before);
  });

  test("a stranger's file of the wanted name is never overwritten", () => {
    const { at, path } = setUp();
    writeFileSync(at("out.onnx.data"), "precious");
    for (let run = 0; run < 2; run++) expect(graphwright(...fuse(path, at("out.onnx"))).status).toBe(0);
    expect(readFileSync(at("out.onnx.data"), "utf8")).toBe("precious");
    expect(weightsIn(at("out.onnx"))).toEqual(after);
    expect(readdirSync(at()).filter((name) => name.startsWith("out"))).toHaveLength(3);
  });

  test("a model is never saved over one", () => {
    const { at, path } = setUp();
    expect(graphwright("convert", path, at("m.onnx.data"))).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("`m.onnx` may keep its weights there"),
    });
    expect(weightsIn(path)).toEqual(before);
  });

  test.runIf(makesLinks)("one that the input needs is left, although the input lies in another folder", () => {
    const { at, path } = setUp();
    const data = readFileSync(at("m.onnx.data"));
    mkdirSync(at("backup"));
    copyFileSync(path, at("backup/m.onnx"));
    symlinkSync(at("m.onnx.data"), at("backup/m.onnx.data"));
    expect(graphwright(...fuse(at("backup/m.onnx"), path), "--follow-links").stderr).toContain(
      "`m.onnx.data` was left",
    );
    expect(weightsIn(path)).toEqual(after);
    expect(readFileSync(at("backup/m.onnx.data"))).toEqual(data);
  });

  test.skipIf(process.platform === "win32").each([
    ["c:m.onnx", "c_m.onnx.data"],
    ["a\\b.onnx", "a_b.onnx.data"],
    ["v1..onnx", "v1_.onnx.data"],
  ])("that of %s has a name which can be read back", (name, dataName) => {
    const { at, path, files } = setUp();
    for (let run = 0; run < 2; run++) expect(graphwright(...fuse(path, at(name))).status).toBe(0);
    expect(weightsIn(at(name))).toEqual(after);
    expect(files()).toEqual([name, dataName, "m.onnx", "m.onnx.data"].sort());
  });

  test("a neighbour that does not begin like a model is not read", () => {
    const { at, path } = setUp();
    // These bytes are unknown fields to protobuf, so the whole file would be read, and found to need the data.
    writeFileSync(at("labels.txt"), Buffer.concat([Buffer.from("x\n"), readFileSync(path)]));
    expect(graphwright(...fuse(path, path))).toMatchObject({ status: 0, stderr: "" });
  });

  test.runIf(makesLinks)("links are replaced, and their targets are not", () => {
    const { at, path } = setUp();
    mkdirSync(at("snapshot"));
    for (const name of ["m.onnx", "m.onnx.data"]) symlinkSync(at(name), at(`snapshot/${name}`));
    expect(graphwright(...fuse(at("snapshot/m.onnx"), at("snapshot/m.onnx"))).status).toBe(0);
    expect(lstatSync(at("snapshot/m.onnx")).isSymbolicLink()).toBe(false);
    expect(weightsIn(at("snapshot/m.onnx"))).toEqual(after);
    expect(weightsIn(path)).toEqual(before);
  });
});

/** Saves in place, and calls `onStep` before each change to the file system. */
async function saveInSteps(path: string, onStep: (call: string) => void) {
  const spies = (["writeFileSync", "fsyncSync", "renameSync", "rmSync"] as const).map((call) => {
    const original = fs[call];
    return vi.spyOn(fs, call).mockImplementation((...parameters) => (onStep(call), original(...parameters)));
  });
  syncBuiltinESMExports();
  try {
    await optimizeFile(path, path, [{ pass: "fuse-constants" }]);
  } finally {
    for (const spy of spies) spy.mockRestore();
    syncBuiltinESMExports();
  }
}

describe.each([false, true])("the path holds the whole old or new model (data file shared: %s)", (isShared) => {
  function setUpWhole() {
    const { at, path, files } = setUp();
    if (isShared) copyFileSync(path, at("other.onnx"));
    const state = () => ({
      weights: weightsIn(path),
      others: isShared ? weightsIn(at("other.onnx")) : before,
      // `onnx.load` refuses a data file that has a second name.
      linked: files().filter((name) => name.endsWith(".data") && statSync(at(name)).nlink > 1),
    });
    return { path, files, state };
  }
  const [old, saved] = [before, after].map((weights) => ({ weights, others: before, linked: [] }));

  test("before each step of an in-place save, which is what a kill would leave", async () => {
    const { path, state } = setUpWhole();
    // A save may swallow what a step throws, so the states are judged afterwards.
    const states = [];
    await saveInSteps(path, () => {
      try {
        states.push(state());
      } catch (error) {
        states.push(error);
      }
    });
    const commit = states.findIndex((each) => !isDeepStrictEqual(each, states[0]));
    expect(commit).toBeGreaterThan(4);
    expect(states).toEqual(states.map((_, step) => (step < commit ? old : saved)));
  });

  test("when the disk is full at any step of it", async () => {
    const outcomes = new Set<string>();
    for (let failing = 1; ; failing++) {
      const { path, files, state } = setUpWhole();
      const untouched = files();
      let steps = 0;
      const saving = saveInSteps(path, (syscall) => {
        if (++steps === failing) throw Object.assign(new Error("ENOSPC"), { code: "ENOSPC", syscall });
      });
      const outcome = await saving.then(
        () => "saved",
        ({ message }) => message.replace(path, "m.onnx"),
      );
      if (outcome === "saved") expect(state()).toEqual(saved);
      else expect([state(), files()]).toEqual([old, untouched]);
      if (steps < failing) break;
      outcomes.add(outcome);
    }
    expect([...outcomes]).toEqual(["Cannot write m.onnx: the disk is full.", "saved"]);
  });
});

test.each(["EBUSY", "EPERM", "EACCES"])(
  "a rename that a virus scanner blocks with %s is tried for many seconds",
  (code) => {
    const { path } = setUp();
    // The pauses before 40 attempts come to 17 s, which the injected fault skips.
    const { status, stderr } = withFault(
      { FAULT: code, FAULT_TIMES: "40", FAULT_CALLS: "renameSync" },
      fuse(path, path),
    );
    expect([status, stderr]).toEqual([0, `injected ${code} into renameSync\n`.repeat(40)]);
    expect(weightsIn(path)).toEqual(after);
  },
);

test("a file that stays in use fails the save, and nothing is left", () => {
  const { path, files } = setUp();
  const { status, stderr } = withFault(
    { FAULT: "EBUSY", FAULT_TIMES: "Infinity", FAULT_CALLS: "renameSync" },
    fuse(path, path),
  );
  expect(stderr).toContain(`Cannot write ${path}: another program is using it.`);
  expect([status, weightsIn(path), files()]).toEqual([2, before, ["m.onnx", "m.onnx.data"]]);
});

test("a folder's name is no location", () => {
  for (const location of [".", "weights/", "a/.."]) expect(locationProblem(location)).toContain("names a folder");
  expect(locationProblem("./weights/a")).toBeUndefined();
});
