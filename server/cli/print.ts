import { currentShapes } from "../analysis/current-shapes";
import { neighbourhood, nodesInModule, nodesNamed } from "../analysis/neighbourhood";
import { formatInferred, type Shapes } from "../analysis/shapes";
import { notesOnSymbols } from "../api/symbols";
import { loadModelFile, loadWithoutData } from "../formats/load";
import type { NodeComment } from "../formats/text/print-model";
import { printNodes, printPlainView } from "../formats/view/print-plain";
import { printView } from "../formats/view/print-view";
import { UserError } from "../ir/errors";
import type { Node } from "../ir/node";
import type { Value } from "../ir/value";
import { allNodes } from "../ir/walk";
import { printable } from "../ir/wording";
import { ExitStatus, printNotes, printResult } from "./outcome";

const DEFAULT_DEPTH = 2;

export interface PrintOptions {
  readonly module?: string;
  readonly around?: string;
  readonly depth?: number;
  readonly shapes?: boolean;
  readonly dims?: Readonly<Record<string, number>>;
  readonly ids: boolean;
}

/**
 * @command print
 * The text is [the view](docs/reference/view.md) that the editor shows. For text that can be read back, use `convert`.
 * `--module` takes dots as well as slashes. `--around` takes the end of a name, as in `layer.0/fc/Add`, and marks that
 * node with `<-`.
 */
export function print(path: string, options: PrintOptions): number {
  const { module, around, depth, dims, ids } = options;
  if (depth !== undefined && around === undefined) throw new UserError("--depth needs --around.");
  const isPart = module !== undefined || around !== undefined;
  const loaded = ids && !isPart ? loadModelFile(path) : loadWithoutData(path);
  const { model } = loaded;
  printNotes(notesOnSymbols(model, dims));
  const shapes = options.shapes || dims ? currentShapes(model, dims ?? {}) : undefined;
  const typeOf = shapes && ((value: Value): string => typeText(shapes, value));
  const comment = typeOf && outputTypes(typeOf);
  if (!isPart) {
    printResult(ids ? printView(loaded, undefined, { comment }) : printPlainView(model, comment));
    return ExitStatus.done;
  }

  const centre = around === undefined ? [] : nodesNamed(model, around);
  const chosen =
    module === undefined ? neighbourhood(centre, depth ?? DEFAULT_DEPTH) : new Set(nodesInModule(model, module));
  const marked = (node: Node): string => [comment?.(node), centre.includes(node) && "<-"].filter(Boolean).join("  ");
  const nodes = allNodes(model).filter((node) => chosen.has(node));
  printResult(printNodes(model, nodes, { comment: marked, typeOf }));
  return ExitStatus.done;
}

function typeText(shapes: Shapes, value: Value): string {
  return printable(formatInferred(shapes.typeOf(value)));
}

/** A constant's own line says its type. */
function outputTypes(typeOf: (value: Value) => string): NodeComment {
  return (node) =>
    node.is("Constant") && node.tensor("value")
      ? ""
      : node.outputs.flatMap((output) => (output ? typeOf(output) : [])).join(", ");
}
