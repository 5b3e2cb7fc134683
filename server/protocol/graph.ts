// The data and the requests of the graph view.
import type { Member } from "./groups";
import type { Scene, SceneBox } from "./scene";
import type { Position, Range } from "./text";

/** The overlays that show what a run has measured. */
const measuredOverlays = ["values", "time", "error", "precision"] as const;
export type MeasuredOverlay = (typeof measuredOverlays)[number];

export function isMeasuredOverlay(overlay: string): overlay is MeasuredOverlay {
  return measuredOverlays.some((each) => each === overlay);
}

export const overlays = ["none", "partitions", "compute", "memory", "findings", ...measuredOverlays] as const;
export type Overlay = (typeof overlays)[number];

export type GraphSide = "before" | "after";
export type ExportTheme = "light" | "dark";

/** One panel's worker, and what it draws: an open document, or one side of the comparison that it has made. */
export type GraphSource = { readonly session: string } & ({ readonly uri: string } | { readonly side: GraphSide });

/** Two files by their paths. Without `before`, the other is compared with its version in Git. */
export interface ComparisonOrigin {
  readonly before?: string;
  readonly after: string;
  /** Whether each is shown on the other one's side. */
  readonly isSwapped?: boolean;
}

/** What a tab shows. The page keeps it, so that the tab can be filled again after the window reloads. */
export type GraphOrigin = { readonly uri: string } | ComparisonOrigin;

export interface ComparedFile {
  readonly path: string;
  /** The URI of an open document, whose unsaved text takes the file's place. */
  readonly editedIn?: string | undefined;
}

/**
 * What to reveal: a position in the text, a node or value by its key, a change's index, or a box's id on the other
 * side. With `upTo`, it is the smallest box that holds both nodes.
 */
export type GraphTarget =
  | { readonly position: Position }
  | { readonly key: string; readonly upTo?: string | undefined }
  | { readonly change: number }
  | { readonly counterpartOf: string };

export interface GraphOptions {
  /** The ids of the open boxes, the longest open first. Absent for the first drawing, which chooses them. */
  readonly open?: readonly string[] | undefined;
  readonly overlay: Overlay;
  /** Whether the nodes that compute sizes and prepare weights have boxes of their own. */
  readonly showsHelpers: boolean;
}

/** What the editor reports about the document, for the findings overlay. */
export interface GraphFinding {
  readonly position: Position;
  readonly severity: "error" | "warning" | "info" | "hint";
}

/** Its id outlasts edits elsewhere in the model. */
export interface GraphBox extends SceneBox {
  readonly parent: string | undefined;
  readonly state: "plain" | "closed" | "open";
}

/**
 * The boxes are in the order in which they run, each open one before its members. An arrow's shape has the ids of its
 * boxes in `data-from` and `data-to`.
 */
export interface GraphScene extends Scene<GraphBox> {
  /** A very large model is first drawn without its tensors' shapes. Asking again gives the full drawing. */
  readonly isSketch?: boolean;
  /** The next drawing's `GraphOptions.open`. */
  readonly open: readonly string[];
  readonly notes: readonly string[];
}

/** All its texts are plain. */
export interface BoxDetails {
  readonly title: string;
  readonly subtitle: string;
  readonly sections: readonly DetailSection[];
  /** The token to put the cursor on. */
  readonly range?: Range | undefined;
  /** The text whose findings belong to the box: the node's own, and that of the weights inside it. */
  readonly extent: readonly Range[];
}

export interface DetailSection {
  readonly title: string;
  readonly rows: readonly { readonly label: string; readonly value: string }[];
}

export interface SearchResult {
  readonly hits: readonly { readonly key: string; readonly kind: string; readonly name: string }[];
  readonly total: number;
}

/** An amount and its share, or two empty texts for nothing. */
export interface CostFigure {
  readonly value: string;
  readonly percent: string;
  /** From 0 to 1. */
  readonly share: number;
}

/** Where the bytes and the multiply-adds go. Its notes are plain text, with names between backticks. */
export interface CostList {
  readonly notes: readonly string[];
  readonly tables: readonly {
    readonly title: string;
    readonly columns: readonly string[];
    readonly rows: readonly {
      readonly name: string;
      readonly depth: number;
      readonly detail: string;
      readonly figures: readonly CostFigure[];
      readonly target: GraphTarget;
    }[];
    /** How many rows are left out. */
    readonly more: number;
  }[];
}

export interface ChangeList {
  /** Grouped by aspect. A message is plain text, with names between backticks. */
  readonly changes: readonly {
    readonly aspect: string;
    readonly kind: "added" | "removed" | "changed";
    readonly message: string;
  }[];
  /** The changes again, with what repeats together and what matters most first. */
  readonly groups: readonly Member[];
  /** The data files that either model names, relative to its folder. */
  readonly dataFiles: readonly string[];
  /** The totals, or that the models are the same. */
  readonly notes: readonly string[];
}

/** What a filter finds a change by. */
export function searchedText(change: ChangeList["changes"][number] | undefined): string {
  return change ? `${change.aspect} ${change.kind} ${change.message}` : "";
}

/** What a tab is about. It changes when a model is renamed. */
export interface GraphSubject {
  readonly origin: GraphOrigin;
  /** The heading of each pane. */
  readonly titles: Partial<Record<GraphSide, string>>;
}

type DrawParams = GraphSource & GraphOptions & { findings: readonly GraphFinding[] };

export interface GraphRequests {
  "graphwright/drawGraph": { params: DrawParams; result: GraphScene };
  "graphwright/exportGraph": { params: DrawParams & { theme: ExportTheme }; result: { svg: string } };
  /** The ids of the boxes around the target, outermost first, and last its own. Empty if it is not drawn. */
  "graphwright/locateInGraph": {
    params: GraphSource & GraphOptions & { target: GraphTarget };
    result: readonly string[];
  };
  /** For a box of the last drawing. */
  "graphwright/describeBox": { params: GraphSource & { id: string }; result: BoxDetails | null };
  "graphwright/searchGraph": { params: GraphSource & { query: string }; result: SearchResult };
  "graphwright/rankCosts": { params: GraphSource; result: CostList };
  /** Reads the two files, which the session then draws. */
  "graphwright/compareGraphs": {
    params: { session: string; before: ComparedFile; after: ComparedFile };
    result: ChangeList;
  };
  /** The external data files that the model at `path` names, relative to its folder. */
  "graphwright/dataFiles": { params: { path: string }; result: readonly string[] };
  "graphwright/closeGraph": { params: { session: string }; result: null };
}

/** A document has the one pane `after`. */
interface InPane {
  readonly side: GraphSide;
}

/** What the graph's page may ask of the client. */
export interface GraphCalls {
  start: {
    params: Record<string, never>;
    result: GraphSubject & { changes?: ChangeList | undefined; overlay?: Overlay | undefined };
  };
  draw: { params: InPane & GraphOptions; result: GraphScene };
  save: { params: InPane & GraphOptions; result: null };
  locate: { params: InPane & GraphOptions & { target: GraphTarget }; result: readonly string[] };
  /** With `movesCursor`, the text's cursor goes to the box. */
  describe: { params: InPane & { id: string; movesCursor: boolean }; result: BoxDetails | null };
  search: { params: InPane & { query: string }; result: SearchResult };
  rank: { params: InPane; result: CostList };
  /** The titles of the box's code actions. */
  actions: { params: { id: string }; result: readonly string[] };
  act: { params: { id: string; title: string }; result: null };
  /** Makes the comparison the other way round. The update `compared` follows. */
  swap: { params: Record<string, never>; result: null };
  goToText: { params: { id: string }; result: null };
}
