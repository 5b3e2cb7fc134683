import { checkStructure } from "../analysis/validity/structure";
import { namesInTraining } from "../formats/binary/kept-fields";
import { Editor } from "../ir/editor";
import { UserError } from "../ir/errors";
import type { Finding } from "../ir/finding";
import type { Model } from "../ir/model";
import type { PassSettings } from "./pass";
import { passes } from "./registry";

/** Every pass's findings. A model whose edges cannot be trusted has none, since any offer for it could be wrong. */
export function inspectModel(model: Model, settings: PassSettings): Finding[] {
  if (checkStructure(model).length > 0) return [];
  return passes.flatMap((pass) => [...pass.inspect(model, settings)]);
}

/** The editor with which passes may change the model. `name` is what an error calls it. */
export function editorForPasses(model: Model, name: string): Editor {
  const [fault] = checkStructure(model);
  if (fault) throw new UserError(`${name} is not a valid model, so no pass can run on it. ${fault.message}`);
  return new Editor(model, namesInTraining(model));
}
