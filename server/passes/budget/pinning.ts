import { cloneModel } from "../../ir/clone";
import { Editor } from "../../ir/editor";
import type { Model } from "../../ir/model";
import { tensorType } from "../../ir/type";
import { valuesByName } from "../../measure/verify/dependence";
import type { Data, Values } from "../../runtime/messages";

export interface Pinned {
  readonly model: Model;
  /** The further inputs, from what the original has computed for a sample. */
  readonly feedOf: (reference: Values) => Values;
}

/**
 * A copy of the candidate that reads the values of `names` from inputs. Fed with the original's indices and counts, its
 * outputs have the original's shapes, and can be compared. `example` gives the types.
 */
export function pinned(candidate: Model, names: readonly string[], example: Values): Pinned {
  const { model } = cloneModel(candidate);
  const [editor, values] = [new Editor(model), valuesByName(model.graph)];
  const inputs = names.flatMap((name) => {
    const [value, data] = [values.get(name), example.get(name)];
    if (!value || !data) return [];
    const input = editor.newValue(model.graph, `${name}_pinned`);
    const shape = data.dims.map(() => undefined);
    editor.addDeclaration("input", model.graph, input, tensorType(data.type, shape));
    editor.replaceUses(value, input);
    return { name, input };
  });
  const feedOf = (reference: Values): Values =>
    new Map(
      inputs.flatMap(({ name, input }): [string, Data][] => {
        const data = reference.get(name);
        return data ? [[input.name, data]] : [];
      }),
    );
  return { model, feedOf };
}
