// A page of figures, such as the summary for an accelerator.
import type { ActionRef } from "./actions";
import type { Range } from "./text";

/** A page of figures. All its texts are plain, with names between backticks. */
export interface Report {
  readonly title: string;
  readonly subtitle: string;
  readonly figures: readonly Figure[];
  readonly notes: readonly string[];
  /** What can be done about all the entries at once. */
  readonly fixes?: RankingEntry["fixes"] | undefined;
  readonly table: Table;
  readonly rankings: readonly Ranking[];
  readonly sections: readonly Section[];
}

export interface Section {
  readonly title: string;
  /** An entry whose `code` is not empty shows it verbatim, with a button that copies it. */
  readonly entries: readonly { readonly label: string; readonly text: string; readonly code: string }[];
}

export interface Figure {
  readonly label: string;
  readonly value: string;
  readonly detail: string;
  /** From 0 to 1, for a bar. */
  readonly share?: number | undefined;
}

export interface Ranking {
  readonly title: string;
  readonly entries: readonly RankingEntry[];
  /** Says what is left out, or why there is no entry. */
  readonly footnote: string;
}

export interface RankingEntry {
  readonly title: string;
  readonly gain: string;
  readonly text: string;
  readonly places: readonly Place[];
  /** Buttons, each of which previews an action. The first is the main one. */
  readonly fixes: readonly { readonly label: string; readonly action: ActionRef }[];
  /** The entries that the same fix settles. */
  readonly related: readonly RankingEntry[];
}

/** A link to the text, or to the preview of an action. One with neither is only a remark. */
export interface Place {
  readonly label: string;
  readonly action?: ActionRef | undefined;
  readonly range?: Range | undefined;
}

export interface Table {
  readonly title: string;
  /** The first is that of the rows' headings. */
  readonly columns: readonly string[];
  readonly rows: readonly TableRow[];
  readonly footnote?: string;
}

export interface TableRow {
  readonly heading: string;
  /** What `select` sends when the heading is clicked. */
  readonly id?: string;
  readonly isSelected?: boolean;
  /** Where the heading of a row without an `id` leads. */
  readonly range?: Range | undefined;
  /** They stand under the heading. */
  readonly places?: readonly Place[];
  readonly cells: readonly Cell[];
}

export interface Cell extends Pick<Figure, "value" | "share"> {
  /** What its column is sorted by. */
  readonly order?: number | string;
}
