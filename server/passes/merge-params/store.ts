import { attribute } from "../../ir/attribute";
import type { Editor } from "../../ir/editor";
import type { Model } from "../../ir/model";
import type { ExternalPlacement, Tensor } from "../../ir/tensor";
import type { Value } from "../../ir/value";
import { allGraphs } from "../../ir/walk";
import { storedTensor } from "../../analysis/literals";
import { classify, isParameter, storedValues } from "./parameters";

/** Moves every parameter to the data file `location`, and every other tensor into the model file. */
export function storeParameters(editor: Editor, location: string, keep: readonly string[]): void {
  const { model } = editor;
  const kept = new Set(keep);
  for (const value of allGraphs(model).flatMap(storedValues)) {
    const found = classify(model, value);
    if (!isParameter(found)) {
      embed(editor, value);
      continue;
    }
    const external: ExternalPlacement = { location, repack: true };
    const { producer } = value;
    // A node with a name to keep stays a node.
    if (producer && canHaveInitializers(model, value) && !(producer.name && kept.has(producer.name)))
      editor.removeNode(producer);
    setTensor(editor, value, found.tensor.with({ external }));
  }
}

/** Saves the value's tensor in the model file itself. */
export function embed(editor: Editor, value: Value): void {
  const tensor = storedTensor(value);
  if (tensor?.external && tensor.problem === undefined) setTensor(editor, value, tensor.with({ external: undefined }));
}

/** A function has none, and before IR 4 a subgraph's would have to be its inputs. */
function canHaveInitializers(model: Model, { graph }: Value): boolean {
  return graph === model.graph || (graph.parent !== undefined && model.irVersion >= 4);
}

function setTensor(editor: Editor, value: Value, tensor: Tensor): void {
  if (value.producer) editor.setAttributes(value.producer, [attribute.tensor("value", tensor)]);
  else editor.setInitializer(value, tensor.with({ name: "" }));
}
