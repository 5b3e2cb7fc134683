import { Storage } from "../formats/view/storage";
import { openView } from "../formats/view/view";
import { findOffers } from "../ide/findings";
import { editsFor, previewOf } from "../ide/perform";
import { saveDocument } from "../ide/saving";
import { type DocumentState, type Environment, Snapshot } from "../ide/snapshot";

/** Work that may take long. Each call has a worker to itself, and keeps nothing there. */
export const jobApi = {
  openModel: (path: string, { storage, trusted }: Environment) => openView(path, new Storage(storage), trusted),
  saveModel: saveDocument,
  findOffers: (state: DocumentState) => findOffers(new Snapshot(state)),
  editsFor,
  previewOf,
  tidyStorage: (storage: string) => new Storage(storage).removeUnused(),
};
