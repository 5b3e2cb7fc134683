import { cp, mkdtemp, readFile, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { commands, Disposable, Uri, ViewColumn, window } from "vscode";
import { complain } from "./notices";
import { textTabs } from "./tabs";
import { viewOf } from "./view-uri";

interface WalkthroughStep {
  /** A file of media/examples. */
  readonly example: string;
  /** A folder of media/examples, which is copied beside it. */
  readonly samples?: string;
  /** What to run once the example's text has the focus. */
  readonly command?: string;
}

/** The walkthrough's buttons. Each opens its example first, so that the steps work in any order. */
const WALKTHROUGH_STEPS: Readonly<Record<string, WalkthroughStep>> = {
  "graphwright.tour.open": { example: "tiny_lm.onnx" },
  "graphwright.tour.reasons": { example: "tiny_lm.onnx", command: "workbench.action.problems.focus" },
  "graphwright.tour.optimize": { example: "tiny_lm.onnx", command: "graphwright.optimize" },
  "graphwright.tour.accelerator": { example: "tiny_cnn.onnx", command: "graphwright.showAcceleratorSummary" },
  "graphwright.tour.graph": { example: "tiny_cnn.onnx", command: "graphwright.showGraph" },
  "graphwright.tour.tune": { example: "shapes.onnx", samples: "shapes.samples", command: "graphwright.tune" },
};

/** Registers the commands that open the bundled examples, always as copies in a temporary folder. */
export function registerExamples(extension: Uri): Disposable {
  const copies = new Map<string, string>();

  /**
   * Returns a copy of the example. If the user has saved over the last copy, a new one is made, since the steps
   * describe the original.
   */
  async function copyOf({ example, samples }: WalkthroughStep): Promise<Uri> {
    const original = await readFile(join(extension.fsPath, "media/examples", example));
    const last = copies.get(example);
    if (last !== undefined && (await holds(last, original))) return Uri.file(last);
    const copy = join(await mkdtemp(join(tmpdir(), "graphwright-example-")), example);
    await writeFile(copy, original);
    if (samples)
      await cp(join(extension.fsPath, "media/examples", samples), join(dirname(copy), samples), { recursive: true });
    copies.set(example, copy);
    return Uri.file(copy);
  }

  async function visit(step: WalkthroughStep, column: ViewColumn): Promise<void> {
    const view = viewOf(await copyOf(step));
    const open = textTabs().find(({ uri }) => uri.toString() === view.toString());
    await window.showTextDocument(view, { viewColumn: open?.tab.group.viewColumn ?? column });
    if (step.command) await commands.executeCommand(step.command);
  }

  const register = (name: string, step: WalkthroughStep, column: ViewColumn): Disposable =>
    commands.registerCommand(name, () => visit(step, column).catch(complain));

  return Disposable.from(
    register("graphwright.openExample", { example: "tiny_lm.onnx" }, ViewColumn.Active),
    // The walkthrough stays on view in the first column.
    ...Object.entries(WALKTHROUGH_STEPS).map(([name, step]) => register(name, step, ViewColumn.Two)),
  );
}

function holds(path: string, bytes: Buffer): Promise<boolean> {
  return readFile(path).then(
    (found) => found.equals(bytes),
    () => false,
  );
}
