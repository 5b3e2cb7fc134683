import type { Changes } from "../../draw/changes";
import type { Locate } from "../../draw/sketch";
import type { Gain } from "../../ir/finding";
import type { Model } from "../../ir/model";
import type { ActionRef, DrawnPlace, Preview } from "../../messages";
import type { PassSettings } from "../../passes/pass";

export type PlaceDrawings = Pick<DrawnPlace, "excerpt" | "details">;

/** One entry in the list of changes, which is drawn only when the user steps to it. */
export interface Place extends Omit<DrawnPlace, keyof PlaceDrawings> {
  readonly draw: (context: number) => PlaceDrawings;
}

export interface Illustration extends Pick<Preview, "comparison" | "charts"> {
  readonly places: readonly Place[];
  /** What the action saves besides nodes and bytes. */
  readonly gain?: Gain;
}

/** An action that is about to be carried out. */
export interface Occasion {
  readonly model: Model;
  readonly action: ActionRef;
  /** With what the action leaves out. */
  readonly settings: PassSettings;
  readonly locate: Locate;
}

/** Looks at the model before an action. What it returns is called once the action has changed that same model. */
export type Illustrator = (occasion: Occasion) => (changes: Changes) => Illustration;
