// The JSON-RPC methods between the extension and its pages. Each table maps a method's name to its parameters.
// The requests, which only the graph view makes, are the `GraphCalls`.
import type { ActionRef } from "./actions";
import type { ChangeList, GraphSubject, Overlay } from "./graph";
import type { PairJobCommand, PairJobStates } from "./pairs";
import type { DrawnPlace, Step } from "./places";
import type { ShownPreview } from "./preview";
import type { ProfileReport } from "./profile";
import type { Report } from "./report";
import type { Slice, SliceRequest, TensorInfo } from "./tensors";
import type { Position, Range } from "./text";
import type { TuneGoal, TuningReport } from "./tuning";

/** Whether a page still fits its document. */
export type PreviewStatus = { readonly kind: "current" } | { readonly kind: "outdated"; readonly reason: string };

/** The webview shows one of these, as its body's `data-page` says. */
export type PageKind = "preview" | "profile" | "report" | "verification" | "graph" | "tensor" | "tuning";

type NoParams = Record<string, never>;

/** Notifications from the extension to a page. */
export interface PageUpdates extends PairJobStates {
  /** The path of the model that the page is about. */
  model: { readonly name: string };
  status: PreviewStatus;
  title: { readonly title: string };
  report: Report;
  profile: ProfileReport;
  tuning: { readonly report: TuningReport; readonly selected: string };
  preview: { readonly preview: ShownPreview; readonly step: Step | undefined };
  place: { readonly step: Step; readonly place: DrawnPlace };
  /** The place of the last step could not be drawn. */
  undrawn: { readonly reason: string };
  /** Whether the preview is being applied, or another is being computed to replace it. */
  busy: { readonly isBusy: boolean };
  /** The user has moved the text's cursor. */
  cursor: Position;
  renamed: GraphSubject;
  /** The graph is to be coloured so. */
  overlay: { readonly overlay: Overlay };
  /** The comparison has been made anew, because a model has changed or the sides were swapped. */
  compared: GraphSubject & { readonly changes: ChangeList };
  /** The comparison could not be made anew, so the last one stays. */
  uncompared: { readonly reason: string };
  /** The text or the settings have changed. */
  edited: NoParams;
  /** The document's diagnostics have changed. */
  findings: NoParams;
  tensor: TensorInfo;
  slice: Slice;
}

/** Notifications from a page to the extension. */
export interface PageCommands {
  /** The page has loaded, which it does again whenever its tab returns to view. */
  ready: NoParams;
  refresh: NoParams;
  reveal: Range;
  apply: NoParams;
  /** Without a step, the page shows its overview. */
  step: { readonly step: Step | undefined };
  /** Takes the place of the last step out of the action. */
  leaveOut: NoParams;
  /** Undoes the entry of `ActionRef.leftOut` at `index`. */
  putBack: { readonly index: number };
  verify: { readonly asksForInputs: boolean; readonly budget?: string | undefined };
  /** Stops the verification. */
  cancel: NoParams;
  job: PairJobCommand;
  saveTrace: NoParams;
  tune: TuneGoal;
  saveRecipe: ActionRef;
  /** Shows the document's graph, coloured so. */
  showOverlay: { readonly overlay: Overlay };
  /** Lets the user choose the model's samples, and then previews the action again. */
  pickSamples: NoParams;
  /** Previews the action of a chart's point, or of a report's button. */
  choose: ActionRef;
  /** The user has clicked a row of a report's table. */
  select: { readonly id: string };
  /** Puts a report's code on the clipboard. */
  copy: { readonly text: string };
  slice: SliceRequest;
  /** Shows the same value in another call of its function. */
  chooseCall: { readonly call: number };
  /** Writes the whole tensor to a file that the user names. */
  saveTensor: NoParams;
}
