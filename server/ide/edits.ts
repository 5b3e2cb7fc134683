// The text edits of an action. New tensors are computed and written only here, and only as far as the caller allows.
import { diffLines } from "../formats/diff-lines";
import { entriesAsRead, entriesFor } from "../formats/files/data-folder";
import { addDataFile } from "../formats/save/added-data";
import { packed } from "../formats/save/data-layout";
import { largeNewTensors } from "../formats/save/overflow";
import { applyTextChanges, type TextChange } from "../formats/text/text-changes";
import type { Tensor } from "../ir/tensor";
import { formatBytes } from "../ir/wording";
import type { StoredMeasurements } from "../measure/measurements";
import type { TextEdit } from "../protocol";
import { modelPathOf } from "./document-uri";
import { type ActionRequest, type Fingerprint, fingerprintOf, type Performed } from "./perform";
import { precisionOf } from "./precision-outcome";
import { Snapshot } from "./snapshot";

/** Where making the edits may write: nowhere, to the extension's storage, or on Apply beside the document as well. */
export type Writes = "nowhere" | "storage" | "anywhere";

export interface Edits {
  /** Absent if they need new tensors, which may be written nowhere. */
  readonly edits?: TextEdit[];
  /** The text before and after them. */
  readonly texts?: readonly [before: Fingerprint, after: Fingerprint];
  /** What the session is to show on those two texts, if a pass has measured. */
  readonly shown?: readonly [before: StoredMeasurements, after: StoredMeasurements] | undefined;
  /** The passes' notes, and where the new tensors go. */
  readonly notes: readonly string[];
}

export function editsOf(performed: Performed, writes: Writes, { action, replaces }: ActionRequest): Edits {
  const { snapshot, run, tensorsAsRead } = performed;
  const { state } = snapshot;
  const { text, uri } = state;
  run.requireBudgetMet();
  const tensors = snapshot.ids ? [] : largeNewTensors(snapshot.model, tensorsAsRead);
  const path = writes === "storage" ? undefined : modelPathOf(uri);
  const changes = changesOf(performed, tensors, path, writes);
  const notes = [...run.notes, ...notesOnNewTensors(tensors, path, writes)];
  if (!changes) return { notes };
  const after = applyTextChanges(text, changes);
  const precision = (of: string): StoredMeasurements =>
    precisionOf(run, action, new Snapshot({ ...state, text: of }), of === after);
  return {
    edits:
      replaces === undefined
        ? changes.map((change) => ({ range: snapshot.rangeOf(change), newText: change.text }))
        : editsBetween(replaces, after),
    texts: [fingerprintOf(text), fingerprintOf(after)],
    shown: run.measured && [precision(text), precision(after)],
    notes,
  };
}

function editsBetween(before: string, after: string): TextEdit[] {
  const linesOf = (text: string): string[] => text.split(/(?<=\n|\r(?!\n))/);
  return diffLines(linesOf(before), linesOf(after)).map(({ start, end, lines }) => ({
    range: { start: { line: start, character: 0 }, end: { line: end, character: 0 } },
    newText: lines.join(""),
  }));
}

/** `tensors` go to a data file beside `path`. Without that path they are written out in the text. */
function changesOf(
  { snapshot, log }: Performed,
  tensors: readonly Tensor[],
  path: string | undefined,
  writes: Writes,
): TextChange[] | undefined {
  if (snapshot.ids && writes === "nowhere") return snapshot.ids.withoutStoring(() => snapshot.changesFor(log));
  if (tensors.length === 0) return snapshot.changesFor(log);
  if (path === undefined) return writes === "nowhere" ? undefined : snapshot.changesFor(log);

  const layout = packed("", tensors);
  const changesWith = (location: string): TextChange[] =>
    snapshot.changesFor(log, (tensor) => {
      const offset = layout.offsets.get(tensor);
      return offset === undefined ? entriesAsRead(tensor) : entriesFor(location, offset, tensor.byteLength);
    });
  // A text that cannot say the result is refused here, before any file is written.
  changesWith(layout.wanted);
  return writes === "nowhere" ? undefined : changesWith(addDataFile(path, layout));
}

function notesOnNewTensors(tensors: readonly Tensor[], path: string | undefined, writes: Writes): string[] {
  if (tensors.length === 0 || writes === "storage") return [];
  const size = formatBytes(tensors.reduce((sum, { byteLength }) => sum + byteLength, 0));
  return path === undefined
    ? [`The new tensors (${size}) are written out in the text. If you save it first, they go to a data file.`]
    : [`The new tensors (${size}) go to a data file beside the text. Keep the two together.`];
}
