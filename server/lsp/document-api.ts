import { choicesAt } from "../ide/actions";
import { codeLensesOf } from "../ide/code-lenses";
import { diagnosticsOf } from "../ide/diagnostics";
import { firstDrawing } from "../ide/graph/picture";
import type { Inspection } from "../ide/inspection";
import { runsKey } from "../ide/measurement-key";
import { answered } from "../ide/pass-actions";
import { runSettingsOf } from "../ide/run-settings";
import type { ActionRef, Range } from "../protocol";
import { featureApi } from "./feature-api";
import { close, current, select, update } from "./open-document";

/** What a document's worker does. It must all be quick, since typing and hovers wait for it. */
export const documentApi = {
  ...featureApi,
  select,
  update,
  close,
  setInspection: (inspection: Inspection) => void (current().inspection = inspection),
  /** Does the work for `diagnostics` ahead of time, and gives the data files that the text refers to. */
  analyze(): string[] {
    current().analyze();
    return [...(current().snapshot.ids?.locations ?? [])];
  },
  /** Faults rest on exact shapes, and hovers on typical ones. */
  // eslint-disable-next-line @typescript-eslint/no-meaningless-void-operator -- The getter infers the shapes.
  prepareHovers: () => void current().snapshot.shapes,
  diagnostics: () => diagnosticsOf(current().snapshot, current().findings),
  choices: (range: Range) => choicesAt(current().snapshot, current().findings, current().snapshot.spanOf(range)),
  firstDrawing: (showsHelpers: boolean) => firstDrawing(current().snapshot, showsHelpers),
  codeLenses: () => codeLensesOf(current().snapshot, current().inspection.findings),
  answered: (action: ActionRef, answer: string) => answered(action, answer, current().state.environment.settings),
  runsKey: () => runsKey(runSettingsOf(current().state)),
  passActions(): ActionRef[] {
    const { state, inspection } = current();
    return inspection.actions.map((action) => ({ ...action, uri: state.uri, version: state.version }));
  },
};
