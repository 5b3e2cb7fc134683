// Takes a screenshot of the real editor on a copy of a model. See docs/editor.md.
import { copyFileSync, readdirSync } from "node:fs";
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
  .option("--problems", "show the Problems panel")
  .parse();
const [model, picture] = program.args;
const { theme, hover, preview, problems } = program.opts();

const editor = await launchEditor({
  "workbench.colorTheme": THEMES[theme],
  "editor.minimap.enabled": false,
  "breadcrumbs.enabled": false,
});
try {
  // The model, and data files that are named after it.
  for (const name of readdirSync(dirname(model)).filter((name) => name.startsWith(basename(model)))) {
    copyFileSync(join(dirname(model), name), join(editor.workspace, name));
  }
  await editor.command("workbench.action.closeSidebar");
  await editor.open(join(editor.workspace, basename(model)));
  if (problems) await editor.command("workbench.actions.view.problems");
  if (preview) await editor.preview(preview);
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
