import { accessSync, constants, linkSync, rmSync, statSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { messageOf, UserError } from "../../ir/errors";
import { isGraphEngineDump } from "../../ir/graphengine-dump";
import type { Model } from "../../ir/model";
import type { TensorContent } from "../../ir/tensor";
import { quoted } from "../../ir/wording";
import { rangeOf } from "../binary/varint-content";
import { errorCode, explained } from "../files/file-errors";
import { flushFolder, replaceFile } from "../files/replace";
import { type FileRange, type FileStamp, isUnchanged, SourceFile, stampAt } from "../files/source-file";
import { formatOf } from "../format";
import { type DataPlan, planData, type PlannedFile } from "./data-plan";
import { modelBody, type Origin } from "./model-body";
import { hasModelEnding, isReadable, otherUsers, readIfModel } from "./neighbours";
import { type StagedFile, Staging } from "./staging";

/** Bytes that a save copies from one file to another. */
export interface Transfer {
  readonly from: FileRange;
  readonly to: FileRange;
  /** Into a data file, which holds raw layout whatever the source held. */
  readonly isExternal: boolean;
}

/** What is about to happen to the files at the target. */
export interface Replacement {
  readonly previous: Model;
  /** The files that are about to go. */
  readonly outgoing: readonly SourceFile[];
  /** Where tensors will be found at each step of the commit, the last step first. */
  readonly transfers: readonly Transfer[];
}

export interface SaveOptions {
  readonly origin?: Origin;
  /** Runs when everything is written and nothing is replaced yet. If it throws, nothing is. */
  readonly beforeReplacing?: (replacement: Replacement) => void;
}

export interface SaveResult {
  /** The size of the model file and its data files together. */
  readonly bytes: number;
  /** For the user to read. */
  readonly notes: readonly string[];
}

/** Whatever fails, and whenever the process dies, `path` holds the whole old model or the whole new one. */
export function saveModel(model: Model, path: string, options: SaveOptions = {}): SaveResult {
  const staging = new Staging();
  return explained("write", path, () => {
    try {
      return new Save(model, resolve(path), options, staging).run();
    } finally {
      staging.cleanUp();
    }
  });
}

class Save {
  private readonly folder: string;
  private readonly transfers: Transfer[] = [];
  private readonly notes: string[] = [];

  constructor(
    private readonly model: Model,
    private readonly path: string,
    private readonly options: SaveOptions,
    private readonly staging: Staging,
  ) {
    this.folder = dirname(path);
  }

  run(): SaveResult {
    const { model, path, options } = this;
    const stamp = this.checkTarget();
    const previous = stamp && readIfModel(path);
    if (stamp?.size && !isReadable(previous)) this.checkNotDataFile();
    if (previous && isGraphEngineDump(previous.model)) {
      throw new UserError(`Cannot write ${path}: it is a GraphEngine dump, which is only read.`);
    }
    const plan = planData(model, path, options.origin, previous);

    // Everything is written before anything is replaced, since the old files are the source of the new.
    const takesOverName = plan.files.some(
      ({ writtenAs, location }) => writtenAs !== undefined && writtenAs !== location,
    );
    const final = this.stageModel(plan, ({ location }) => location);
    const data = plan.files.flatMap((file) =>
      file.writtenAs === undefined ? [] : this.stageData(file, file.writtenAs),
    );
    const interim = takesOverName
      ? this.stageModel(plan, ({ writtenAs, location }) => writtenAs ?? location)
      : undefined;
    const bytes = [final.result, ...data.map(({ result }) => result)].reduce((sum, { size }) => sum + size, 0);

    if (previous) {
      const outgoing = [previous.file, ...plan.obsolete.map((location) => SourceFile.open(this.at(location)))];
      options.beforeReplacing?.({ previous: previous.model, outgoing, transfers: this.transfers });
    }
    if (stamp && !isUnchanged(stamp, stampAt(path))) throw new UserError(`${path} changed on disk during the save.`);
    this.commit(data, interim ?? final);
    this.tidy(plan, interim && final);

    const reusedBytes = plan.files.reduce(
      (sum, file) => sum + (file.writtenAs ? 0 : (file.layout.unchanged?.size ?? 0)),
      0,
    );
    return { bytes: bytes + reusedBytes, notes: [...new Set([...plan.notes, ...this.notes])] };
  }

  private at(location: string): string {
    return resolve(this.folder, location);
  }

  private checkTarget(): FileStamp | undefined {
    if (isGraphEngineDump(this.model)) {
      throw new UserError(
        `Cannot write ${this.path}: a GraphEngine dump is no model that ONNX's tools could run, so it is only read.`,
      );
    }
    accessSync(this.folder, constants.W_OK);
    const stats = statSync(this.path, { throwIfNoEntry: false });
    if (stats && !stats.isFile()) {
      throw new UserError(
        `Cannot write ${this.path}: it is ${stats.isDirectory() ? "a folder" : "not a regular file"}.`,
      );
    }
    // A rename would get past a read-only file, which its owner has marked so for a reason.
    if (stats) accessSync(this.path, constants.W_OK);
    return stampAt(this.path);
  }

  private checkNotDataFile(): void {
    const { path, options } = this;
    // A file with such an ending is far more likely a damaged model, which a damaged neighbour must not hold in place.
    const isCertain = hasModelEnding(path) || formatOf(path) !== "binary";
    const [user] = otherUsers(path, new Set([basename(path)]), options.origin?.file.path, { isCertain }).values();
    if (user !== undefined) throw new UserError(`Cannot write ${path}: ${quoted(user)} may keep its weights there.`);
  }

  private stageModel(plan: DataPlan, nameOf: (file: PlannedFile) => string): StagedFile {
    const names = new Map(plan.files.map((file) => [file, nameOf(file)]));
    const { pieces, notes } = modelBody(this.model, this.path, names, this.options.origin);
    this.notes.push(...notes);
    const staged = this.staging.stage(this.path, (sink) => pieces.forEach((piece) => sink.writeContent(piece)));
    let offset = 0;
    for (const piece of pieces) {
      this.noteTransfer(piece, staged.result, offset, false);
      offset += piece.byteLength;
    }
    return staged;
  }

  private stageData({ layout, location }: PlannedFile, writtenAs: string): StagedFile {
    const staged = this.staging.stage(this.at(writtenAs), (sink) => layout.write(sink), this.at(location));
    for (const name of new Set([location, writtenAs])) {
      const file = new SourceFile(this.at(name), staged.result.stamp);
      file.location = name;
      file.tensorBytes = layout.tensorBytes;
      for (const [{ content }, offset] of layout.offsets) this.noteTransfer(content, file, offset, true);
    }
    return staged;
  }

  private noteTransfer(content: TensorContent, file: SourceFile, offset: number, isExternal: boolean): void {
    const from = rangeOf(content);
    if (from) this.transfers.push({ from, to: { file, offset, length: content.byteLength }, isExternal });
  }

  private commit(data: readonly StagedFile[], model: StagedFile): void {
    for (const { temporary, result } of data) {
      replaceFile(temporary, result.path);
      this.staging.removeOnFailure(result.path);
    }
    for (const folder of new Set(data.map(({ result }) => dirname(result.path)))) flushFolder(folder);
    replaceFile(model.temporary, this.path);
    for (const { result } of data) this.staging.keep(result.path);
    flushFolder(this.folder);
  }

  /** The model is saved by now, so a failure here is only worth a note. */
  private tidy({ obsolete, files }: DataPlan, final: StagedFile | undefined): void {
    const renamed = files.flatMap(({ writtenAs = "", location }) =>
      writtenAs && writtenAs !== location ? { writtenAs, location } : [],
    );
    try {
      for (const location of obsolete) rmSync(this.at(location));
      if (!final) return;
      for (const { writtenAs, location } of renamed) {
        linkSync(this.at(writtenAs), this.at(location));
        this.staging.removeOnFailure(this.at(location));
      }
      flushFolder(this.folder);
      replaceFile(final.temporary, this.path);
      for (const { location } of renamed) this.staging.keep(this.at(location));
      flushFolder(this.folder);
      for (const { writtenAs } of renamed) rmSync(this.at(writtenAs));
    } catch (error) {
      const names = renamed.map(({ writtenAs }) => ` Its data may be in ${quoted(writtenAs)}.`).join("");
      this.notes.push(
        `The model is saved, but its old data files could not be tidied (${errorCode(error) ?? messageOf(error)}).${names}`,
      );
    }
  }
}
