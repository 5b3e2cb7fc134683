// Graphwright's own requests and notifications.
import type { ActionRef, Verification } from "./actions";
import type { GraphRequests } from "./graph";
import type { ModelPair, SpeedupReport, ValuesReport } from "./pairs";
import type { DrawnPlace, PlacesWanted } from "./places";
import type { Preview } from "./preview";
import type { ProfileReport } from "./profile";
import type { Report } from "./report";
import type { ValueRequests } from "./tensors";
import type { TextEdit, TextSelection } from "./text";
import type { TuneGoal, TuningReport } from "./tuning";

/** A model's size and cost, with the sizes that the settings give to symbols. */
export interface Summary {
  readonly nodes: number;
  readonly parameters: number;
  /** Of the stored tensors. */
  readonly bytes: number;
  /** `null` when it depends on a symbol, or is not known for every node. */
  readonly multiplyAdds: number | null;
  /** One short line. It is plain text, as are the lines of `details`. */
  readonly text: string;
  readonly details: readonly string[];
}

export interface TargetInfo {
  /** What the setting `target` calls it. */
  readonly name: string;
  readonly title: string;
  readonly version: string;
}

/** The `data` of the error with which `graphwright/saveModel` fails, if the user can overcome its cause. */
export interface SaveRefusal {
  /** `force` overcomes `adds-errors`, and `graphwright/carryOver` overcomes `outdated`. */
  readonly reason: "adds-errors" | "outdated";
}

/**
 * Each request fails with a message for the user, and with LSP's `ContentModified` if its version is outdated. A long
 * request reports its progress under its `workDoneToken`, if it has one.
 */
export interface Requests extends GraphRequests, ValueRequests {
  /** The text view of the binary model at `path`. */
  "graphwright/openModel": { params: { path: string }; result: { text: string } };
  /** The view without ids, for reading and comparing. The model's data files may be missing. */
  "graphwright/printModel": { params: { path: string }; result: { text: string } };
  /**
   * Writes a view's text to `path` as a binary model, all or nothing. `notes` are for the user to read. It fails if the
   * text has an error that the model at `path` lacks, unless `force` says that the user has insisted by hand.
   */
  "graphwright/saveModel": {
    params: { path: string; text: string; force?: boolean };
    result: { notes: readonly string[] };
  };
  /** Whether `graphwright/saveModel` would accept the text without `force`. Nothing is written. */
  "graphwright/isSavable": { params: { path: string; text: string }; result: boolean };
  /** The view of the model at `path`, with the edits that `text` made to an earlier version of that file. */
  "graphwright/carryOver": {
    params: { path: string; text: string };
    result: { text: string; notes: readonly string[] };
  };
  "graphwright/preview": { params: ActionRef; result: Preview };
  "graphwright/edits": { params: ActionRef; result: readonly TextEdit[] };
  /** The action with the answer to its question. It fails with advice if that is no value for the option. */
  "graphwright/answer": { params: { action: ActionRef; answer: string }; result: ActionRef };
  /** Writes `action` to `path` as a recipe, or else the actions that have been applied to the document since it was opened. */
  "graphwright/saveRecipe": {
    params: { uri: string; path: string; action?: ActionRef | undefined };
    result: { notes: readonly string[] };
  };
  /** Tries the ways to make the document faster and smaller on a target, and measures them. */
  "graphwright/tune": { params: { uri: string; goal: TuneGoal }; result: TuningReport };
  /** Sizes to fix before tuning for a target that refuses open ones, as `TuneGoal.fixDim` has them. */
  "graphwright/sizesToFix": { params: { uri: string; target: string }; result: string | null };
  "graphwright/drawPlaces": { params: PlacesWanted; result: readonly DrawnPlace[] };
  /** Runs the document before and after `action`; or without one, the saved file and the document. `inputs` is a path of samples, in place of the model's own. */
  "graphwright/verify": {
    params: { uri: string; action?: ActionRef; inputs?: string; budget?: string | undefined };
    result: Verification;
  };
  /** Runs the two models of a comparison. Here and above, `budget` is a number of dB as it was typed, or empty. */
  "graphwright/verifyPair": { params: ModelPair & { budget?: string | undefined }; result: Verification };
  /** Times the document and its kernels. The times then show in its hints, hovers, outline and graph. */
  "graphwright/profile": { params: { uri: string }; result: ProfileReport };
  /** Writes one run of the document's latest profile to `path`, as a Chrome trace. */
  "graphwright/saveTrace": { params: { uri: string; path: string }; result: null };
  /** Times the two models in turns. */
  "graphwright/measureSpeedup": { params: ModelPair; result: SpeedupReport };
  /** Measures the error of each value that the models share. The open documents of either then show it as hints. */
  "graphwright/compareValues": { params: ModelPair; result: ValuesReport };
  /** The paths of the samples that the model remembers. Without any, it runs on generated inputs. */
  "graphwright/samples": { params: { uri: string }; result: readonly string[] };
  /** Replaces them, and gives the number of samples. It fails, and changes nothing, if the first one does not suit. */
  "graphwright/setSamples": { params: { uri: string; paths: readonly string[] }; result: number };
  /** Files or folders have moved, and models are to keep their samples. */
  "graphwright/followRenames": { params: { renames: readonly { from: string; to: string }[] }; result: null };
  /** Saves the selected nodes as a model of their own at `path`. */
  "graphwright/extract": { params: TextSelection & { path: string }; result: { notes: readonly string[] } };
  /** The text that adds the selected nodes as a rule to a rules file, which has the text `existing` so far. */
  "graphwright/makeRule": { params: TextSelection & { existing: string }; result: { text: string } };
  /** The actions on the whole document: each pass's offers together, and what the passes do on request. */
  "graphwright/passActions": { params: { uri: string }; result: readonly ActionRef[] };
  /** Removes the hints, diagnostics and overlays that rest on runs of the document. */
  "graphwright/clearMeasurements": { params: { uri: string }; result: null };
  "graphwright/summary": { params: { uri: string }; result: Summary };
  /** The built-in accelerators. */
  "graphwright/targets": { params: Record<string, never>; result: readonly TargetInfo[] };
  /** How much of the document runs on the target, what keeps the rest off it, and how other targets compare. */
  "graphwright/acceleratorSummary": { params: { uri: string; target?: string | undefined }; result: Report };
  /** Copies a model's file to storage, so that its view can still be saved if the editor overwrites that file. */
  "graphwright/keepSpare": { params: { path: string }; result: null };
  /** Writes each partition and each CPU stretch into `folder`. `manifest` is the path of the file that lists them. */
  "graphwright/exportParts": {
    params: { uri: string; folder: string };
    result: { manifest: string; notes: readonly string[] };
  };
}

export interface ServerNotifications {
  /** The document has a new measurement, or has lost its old ones. */
  "graphwright/measured": { uri: string };
}

export interface Notifications {
  /** To the server: the user has trusted the workspace. */
  "graphwright/trustGranted": Record<string, never>;
  /** To the server: the file of the custom target has changed. */
  "graphwright/targetChanged": Record<string, never>;
}
