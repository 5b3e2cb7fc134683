// What crosses between the client, the webview and the server: plain data, and the names of the requests.
// Other editors' integrations depend on these, so a name or a field is never removed.

/** A binary model opens as `graphwright:/path/model.onnx.view`. An ending of `.onnx` would break `vscode.diff`. */
export const VIEW_SCHEME = "graphwright";
export const VIEW_SUFFIX = ".view";

/** The `graphwright.*` settings, which the command line's flags set too. */
export interface Settings {
  /** Nodes and values that no pass may remove or rename. */
  readonly keep: readonly string[];
  /** Rules that `simplify` does not use. */
  readonly skip: readonly string[];
  /** Values of symbolic dimensions, for analysis only. */
  readonly dims: Readonly<Record<string, number>>;
  /** A built-in accelerator's name, or the path of a custom target's file. Without it, nothing is judged for one. */
  readonly target?: string | undefined;
  /** Partitions with fewer nodes go back to the CPU. The default is the target's own. */
  readonly minimumPartition?: number | undefined;
  /** Keeps float and int8 operators in separate partitions even where the target could mix them. */
  readonly splitByClass?: boolean | undefined;
  /** The peak memory, in bytes, that `recompute` is to stay under. */
  readonly budget?: number | undefined;
  /** False leaves out the fences that hold a memory plan in ONNX Runtime. */
  readonly fences?: boolean | undefined;
}

export const defaultSettings: Settings = { keep: [], skip: [], dims: {} };

export interface InitializationOptions {
  /** The folder for bases and stored tensors. Without it, the server uses a temporary one. */
  readonly storage?: string;
  /** Whether external data may be a link to a file outside the model's folder. */
  readonly trusted?: boolean;
  /** Whether the client has the commands `PREVIEW_COMMAND`, `ASK_SIZE_COMMAND` and `EXTRACT_COMMAND`. */
  readonly preview?: boolean;
}

/** A client command, offered as a code action. Its one argument is an `ActionRef`. */
export const PREVIEW_COMMAND = "graphwright.preview";
/** Likewise. The client asks the user for the action's `size`, and then previews it. */
export const ASK_SIZE_COMMAND = "graphwright.askSize";
/** Its one argument is a `TextSelection`. The client asks for a path, and then requests `graphwright/extract`. */
export const EXTRACT_COMMAND = "graphwright.extract";

export interface Position {
  readonly line: number;
  readonly character: number;
}

export interface Range {
  readonly start: Position;
  readonly end: Position;
}

export interface TextEdit {
  readonly range: Range;
  readonly newText: string;
}

/** One finding's action, or all of a pass's offers, in one version of a document. */
export interface ActionRef {
  readonly uri: string;
  readonly version: number;
  readonly title: string;
  /** The pass's name, or `validity`. */
  readonly source: string;
  /** The finding's key. Absent for all offers. */
  readonly key?: string;
  /** The model's inputs or outputs change on purpose, so verifying compares only what both sides have. */
  readonly changesInterface?: boolean | undefined;
  /** For fixing a dimension: its size. */
  readonly size?: number;
}

export interface TextSelection {
  readonly uri: string;
  readonly version: number;
  readonly range: Range;
}

export interface Verification {
  /** `unchecked` is never a pass. */
  readonly verdict: "same" | "different" | "unchecked";
  /** Plain text whose first line is the verdict, with names between backticks. */
  readonly report: string;
}

export interface Preview {
  readonly title: string;
  /** Such as "Saves 3 nodes and 1.2 kB". May be empty. */
  readonly gain: string;
  readonly comparison: Comparison;
  /** Carries out the action on the version of the document that the `ActionRef` names. */
  readonly edits: readonly TextEdit[];
}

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

/** Each request fails with a message for the user, and with LSP's `ContentModified` if its version is outdated. */
export interface Requests {
  /** The text view of the binary model at `path`. */
  "graphwright/openModel": { params: { path: string }; result: { text: string } };
  /** Writes a view's text to `path` as a binary model, all or nothing. `notes` are for the user to read. */
  "graphwright/saveModel": { params: { path: string; text: string }; result: { notes: readonly string[] } };
  "graphwright/preview": { params: ActionRef; result: Preview };
  /** Runs the document before and after `action`; or without one, the saved file and the document. `inputs` is an .npz. */
  "graphwright/verify": { params: { uri: string; action?: ActionRef; inputs?: string }; result: Verification };
  /** Saves the selected nodes as a model of their own at `path`. */
  "graphwright/extract": { params: TextSelection & { path: string }; result: { notes: readonly string[] } };
  /** The actions on the whole document: each pass's offers together, and what the passes do on request. */
  "graphwright/passActions": { params: { uri: string }; result: readonly ActionRef[] };
  "graphwright/summary": { params: { uri: string }; result: Summary };
}

export interface Notifications {
  /** To the server: the user has trusted the workspace. */
  "graphwright/trustGranted": Record<string, never>;
}

/** The affected subgraph, before and after. */
export interface Comparison {
  /** Separate places in the model. Of a large change, these are a sample. */
  readonly excerpts: readonly Excerpt[];
  /** Sentences about what the excerpts leave out. */
  readonly notes: readonly string[];
}

/** Both drawings have this size, in pixels, and a box that is in both has the same place in both. */
export interface Excerpt {
  readonly width: number;
  readonly height: number;
  readonly before: Drawing;
  readonly after: Drawing;
}

export interface Drawing {
  readonly boxes: readonly Box[];
  readonly arrows: readonly Arrow[];
}

export type Mark = "unchanged" | "removed" | "added" | "changed";

export interface Box {
  /** Unique in a drawing, and the same on both sides of an excerpt. */
  readonly id: string;
  readonly shape: "step" | "data" | "terminal";
  readonly mark: Mark;
  /** The top left corner. */
  readonly x: number;
  readonly y: number;
  readonly width: number;
  readonly height: number;
  readonly lines: readonly BoxLine[];
  /** Plain text, with nothing shortened that the lines shorten. */
  readonly tooltip: string;
  /** Where it stands in the text before the change. */
  readonly range?: Range | undefined;
}

/** Plain text in a monospaced font, centred in its box. */
export interface BoxLine {
  readonly text: string;
  readonly role: "heading" | "detail" | "aside";
  readonly fontSize: number;
  /** From the top of the box. */
  readonly baseline: number;
}

export interface Arrow {
  readonly from: string;
  readonly to: string;
  readonly mark: Exclude<Mark, "changed">;
  /** Whether it reaches into a nested graph, or leads from a function to a call. */
  readonly indirect: boolean;
  /** SVG path data. */
  readonly path: string;
  readonly tooltip: string;
}

/** Whether a preview still fits its document. */
export type PreviewStatus = { readonly kind: "current" } | { readonly kind: "outdated"; readonly reason: string };

export type ToWebview =
  ({ readonly type: "show" } & Omit<Preview, "edits">) | { readonly type: "status"; readonly status: PreviewStatus };

export type FromWebview =
  /** The page has loaded, which it does again whenever its tab returns to view. */
  | { readonly type: "ready" }
  | { readonly type: "apply" }
  | { readonly type: "refresh" }
  | { readonly type: "reveal"; readonly range: Range };
