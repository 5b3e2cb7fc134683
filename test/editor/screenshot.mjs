// Takes a screenshot of the real editor on a copy of a model.
import { cpSync, readdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { program } from "commander";
import { launchEditor } from "./support/launch.mjs";

const THEMES = { light: "Light Modern", dark: "Dark Modern", contrast: "Default High Contrast" };
/** Colours, squiggles and hovers are painted a little after their data arrives. */
const SETTLE_MS = 2000;

program
  .argument("<model>")
  .argument("<picture>", "the PNG file to write")
  .option("--theme <name>", Object.keys(THEMES).join(", "), "dark")
  .option("--hover <text>", "show the hover at the first place with this text")
  .option("--preview <pass>", "show this pass's preview")
  .option("--graph <search>", "show the graph, with the first hit of this search selected")
  .option("--compare <other>", "compare the model with this one")
  .option("--summary <target>", "show the accelerator summary for this target")
  .option("--tune <samples>", "tune for the CPU on this folder of samples, with the default budget")
  .option("--problems", "show the Problems panel")
  .option("--size <pixels>", "the window's size, such as 1280x720")
  .parse();
const [model, picture] = program.args;
const { theme, hover, preview, graph, compare, summary, tune, problems, size } = program.opts();

const editor = await launchEditor({
  "workbench.colorTheme": THEMES[theme],
  "editor.minimap.enabled": false,
  "breadcrumbs.enabled": false,
  ...(summary && { "graphwright.target": summary }),
});

/** Copies a model, and the data files that are named after it, into the workspace. Returns the copy's path. */
function copyOf(path) {
  for (const name of readdirSync(dirname(path)).filter((name) => name.startsWith(basename(path)))) {
    cpSync(join(dirname(path), name), join(editor.workspace, name), { recursive: true });
  }
  return join(editor.workspace, basename(path));
}

try {
  // A real model can take longer than the small ones of the tests.
  editor.page.setDefaultTimeout(120_000);
  const [width, height] = size?.split("x").map(Number) ?? [];
  if (size) await editor.page.setViewportSize({ width, height });
  const copy = copyOf(model);
  await editor.command("workbench.action.closeSidebar");
  await editor.open(copy);
  if (problems) await editor.command("workbench.actions.view.problems");
  if (preview) await editor.preview(preview);
  if (summary) {
    await editor.startCommand("graphwright.showAcceleratorSummary");
    await editor.webview.locator(".figure").first().waitFor();
  }
  if (tune) {
    copyOf(tune);
    await editor.startCommand("graphwright.tune");
    const pick = (text) => editor.page.locator(".quick-input-list .monaco-list-row", { hasText: text }).first().click();
    await pick(/^\W*cpu/);
    await pick("Fastest");
    await editor.page.getByPlaceholder("25 dB").press("Enter");
    await pick(basename(tune));
    await editor.webview.locator(".chart").first().waitFor({ timeout: 1_800_000 });
    await editor.command("notifications.clearAll");
  }
  if (graph) {
    await editor.command("graphwright.showGraph");
    await editor.webview.locator(".box").first().waitFor();
    await editor.webview.locator(".search input").fill(graph);
    await editor.page.keyboard.press("Enter");
  }
  if (compare) {
    await editor.run(
      ({ commands, Uri }, paths) =>
        commands.executeCommand("graphwright.compareWith", Uri.file(paths[0]), paths.map(Uri.file)),
      [copy, copyOf(compare)],
    );
  }
  if (graph || compare) await editor.webview.locator('.box[aria-selected="true"]').first().waitFor();
  if (hover) {
    await editor.command("workbench.action.focusFirstEditorGroup");
    await editor.page.waitForTimeout(SETTLE_MS);
    await editor.hover(hover);
  }
  await editor.page.mouse.move(0, 0);
  await editor.page.waitForTimeout(SETTLE_MS);
  await editor.page.screenshot({ path: picture });
} finally {
  await editor.close();
}
