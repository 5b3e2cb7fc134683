import type { Editor } from "../ir/editor";
import type { CodeTable, Finding, Selection } from "../ir/finding";
import type { Model } from "../ir/model";
import type { Settings } from "../messages";

export interface Pass {
  /** Its source is the pass's name on the command line. */
  readonly codes: CodeTable;
  /** The title of the source action that takes up every offer. */
  readonly title: string;
  /** Only reads. */
  inspect(model: Model, settings: Settings): Iterable<Finding>;
  /** Carries out the actions of the selected findings, which `inspect` gave for this model or for a copy of it. */
  apply(editor: Editor, selection: Selection, settings: Settings): void;
}
