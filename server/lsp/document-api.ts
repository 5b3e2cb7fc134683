import { choicesAt, passActions } from "../ide/actions";
import { diagnosticsOf } from "../ide/diagnostics";
import type { LocatedFinding } from "../ide/locate";
import type { Range } from "../messages";
import { featureApi } from "./feature-api";
import { current, update } from "./open-document";

/** What a document's worker does. It must all be quick, since typing and hovers wait for it. */
export const documentApi = {
  ...featureApi,
  update,
  setOffers: (offers: readonly LocatedFinding[]) => void (current().offers = offers),
  /** Does the work for `diagnostics` ahead of time. */
  analyze: () => current().findings.length,
  diagnostics: () => diagnosticsOf(current().snapshot, current().findings),
  choices: (range: Range) => choicesAt(current().state, current().findings, current().snapshot.spanOf(range)),
  passActions: () => passActions(current().state, current().offers),
};
