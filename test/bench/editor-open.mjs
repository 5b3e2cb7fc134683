// The time from a click on a model until its text is on screen. Usage: npm run bench:editor -- MODEL
import { symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { performance } from "node:perf_hooks";
import { launchEditor } from "../editor/support/launch.mjs";

const TARGET_SECONDS = 2;
const RUNS = ["first model, with the server's start", "second model", "third model"];

const [model] = process.argv.slice(2);
if (!model) throw new Error("Name a model with inline weights, such as the lab's stress/weights_1gb.onnx.");

const editor = await launchEditor();
try {
  for (const [index, run] of RUNS.entries()) {
    const path = join(editor.workspace, `model${index}.onnx`);
    symlinkSync(resolve(model), path);
    // Lets the workbench finish starting, as it has by the time a user clicks.
    await editor.page.waitForTimeout(3000);
    const start = performance.now();
    await editor.click(path);
    await editor.page.waitForFunction("document.querySelector('.view-lines')?.textContent.includes('ir_version')");
    const seconds = (performance.now() - start) / 1000;
    console.log(`${run}: ${seconds.toFixed(2)} s (target ${TARGET_SECONDS} s)`);
    await editor.reset();
  }
} finally {
  await editor.close();
}
