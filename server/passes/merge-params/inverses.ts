import { PROTOBUF_LIMIT } from "../../formats/save/overflow";
import { UserError } from "../../ir/errors";
import { CodeTable } from "../../ir/finding";
import { allTensors } from "../../ir/walk";
import { formatBytes } from "../../ir/wording";
import type { Pass } from "../pass";
import { embedTensors } from "./embed";
import { holderCalls, splitHolder } from "./holder";

/** Undoes the store. */
export const embedParams: Pass = {
  codes: new CodeTable("embed-params", {}),
  title: "Embed all weights in the model file",
  inspect: () => [],
  onRequest(model, { dataFile }) {
    const hasExternal = dataFile !== undefined && allTensors(model).some(({ external }) => external);
    return hasExternal ? [{ key: "embed", title: this.title }] : [];
  },
  apply(editor, _selection, settings) {
    const bytes = allTensors(editor.model).reduce((sum, { byteLength }) => sum + byteLength, 0);
    if (bytes > PROTOBUF_LIMIT) {
      throw new UserError(
        `The weights have ${formatBytes(bytes)}, so they cannot be embedded: protobuf stops at 2.15 GB.`,
      );
    }
    embedTensors(editor, settings);
  },
};

/** Undoes the holder node. */
export const splitParams: Pass = {
  codes: new CodeTable("split-params", {}),
  title: "Split the holder node into initializers",
  inspect: () => [],
  onRequest(model) {
    return holderCalls(model).length > 0 ? [{ key: "split", title: this.title }] : [];
  },
  apply(editor, _selection, settings) {
    for (const call of holderCalls(editor.model)) splitHolder(editor, call, settings);
  },
};
