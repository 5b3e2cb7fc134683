import { TextDocument } from "vscode-languageserver-textdocument";
import { currentShapes } from "../analysis/current-shapes";
import type { Shapes } from "../analysis/shapes";
import type { ExternalEntries } from "../formats/binary/write-tensor";
import { DataFolder, entriesAsRead } from "../formats/files/data-folder";
import { formatOf, isProtoForm, isRulesFile } from "../formats/format";
import { parseProto } from "../formats/proto/parse-proto";
import { protoChanges } from "../formats/proto/rewrite";
import { dataFileFor } from "../formats/save/overflow";
import { type Dialect, StandardDialect } from "../formats/text/dialect";
import type { ParseCache } from "../formats/text/parse-cache";
import { type ParsedText, parseModel } from "../formats/text/parse-model";
import { type ParsedRules, parseRules } from "../formats/text/parse-rules";
import type { SourceMap, Span } from "../formats/text/source-map";
import { type TextChange, textChanges } from "../formats/text/text-changes";
import { Storage } from "../formats/view/storage";
import { parseView } from "../formats/view/view";
import type { ViewIds } from "../formats/view/view-ids";
import type { ChangeLog } from "../ir/change-log";
import { UserError } from "../ir/errors";
import type { Model } from "../ir/model";
import { Measurements, type StoredMeasurements } from "../measure/measurements";
import type { Position, Range } from "../protocol";
import type { Settings } from "../passes/options/shared";
import type { RunSettings } from "../passes/run";
import { isView, modelPathOf } from "./document-uri";
import { measurementKey } from "./measurement-key";
import { runSettingsOf } from "./run-settings";

export interface Environment {
  readonly storage: string;
  readonly trusted: boolean;
  readonly settings: Settings;
}

/** Whether a data file may be a link to anywhere. Trust in a workspace is not enough, since models are downloaded. */
export function followsLinks({ trusted, settings }: Environment): boolean {
  return trusted && settings.followLinks === true;
}

/** All that a thread needs in order to make a snapshot of its own. */
export interface DocumentState {
  readonly uri: string;
  readonly version: number;
  readonly text: string;
  readonly environment: Environment;
  /** What runs of this or an earlier version have shown. */
  readonly measurements?: StoredMeasurements | undefined;
}

/** One version of a document, parsed. Features only read it; an action edits the model of a snapshot of its own. */
export class Snapshot {
  readonly parsed: ParsedText;
  /** Prints new parts in the manner of this document. */
  readonly dialect: Dialect;
  /** Present for the view of a binary model. */
  readonly ids: ViewIds | undefined;
  /** Present for a rules file. Its `model` only holds the functions, and no pass may run on it. */
  readonly rules: ParsedRules | undefined;
  readonly measurements: Measurements;
  private readonly lines: TextDocument;

  /** With a `cache`, it takes the place of the last snapshot that was made with that, which must not be used again. */
  constructor(
    readonly state: DocumentState,
    cache?: ParseCache,
  ) {
    const { uri, version, text, environment } = state;
    const path = modelPathOf(uri);
    if (isView(uri)) {
      const view = parseView(
        text,
        path,
        new Storage(environment.storage),
        { followsLinks: followsLinks(environment) },
        cache,
      );
      [this.parsed, this.dialect, this.ids] = [view, view.dialect, view.ids];
    } else {
      const [format, folder] = [formatOf(path ?? ""), new DataFolder(path, followsLinks(environment))];
      this.rules = isRulesFile(path ?? "") ? parseRules(text) : undefined;
      this.parsed =
        this.rules ?? (isProtoForm(format) ? parseProto(text, format, folder) : parseModel(text, { folder }, cache));
      this.dialect = new StandardDialect(entriesAsRead);
    }
    this.lines = TextDocument.create(uri, "onnx", version, text);
    this.measurements = new Measurements(state.measurements ?? {}, () => this.measurementKey);
  }

  /** The key under which a measurement of this version is stored. */
  get measurementKey(): string {
    return measurementKey(this.state.text, this.ids ? undefined : this.model, runSettingsOf(this.state));
  }

  get model(): Model {
    return this.parsed.model;
  }

  get sourceMap(): SourceMap {
    return this.parsed.sourceMap;
  }

  get settings(): RunSettings {
    const { uri, environment } = this.state;
    const path = isView(uri) ? modelPathOf(uri) : undefined;
    return { ...environment.settings, dataFile: path && dataFileFor(path), measurements: this.measurements };
  }

  /** With the sizes that the settings give to symbols. */
  get shapes(): Shapes {
    return currentShapes(this.model, this.settings.dims);
  }

  /** Whether the model is only the part of the text that could be read. */
  get hasSyntaxErrors(): boolean {
    return this.parsed.problems.some(({ code }) => code === "syntax-error");
  }

  /** Returns this snapshot, and throws unless the text is a whole model with all its tensors. */
  whole(): this {
    const [problem] = this.parsed.problems;
    if (problem) throw new UserError(`The text has errors. Fix those first. ${problem.message}`);
    return this;
  }

  /** The edit that makes the text say what `log` did to the model. A view has no use for `entriesOf`. */
  changesFor(log: ChangeLog, entriesOf: ExternalEntries = entriesAsRead): TextChange[] {
    const { text, proto, model } = this.parsed;
    if (proto) return protoChanges(text, proto, model, entriesOf);
    return textChanges(this.parsed, log, this.ids ? this.dialect : new StandardDialect(entriesOf));
  }

  offsetAt(position: Position): number {
    return this.lines.offsetAt(position);
  }

  rangeOf({ start, end }: Span): Range {
    return { start: this.lines.positionAt(start), end: this.lines.positionAt(end) };
  }

  spanOf({ start, end }: Range): Span {
    return { start: this.offsetAt(start), end: this.offsetAt(end) };
  }
}
