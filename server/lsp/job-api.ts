import { keepSpare } from "../formats/view/places";
import { Storage } from "../formats/view/storage";
import { openView } from "../formats/view/view";
import { acceleratorReport, builtInTargets, exportDocumentParts } from "../ide/accelerator";
import { inspectDocument } from "../ide/inspection";
import { editsFor } from "../ide/perform";
import { drawPlaces, previewOf } from "../ide/preview";
import { extractSelection, saveDocument } from "../ide/saving";
import { type DocumentState, type Environment, Snapshot } from "../ide/snapshot";
import { verifyDocument } from "../ide/verification";

/** Work that may take long. Each call has a worker to itself, and relies on nothing that an earlier one left there. */
export const jobApi = {
  openModel: (path: string, { storage, trusted }: Environment) => openView(path, new Storage(storage), trusted),
  saveModel: saveDocument,
  keepSpare: (path: string, storage: string) => keepSpare(new Storage(storage), path),
  inspect: (state: DocumentState) => inspectDocument(new Snapshot(state)),
  editsFor,
  previewOf,
  drawPlaces,
  verifyDocument,
  extractSelection,
  builtInTargets,
  acceleratorReport,
  exportDocumentParts,
  tidyStorage: (storage: string) => new Storage(storage).removeUnused(),
};
