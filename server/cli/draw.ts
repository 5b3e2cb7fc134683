import { extname } from "node:path";
import { settingsOf, type SettingsOptions } from "../api/settings";
import { initialExpansion, openToDepth } from "../draw/graph/expansion";
import { palettes } from "../draw/palette";
import { sceneOf } from "../draw/graph/scene";
import { svgOf } from "../draw/svg";
import { explained } from "../formats/files/file-errors";
import { writeWhole } from "../formats/files/replace";
import { loadModel } from "../formats/load";
import { overlayOf } from "../ide/graph/overlays";
import { treeOf } from "../ide/graph/picture";
import { UserError } from "../ir/errors";
import { counted, grouped } from "../ir/wording";
import type { ExportTheme } from "../protocol";
import { DEFAULT_TARGET } from "../targets/load";
import { ExitStatus, printNotes } from "./outcome";

/** A file can hold more than a panel, since nobody waits on each click. */
const MAX_BOXES = 3000;

export interface DrawOptions extends SettingsOptions {
  readonly output: string;
  readonly depth?: number;
  readonly helpers?: boolean;
  readonly overlay?: "partitions" | "compute" | "memory";
  readonly theme: ExportTheme;
}

/**
 * @command draw
 * The drawing is that of [the graph view](docs/reference/editor.md#the-graph-view), with no script, style sheet or
 * link. `--depth` opens groups as far as 3,000 boxes allow.
 */
export function draw(path: string, options: DrawOptions): number {
  const { output, depth, helpers = false, overlay, theme } = options;
  if (extname(output).toLowerCase() !== ".svg") throw new UserError(`${output} must end in .svg.`);
  const settings = settingsOf({ target: DEFAULT_TARGET, ...options }, path);
  const model = loadModel(path);
  const { root } = treeOf(model, settings.dims, helpers);
  const expansion = depth === undefined ? initialExpansion(root) : openToDepth(root, depth, MAX_BOXES);
  const scene = sceneOf(model, expansion, palettes[theme], overlay && overlayOf(overlay, model, settings));
  const svg = Buffer.from(svgOf(scene, palettes[theme]));
  explained("write", output, () => writeWhole(output, (sink) => sink.write(svg)));

  const held = expansion.visible.filter(
    (item) => item.canOpen && !expansion.isOpen(item) && item.path.length <= (depth ?? 0),
  );
  if (held.length > 0)
    printNotes([`Left ${counted(held.length, "group")} closed, to stay within ${grouped(MAX_BOXES)} boxes.`]);
  return ExitStatus.done;
}
