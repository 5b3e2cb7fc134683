import { namesInTraining } from "../formats/binary/kept-fields";
import { cloneModel } from "../ir/clone";
import { Editor } from "../ir/editor";
import { UserError } from "../ir/errors";
import type { Model } from "../ir/model";
import { countNodes } from "../ir/walk";

/** The trials of one search together clone about this many nodes at most. */
const MAX_NODES_TRIED = 60_000;

/** How many trials a search may make on this model. The first is always made. */
export const affordableTrials = (model: Model): number => Math.max(1, MAX_NODES_TRIED / countNodes(model));

/** Whether a trial is too dear for what only improves a piece of advice. */
export const isTooLargeToTry = (model: Model): boolean => countNodes(model) > MAX_NODES_TRIED;

/** A clone of the model after `work`, unless that refuses it. */
export function tryOnClone(original: Model, work: (editor: Editor) => unknown): Model | undefined {
  const { model } = cloneModel(original);
  try {
    work(new Editor(model, namesInTraining(model)));
    return model;
  } catch (error) {
    if (error instanceof UserError) return undefined;
    throw error;
  }
}
