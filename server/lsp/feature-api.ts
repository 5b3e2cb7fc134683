import { hoverAt } from "../ide/hover";
import type { Position } from "../messages";
import { current } from "./open-document";

/** The worker's half of `language-features`. */
export const featureApi = {
  hover(position: Position) {
    const { snapshot, findings } = current();
    return hoverAt(snapshot, findings, snapshot.offsetAt(position));
  },
};
