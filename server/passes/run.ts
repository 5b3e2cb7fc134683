import { checkStructure } from "../analysis/validity/structure";
import { namesInTraining } from "../formats/binary/kept-fields";
import { Editor } from "../ir/editor";
import { UserError } from "../ir/errors";
import type { Finding } from "../ir/finding";
import type { Model } from "../ir/model";
import type { Pass, PassSettings } from "./pass";
import { defaultPipeline, passes } from "./registry";

/**
 * Every pass's findings, for a report: without the action and the message of each member, which can outweigh the model.
 * A model whose edges cannot be trusted has none, since any offer for it could be wrong.
 */
export function inspectModel(model: Model, settings: PassSettings): Finding[] {
  if (checkStructure(model).length > 0) return [];
  const asWhole = (finding: Finding): Finding => ({ ...finding, memberActions: undefined, memberMessages: undefined });
  return passes.flatMap((pass) => Array.from(pass.inspect(model, settings), asWhole));
}

/** The model, provided that passes can trust its edges. `name` is what an error calls it. */
export function requireSoundStructure(model: Model, name: string): Model {
  const [fault] = checkStructure(model);
  if (fault) throw new UserError(`${name} is not a valid model, so no pass can run on it. ${fault.message}`);
  return model;
}

export function editorForPasses(model: Model, name: string): Editor {
  return new Editor(requireSoundStructure(model, name), namesInTraining(model));
}

const MOST_ROUNDS = 8;

/**
 * Simplifying can make a call's argument constant, which lets it be specialized, so a model with functions goes round
 * until nothing changes. `onPass` hears of each pass as it begins.
 */
export function runDefaultPipeline(editor: Editor, settings: PassSettings, onPass?: (pass: Pass) => void): void {
  const { model } = editor;
  for (let round = 0, revision = -1; round < MOST_ROUNDS && revision !== model.revision; round++) {
    revision = model.revision;
    for (const pass of defaultPipeline) {
      onPass?.(pass);
      pass.apply(editor, "all", settings);
    }
    if (model.functions.length === 0) return;
  }
}
