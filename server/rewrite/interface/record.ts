// The changes that were made to a model's interface on purpose. They are kept in its metadata, so that `verify` can
// compare the model with its source through them, whenever and wherever it is run.
import * as v from "valibot";
import type { Editor } from "../../ir/editor";
import { knownElementTypes } from "../../ir/element-type";
import type { Model } from "../../ir/model";

export const RECORD_KEY = "graphwright.interface";

export const heads = ["mean-pool", "softmax", "top-k", "last-token"] as const;
export type Head = (typeof heads)[number];
export const USUAL_K = 5;

const count = v.pipe(v.number(), v.safeInteger(), v.minValue(0));
const port = v.string();

const changeSchema = v.variant("kind", [
  v.object({ kind: v.literal("rename"), names: v.array(v.tuple([port, v.string()])) }),
  v.object({ kind: v.literal("retype"), port, type: v.picklist(knownElementTypes) }),
  /** Axis `i` of the new port is axis `perm[i]` of the old one. */
  v.object({ kind: v.literal("layout"), port, perm: v.array(count) }),
  v.object({ kind: v.literal("normalize"), port, mean: v.array(v.number()), scale: v.array(v.number()) }),
  v.object({ kind: v.literal("head"), port, head: v.picklist(heads), k: v.optional(count) }),
  v.object({ kind: v.literal("fix") }),
]);

const recordSchema = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({ version: v.literal(1), changes: v.array(changeSchema) }),
);

export type InterfaceChange = v.InferOutput<typeof changeSchema>;
export type ChangeOf<Kind extends InterfaceChange["kind"]> = Extract<InterfaceChange, { kind: Kind }>;

/** A record that cannot be read counts as empty, so `verify` reports the changes as differences. */
function recordedChanges({ metadata }: Model): InterfaceChange[] {
  const record = v.safeParse(recordSchema, metadata.findLast(([key]) => key === RECORD_KEY)?.[1]);
  return record.success ? record.output.changes : [];
}

export const hasFixedSizes = (model: Model): boolean => recordedChanges(model).some(({ kind }) => kind === "fix");

export function recordChange(editor: Editor, change: InterfaceChange): void {
  const { model } = editor;
  const text = JSON.stringify({ version: 1, changes: [...recordedChanges(model), change] });
  editor.setMetadata([...model.metadata.filter(([key]) => key !== RECORD_KEY), [RECORD_KEY, text]]);
}

/** The changes that `after` has had beyond those of `before`, if its record continues that one. */
export function changesSince(before: Model, after: Model): InterfaceChange[] {
  const [earlier, all] = [recordedChanges(before), recordedChanges(after)];
  return JSON.stringify(earlier) === JSON.stringify(all.slice(0, earlier.length)) ? all.slice(earlier.length) : [];
}
