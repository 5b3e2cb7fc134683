import { Pins } from "../../analysis/pins";
import { attribute } from "../../ir/attribute";
import type { Editor } from "../../ir/editor";
import { keyOfValue, type Selection } from "../../ir/finding";
import type { Model } from "../../ir/model";
import type { Node } from "../../ir/node";
import type { ExternalPlacement, Tensor } from "../../ir/tensor";
import type { Value } from "../../ir/value";
import { allGraphs } from "../../ir/walk";
import { renameShadowing } from "../../rewrite/shadowing";
import { embedTensors } from "./embed";
import { classify, isParameter, storedValues } from "./parameters";

/** Moves every parameter to the data file `location`, and every other tensor into the model file. */
export function storeParameters(editor: Editor, location: string, keep: readonly string[], selection: Selection): void {
  const { model } = editor;
  const kept = new Set(keep);
  const isKept = ({ name }: Node): boolean => name !== "" && kept.has(name);
  const parameters = allGraphs(model)
    .flatMap(storedValues)
    .filter((value) => !selection.except.has(keyOfValue(model, value)))
    .map((value) => classify(model, value))
    .filter(isParameter);
  embedTensors(editor, selection, new Set(parameters.map(({ tensor }) => tensor)));
  // A node with a name to keep stays a node.
  const lifted = parameters
    .map(({ value }) => value)
    .filter((value) => value.producer && canHaveInitializers(model, value) && !isKept(value.producer));
  renameShadowing(editor, lifted, new Pins(model, keep));
  for (const { producer } of lifted) if (producer) editor.removeNode(producer);
  const external: ExternalPlacement = { location, repack: true };
  for (const { value, tensor } of parameters) setTensor(editor, value, tensor.with({ external }));
}

/** A function cannot have initializers, and before IR 4 a subgraph would have to list them as inputs. */
function canHaveInitializers(model: Model, { graph }: Value): boolean {
  return graph === model.graph || (graph.parent !== undefined && model.irVersion >= 4);
}

export function setTensor(editor: Editor, value: Value, tensor: Tensor): void {
  if (value.producer) editor.setAttributes(value.producer, [attribute.tensor("value", tensor)]);
  else editor.setInitializer(value, tensor.with({ name: "" }));
}
