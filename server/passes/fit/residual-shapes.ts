// ONNX Runtime fuses a residual Add with its LayerNormalization only if it knows that both addends have one shape, and its
// own inference loses that at the first computed Reshape. No other fusion of the runtime's gains by declared shapes.
import { currentShapes } from "../../analysis/current-shapes";
import { type Dim, sameDim, sameShape } from "../../analysis/shapes";
import type { Editor } from "../../ir/editor";
import { tensorType } from "../../ir/type";
import type { Value } from "../../ir/value";
import type { Target } from "../../targets/target";

/** Where the fused kernel is the slower one, as on a CPU, the runtime is better left in the dark. */
export const gainsByResidualShapes = ({ profile }: Target): boolean =>
  profile.fusedOperators.includes("com.microsoft.SkipLayerNormalization");

/** The runtime first fuses a normalization that is spelled out, which starts with a mean and a difference. */
function isOnlyNormalized({ readers }: Value): boolean {
  const operators = Array.from(readers, ({ opType }) => opType).sort();
  return ["LayerNormalization", "ReduceMean Sub"].includes(operators.join(" "));
}

/** Gives the number of Adds for which it has declared a shape. Axes get one name only if the graph proves them equal. */
export function declareResidualShapes(editor: Editor): number {
  const { graph } = editor.model;
  const shapes = currentShapes(editor.model);
  const symbols: { readonly dim: Dim; readonly name: string }[] = [];
  const declared = (dim: Dim, name: string): number | string => {
    if (typeof dim === "number") return dim;
    const known = symbols.find((each) => sameDim(each.dim, dim));
    if (!known) symbols.push({ dim, name });
    return known?.name ?? name;
  };
  let count = 0;
  for (const node of graph.nodes) {
    const sum = node.is("Add") ? node.outputs[0] : undefined;
    if (!sum || !isOnlyNormalized(sum)) continue;
    const [shape, type] = [shapes.shapeOf(sum), shapes.elementTypeOf(sum)];
    const addends = node.inputs.filter((value) => value !== undefined);
    if (shape?.length !== 3 || !type || !addends.every((value) => sameShape(shapes.shapeOf(value), shape))) continue;
    const missing = addends.filter(({ producer, declarations }) => producer && declarations.length === 0);
    if (missing.length === 0 || shape.every((dim) => typeof dim === "number")) continue;
    // The runtime compares names, so an addend that has a declaration lends the other its own.
    const given = addends.flatMap(({ declarations }) => declarations)[0]?.type;
    const dims =
      given?.kind === "tensor" ? given.shape : shape.map((dim, axis) => declared(dim, `${sum.name}_dim${axis}`));
    if (!dims?.every((dim) => dim !== undefined)) continue;
    for (const value of new Set(missing)) editor.addDeclaration("info", graph, value, tensorType(type, dims));
    count++;
  }
  return count;
}
