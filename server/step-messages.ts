// The part of the protocol for stepping through a preview, and for leaving places out of its action.
import type { ActionRef, Excerpt } from "./messages";

/** A context of 0 is the changes alone, and this one adds what explains them. Each further one adds neighbours. */
export const USUAL_CONTEXT = 1;
export const MOST_CONTEXT = 5;

export interface Step {
  /** Into `Preview.places`. */
  readonly index: number;
  readonly context: number;
}

/** A stretch of the places in the action's preview. */
export interface PlacesWanted {
  readonly action: ActionRef;
  readonly start: number;
  readonly count: number;
  readonly context: number;
}

export interface LeftOut {
  /** Plain text, with names between backticks. */
  readonly title: string;
  readonly names: readonly string[];
}

/** It can go into `ActionRef.leftOut`, unless it has no names. */
export interface DrawnPlace extends LeftOut {
  readonly excerpt: Excerpt;
}

export interface LeftOutState {
  /** False if the action changes some of the place's names all the same. */
  readonly isHeld: boolean;
  /** Plain text, with names between backticks. */
  readonly message: string;
}
