import { unwatchFile, watchFile } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import { basename, dirname, resolve } from "node:path";
import {
  CancellationTokenSource,
  type Connection,
  type Diagnostic,
  MessageType,
  ShowMessageNotification,
} from "vscode-languageserver/node";
import { isView, modelPathOf } from "../ide/document-uri";
import type { Inspection } from "../ide/inspection";
import type { DocumentState } from "../ide/snapshot";
import { messageOf } from "../ir/errors";
import type { StoredMeasurements } from "../measure/measurements";
import { readJson } from "../passes/options/option";
import { rulesOption } from "../passes/rules";
import { type ActionRef, type Position, withoutLinks } from "../protocol";
import { ActionRuns } from "./action-runs";
import type { documentApi } from "./document-api";
import type { Jobs } from "./jobs";
import { codesShownAt } from "./shown-diagnostics";
import { Cancelled, type Parcel, sizeOfTexts, Thread } from "./threads";

const FAULTS_AFTER_MS = 50;
/** The pause grows with the time that the last inspection took, so that typing in a large model has the cores. */
const [SHORTEST_PAUSE_MS, LONGEST_PAUSE_MS, PAUSE_DECAY] = [400, 3000, 0.8];
/** An outdated inspection may run this long. Ending its worker throws away the compiled code, which costs more. */
const OUTDATED_GRACE_MS = 1000;
/** A document that was just opened waits this long for its offers, so that its first diagnostics are complete. */
const FIRST_OFFERS_WITHIN_MS = 1500;
/** Files are watched by polling, and a model may have a data file for each tensor. */
const MAX_WATCHED_FILES = 16;

type DocumentThread = Thread<typeof documentApi>;

/** The search for offers in one version of the text. `done` never rejects: `failure` says why there are no offers. */
interface Search {
  readonly done: Promise<void>;
  readonly cancellation: CancellationTokenSource;
  failure?: Error;
}

/** The routing thread's side of one open document: its worker, and when diagnostics are due. */
export class DocumentSession {
  readonly actions: ActionRuns;
  private worker: DocumentThread | undefined;
  /** The state that the worker has. It is sent when something is asked, and not for each keystroke. */
  private sent: DocumentState | undefined;
  private timers: NodeJS.Timeout[] = [];
  private inspection: Search | undefined;
  /** The offers for the present version. They are kept here so that a new worker can be given them if this one dies. */
  private found: Parcel<Inspection> | undefined;
  private published: readonly Diagnostic[] = [];
  /** What the user has been told about, so that a failure that follows every keystroke is shown once. */
  private readonly toldFailures = new Set<string>();
  private previousInspection: Promise<void> | undefined;
  private pauseMs = SHORTEST_PAUSE_MS;
  private isClosed = false;
  private watchedPaths: readonly string[] = [];
  private readonly firstOffers: Promise<unknown>;

  constructor(
    public state: DocumentState,
    private readonly connection: Connection,
    private readonly jobs: Jobs,
  ) {
    this.actions = new ActionRuns(state);
    this.watchFiles([]);
    this.firstOffers = Promise.race([this.offers(), delay(FIRST_OFFERS_WITHIN_MS)]);
    void this.publish();
  }

  /** The worker, with the present version of the text. */
  get thread(): DocumentThread {
    if (this.isClosed) throw new Cancelled();
    if (!this.worker?.isAlive)
      [this.worker, this.sent] = [new Thread("document", sizeOfTexts([this.state.text])), undefined];
    if (this.sent !== this.state) {
      this.worker.call("update", (this.sent = this.state)).catch(this.log);
      if (this.found) this.worker.call("setInspection", this.found).catch(this.log);
    }
    return this.worker;
  }

  update(state: DocumentState): void {
    this.actions.update(state);
    this.adopt(this.actions.state);
  }

  /** The text stays, and so do the plans of its actions. */
  setMeasurements(measurements: StoredMeasurements): void {
    this.adopt((this.actions.state = { ...this.state, measurements }));
  }

  private adopt(state: DocumentState): void {
    this.stopWork();
    [this.state, this.found] = [state, undefined];
    this.timers = [
      setTimeout(() => void this.publish(), FAULTS_AFTER_MS),
      setTimeout(() => void this.offers(), this.pauseMs),
    ];
  }

  /** Reads the same text again, because the files behind it have changed. */
  readonly refresh = (): void => this.update({ ...this.state });

  /** Settles once the worker has the offers for the present version, or that version is gone. */
  offers(): Promise<void> {
    if (!this.inspection) {
      const cancellation = new CancellationTokenSource();
      const search: Search = {
        cancellation,
        done: this.inspect(cancellation).catch((error: unknown) => {
          search.failure = error instanceof Error ? error : new Error(messageOf(error));
          this.report("could not be searched for optimizations", error);
        }),
      };
      this.inspection = search;
    }
    return this.inspection.done;
  }

  /** A search that was cancelled or failed runs again, since its silence would pass for "nothing to offer". */
  async passActions(): Promise<ActionRef[]> {
    if (this.inspection?.failure) this.inspection = undefined;
    const done = this.offers();
    const search = this.inspection;
    await done;
    if (search?.failure && search === this.inspection) throw search.failure;
    return this.thread.call("passActions");
  }

  /** The codes of the diagnostics that the editor shows at `position`. */
  codesAt(position: Position): string[] {
    return codesShownAt(this.published, position);
  }

  /** Settles when asking the worker is worthwhile. Only a document that was just opened makes anyone wait. */
  async ready(): Promise<DocumentThread> {
    await this.firstOffers;
    return this.thread;
  }

  close(): void {
    this.isClosed = true;
    this.stopWork();
    this.worker?.end();
    for (const path of this.watchedPaths) unwatchFile(path, this.refresh);
    this.connection.sendDiagnostics({ uri: this.state.uri, diagnostics: [] }).catch(this.log);
  }

  /**
   * A view's ids lead into the model's file and its data files, so a change on disk changes what the same text means.
   * The offers also follow the user's rules files.
   */
  private watchFiles(dataFiles: readonly string[]): void {
    if (this.isClosed) return;
    const { uri, environment } = this.state;
    const model = isView(uri) ? modelPathOf(uri) : undefined;
    const data =
      model === undefined ? [] : dataFiles.slice(0, MAX_WATCHED_FILES).map((name) => resolve(dirname(model), name));
    const rules = readJson(rulesOption, environment.settings.rules ?? []);
    const paths = new Set([...(model === undefined ? [] : [model]), ...data, ...rules]);
    for (const path of this.watchedPaths) if (!paths.has(path)) unwatchFile(path, this.refresh);
    for (const path of paths)
      if (!this.watchedPaths.includes(path)) watchFile(path, { interval: 1000, persistent: false }, this.refresh);
    this.watchedPaths = [...paths];
  }

  private stopWork(): void {
    this.timers.forEach(clearTimeout);
    const { inspection } = this;
    if (!inspection) return;
    setTimeout(() => inspection.cancellation.cancel(), this.isClosed ? 0 : OUTDATED_GRACE_MS);
    [this.previousInspection, this.inspection] = [inspection.done, undefined];
  }

  private async inspect({ token }: CancellationTokenSource): Promise<void> {
    const { state } = this;
    await this.previousInspection;
    if (state !== this.state) return;
    const start = performance.now();
    const inspection = await this.jobs
      .run("Looking for optimizations", token, (job) => job.callForParcel("inspect", state))
      // Text with a typo is inspected in no time, which says little about the next version.
      .finally(() => {
        const wanted = Math.max(performance.now() - start, PAUSE_DECAY * this.pauseMs, SHORTEST_PAUSE_MS);
        this.pauseMs = Math.min(wanted, LONGEST_PAUSE_MS);
      });
    if (state !== this.state) return;
    await this.thread.call("setInspection", (this.found = inspection));
    void this.publish();
  }

  private async publish(): Promise<void> {
    const { state } = this;
    try {
      await Promise.all([this.thread.call("analyze"), this.firstOffers]);
      if (state !== this.state) return;
      const [diagnostics, dataFiles] = await Promise.all([
        this.thread.call("diagnostics"),
        this.thread.call("dataFiles"),
      ]);
      this.watchFiles(dataFiles);
      await this.show(state, diagnostics);
    } catch (error) {
      this.report("could not be checked", error);
      // The diagnostics are cleared, because those of an earlier version would look like current ones.
      await this.show(state, []).catch(this.log);
    }
  }

  private async show(state: DocumentState, diagnostics: Diagnostic[]): Promise<void> {
    if (state !== this.state || this.isClosed) return;
    this.published = diagnostics;
    await this.connection.sendDiagnostics({ uri: state.uri, version: state.version, diagnostics });
  }

  /** For work that the user did not ask for, and whose failure no request can carry. */
  private report(what: string, error: unknown): void {
    this.log(error);
    const name = basename(modelPathOf(this.state.uri) ?? this.state.uri);
    const message = withoutLinks(`${name} ${what}. ${messageOf(error)} Your text is unchanged.`);
    if (error instanceof Cancelled || this.toldFailures.has(message)) return;
    this.toldFailures.add(message);
    this.connection
      .sendNotification(ShowMessageNotification.type, { type: MessageType.Error, message })
      .catch(this.log);
  }

  private readonly log = (error: unknown): void => {
    if (!(error instanceof Cancelled)) this.connection.console.error(`${this.state.uri}: ${messageOf(error)}`);
  };
}
