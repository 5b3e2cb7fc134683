import { UserError } from "../../ir/errors";
import type { Model } from "../../ir/model";
import type { Declaration } from "../../ir/value";
import { quoted } from "../../ir/wording";
import { addHead as add, suitsHead } from "../../rewrite/interface/heads";
import { type Head, heads, recordChange, USUAL_K } from "../../rewrite/interface/record";
import { definePass, type PassAction } from "../pass";
import { convertiblePortAt } from "./conversions";
import { HEAD_CHOICES, headOptions } from "./options";

const titles: Readonly<Record<Head, string>> = {
  "mean-pool": "Pool the tokens of OUTPUT into one normalized embedding",
  softmax: "Turn OUTPUT into probabilities",
  "top-k": "Give only the largest entries of OUTPUT",
  "last-token": "Give only the last token of OUTPUT",
};

const titleOf = (kind: Head, output: string): string => titles[kind].replace("OUTPUT", () => quoted(output));

const suits = (kind: Head, { type }: Declaration): boolean => type?.kind === "tensor" && suitsHead(kind, type);

/** If none suits, the first output serves to say why. */
const outputFor = ({ graph: { outputs } }: Model, kind: Head): string =>
  (outputs.find((output) => suits(kind, output)) ?? outputs[0])?.value.name ?? "";

/**
 * @pass add-head
 * Replaces an output with the result of a ready-made head.
 *
 * - `mean-pool` takes `[batch, tokens, features]` and gives `sentence_embedding`, the mean over the real tokens, scaled
 *   to length 1.
 * - `last-token` takes the same shape and gives `last_logits`, those of the last real token. It needs opset 12, and
 *   works with padding on either side and with a cache.
 * - `softmax` takes scores and gives `probabilities`.
 * - `top-k` takes scores and gives `top_values` and `top_indices`, the largest first.
 *
 * The real tokens are those marked with 1 by an input of shape `[batch, tokens]` that has `mask` in its name. Without
 * such an input, all tokens count. Scores have their classes on the last axis, or from rank 4 on, on axis 1.
 */
export const addHead = definePass({
  id: "add-head",
  title: "Add a head to an output",
  changes: "interface",
  options: headOptions,
  actionsAt(model, cursor) {
    const port = convertiblePortAt(model, cursor);
    if (port?.role !== "output") return [];
    const { name } = port.value;
    const asksK = { option: "topK", help: "How many entries to give.", suggestion: String(USUAL_K) };
    return heads
      .filter((kind) => suits(kind, port))
      .map((kind): PassAction => ({
        title: titleOf(kind, name),
        options: { head: [kind], headOn: name },
        ...(kind === "top-k" && { asks: asksK }),
      }));
  },
  titleFor: ({ topK = USUAL_K, headOn }) => `Give only the ${topK} largest entries of ${quoted(headOn)}`,
  apply(editor, { head: kinds, headOn, topK }) {
    const [first] = kinds;
    if (!first) throw new UserError(`Name a head, as in --head softmax. ${HEAD_CHOICES}`);
    let port = headOn || outputFor(editor.model, first);
    const notes = kinds.map((kind) => {
      const change = { kind: "head", port, head: kind, ...(kind === "top-k" && { k: topK ?? USUAL_K }) } as const;
      const { outputs, note } = add(editor, change);
      recordChange(editor, change);
      port = outputs[0]?.name ?? port;
      return note;
    });
    return { notes };
  },
});
