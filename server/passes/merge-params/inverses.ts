import { PROTOBUF_LIMIT } from "../../formats/save/overflow";
import { UserError } from "../../ir/errors";
import { allTensors } from "../../ir/walk";
import { formatBytes } from "../../ir/wording";
import { definePass } from "../pass";
import { embedTensors } from "./embed";
import { holderCalls, splitHolder } from "./holder";

/**
 * @pass embed-params
 * Moves every tensor from the data files into the model file, which undoes the holder `store` of `merge-params`.
 */
export const embedParams = definePass({
  id: "embed-params",
  title: "Embed all weights in the model file",
  changes: "nothing",
  options: {},
  places: "parameters",
  actions(model, { dataFile }) {
    const hasExternal = dataFile !== undefined && allTensors(model).some(({ external }) => external);
    return hasExternal ? [{ title: this.title }] : [];
  },
  apply(editor, { selection }) {
    const bytes = allTensors(editor.model).reduce((sum, { byteLength }) => sum + byteLength, 0);
    if (bytes > PROTOBUF_LIMIT) {
      throw new UserError(
        `The weights have ${formatBytes(bytes)}, so they cannot be embedded: protobuf stops at 2.15 GB.`,
      );
    }
    embedTensors(editor, selection);
    return {};
  },
});

/**
 * @pass split-params
 * Turns the outputs of a holder node into initializers again, which undoes the holder `node` of `merge-params`.
 */
export const splitParams = definePass({
  id: "split-params",
  title: "Split the holder node into initializers",
  changes: "nothing",
  options: {},
  places: "parameters",
  actions(model) {
    return holderCalls(model).length > 0 ? [{ title: this.title }] : [];
  },
  apply(editor, { selection }) {
    for (const call of holderCalls(editor.model)) splitHolder(editor, call, selection);
    return {};
  },
});
