// The precisions that a plan gives to nodes, and their conversion.
import { literalOf } from "../../analysis/literals";
import type { Editor } from "../../ir/editor";
import type { Model } from "../../ir/model";
import type { Node } from "../../ir/node";
import type { Value } from "../../ir/value";
import { allNodes } from "../../ir/walk";
import type { Level } from "../budget/units";
import type { Treatment } from "./assignment";
import { convert, type Converted } from "./convert";
import { compares, onlyMoves, readsOnlyShape } from "./operators";
import type { Signatures } from "./signatures";
import { isWeight } from "./tensors";

export const levels = {
  half: { id: "float16", label: "float16" },
  /** The runtime casts the weights back once, when it loads the model. */
  stored: { id: "stored", label: "float32 (float16 weights)", isFull: true },
  onlyWeights: { id: "weights", label: "float16 weights" },
  full: { id: "float32", label: "float32", isFull: true },
} satisfies Record<string, Level>;

export const weightsOf = (model: Model, node: Node): Value[] =>
  [...new Set(node.inputs)].filter((input): input is Value => {
    const tensor = input && literalOf(model, input);
    return isWeight(tensor) && tensor?.elementType === "float";
  });

/** The ports of such a node follow from the nodes in its body. */
export const hasBody = (model: Model, node: Node): boolean =>
  node.subgraphs.length > 0 || model.functionCalledBy(node) !== undefined;

/** Whether a plan gives the node a level. One with a body has a level only for the sake of the weights that it is given. */
export function hasLevel({ model, concerns }: Signatures, node: Node): boolean {
  if (node.is("Constant") || readsOnlyShape(node)) return false;
  return hasBody(model, node)
    ? weightsOf(model, node).length > 0
    : node.inputs.some(concerns) || node.outputs.some(concerns);
}

/** The id of each node's level. A node that the plan does not know has `undefined`, and stays as it is. */
export type Levels = ReadonlyMap<Node, string | undefined>;

export interface LevelledConversion {
  readonly levels: Levels;
  readonly isOnlyWeights: boolean;
  readonly ports: ReadonlySet<Value>;
  readonly keep: readonly string[];
}

export function convertToLevels(editor: Editor, conversion: LevelledConversion): Converted {
  const { model } = editor;
  const treatmentOf = (node: Node): Treatment => {
    if (!conversion.levels.has(node)) return conversion.isOnlyWeights ? "store" : "either";
    const level = conversion.levels.get(node);
    if (level === levels.stored.id || level === levels.onlyWeights.id) return "store";
    if (level !== levels.half.id) return "keep";
    if (hasBody(model, node)) return "either";
    return (onlyMoves(node) || compares(node)) && weightsOf(model, node).length === 0 ? "either" : "convert";
  };
  // A weight's type changes during the conversion, so all treatments are settled before.
  const treatments = new Map(allNodes(model).map((node) => [node, treatmentOf(node)]));
  return convert(editor, { ...conversion, to: "float16", treatmentOf: (node) => treatments.get(node) ?? "either" });
}
