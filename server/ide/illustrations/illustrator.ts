import type { Changes } from "../../draw/changes";
import type { Locate } from "../../draw/sketch";
import type { Gain } from "../../ir/finding";
import type { ActionRef, Preview } from "../../messages";
import type { Snapshot } from "../snapshot";

export interface Illustration extends Pick<Preview, "comparison" | "charts"> {
  /** What the action saves besides nodes and bytes. */
  readonly gain?: Gain;
}

/** Looks at the model before an action. What it returns is called once the action has changed that same model. */
export type Illustrator = (snapshot: Snapshot, action: ActionRef, locate: Locate) => (changes: Changes) => Illustration;
