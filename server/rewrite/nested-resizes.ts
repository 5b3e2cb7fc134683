import { currentShapes } from "../analysis/current-shapes";
import { literalOf } from "../analysis/literals";
import type { Shapes } from "../analysis/shapes";
import type { Editor } from "../ir/editor";
import type { Node } from "../ir/node";
import { tensorType } from "../ir/type";
import { allGraphs } from "../ir/walk";

const [SCALES, SIZES] = [2, 3];
const OPTIONAL_SCALES_SINCE = 13;

/**
 * Call after a rewrite that may make a subgraph read outer constants. ONNX's checker cannot see their values from
 * inside. Other operators then merely lose their shapes, but a `Resize` is rejected unless the checker knows which of
 * `scales` and `sizes` is empty, and how long `sizes` is. So this spells both out.
 */
export function keepNestedResizesValid(editor: Editor): void {
  const { model, log } = editor;
  const subgraphs = allGraphs(model).filter(({ parent }) => parent);
  const resizes = subgraphs.flatMap(({ nodes }) => nodes.filter((node) => node.is("Resize") && node.inputs[SIZES]));
  if (resizes.length === 0) return;
  const changed = new Set([...log.nodesBefore.keys(), ...log.nodes.added].map(({ graph }) => graph));
  const changedSubgraphs = subgraphs.filter((graph) => changed.has(graph));
  const affected = resizes.filter((resize) => changedSubgraphs.some((graph) => graph.encloses(resize.graph)));
  if (affected.length === 0) return;

  let shapes: Shapes | undefined;
  for (const resize of affected) {
    omitEmptyOuterInputs(editor, resize);
    const sizes = resize.inputs[SIZES];
    if (!sizes?.producer || !sizes.graph.parent || sizes.declarations.length > 0 || literalOf(model, sizes)) continue;
    shapes ??= currentShapes(model);
    const [length] = shapes.shapeOf(sizes) ?? [];
    if (typeof length === "number") editor.addDeclaration("info", sizes.graph, sizes, tensorType("int64", [length]));
  }
}

function omitEmptyOuterInputs(editor: Editor, resize: Node): void {
  const { model } = editor;
  if ((model.opset("", resize.graph) ?? 0) < OPTIONAL_SCALES_SINCE) return;
  for (const index of [SCALES, SIZES]) {
    const input = resize.inputs[index];
    const isEmptyAndOuter = input && input.graph !== resize.graph && literalOf(model, input)?.elementCount === 0;
    if (isEmptyAndOuter) editor.setInput(resize, index, undefined);
  }
}
