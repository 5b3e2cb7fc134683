import { execFileSync, spawnSync } from "node:child_process";
import { copyFileSync, mkdirSync, mkdtempSync } from "node:fs";
import { join } from "node:path";
import { expect, test as base } from "vitest";
import { example } from "../../../scripts/profile.mjs";
import { labPython } from "../../support/lab";
import { launchEditor } from "./launch.mjs";

/** Every test file shares one editor. Each test gets it with no tab open, and a folder of its own in the workspace. */
export const test = base
  // eslint-disable-next-line no-empty-pattern -- vitest reads a fixture's dependencies from this pattern.
  .extend("sharedEditor", { scope: "worker" }, async ({}, { onCleanup }) => {
    const editor = await launchEditor();
    onCleanup(() => editor.close());
    return editor;
  })
  .extend("editor", ({ sharedEditor, task }, { onCleanup }) => {
    onCleanup(async () => {
      if (task.result?.state === "fail") {
        await sharedEditor.page.screenshot({ path: `.vscode-test/failures/${task.name.replace(/\W+/g, "-")}.png` });
      }
      await sharedEditor.reset();
    });
    return sharedEditor;
  })
  .extend("folder", ({ sharedEditor }) => mkdtempSync(join(sharedEditor.workspace, "case-")));

export function python(script: string, ...parameters: string[]) {
  return execFileSync(labPython, ["-c", `import sys, onnx\n${script}`, ...parameters], { encoding: "utf8" });
}

/** Copies the bundled example into `folder`, with its weights inline or in a data file. */
export function placeExample(folder: string, name = "model.onnx", weights: "inline" | "external" = "inline") {
  const path = join(folder, name);
  mkdirSync(folder, { recursive: true });
  if (weights === "inline") copyFileSync(example, path);
  else {
    const script = "onnx.save(onnx.load(sys.argv[1]), sys.argv[2], save_as_external_data=True, location=sys.argv[3])";
    python(script, example, path, `${name}.data`);
  }
  return path;
}

/** ONNX Runtime's verdict on `path` against the example: "same", or the cause of the difference. */
export function outputsOf(path: string, original: string = example) {
  const judge = spawnSync(labPython, ["test/lab/same_outputs.py", original, path, "--exact"], { encoding: "utf8" });
  return judge.stdout.trim() || judge.stderr;
}

/** A digest of each initializer, by name, as ONNX's own reader sees it. */
export function weightsOf(path: string): Record<string, string> {
  const script = `import hashlib, json
tensors = onnx.load(sys.argv[1]).graph.initializer
print(json.dumps({t.name: hashlib.sha1(onnx.numpy_helper.to_array(t).tobytes()).hexdigest() for t in tensors}))`;
  return JSON.parse(python(script, path));
}

/** Accepts the path that a dialog for saving proposes. */
export async function accept(editor, name: string) {
  const input = editor.page.locator(".quick-input-widget input:visible").last();
  await editor.page.locator(".quick-input-list .monaco-list-row", { hasText: ".." }).first().waitFor();
  await expect.poll(() => input.inputValue()).toContain(name);
  await input.press("Enter");
}
