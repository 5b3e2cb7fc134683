import { unwatchFile, watchFile } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import { basename, dirname, resolve } from "node:path";
import {
  type CancellationToken,
  CancellationTokenSource,
  type Connection,
  type Diagnostic,
  MessageType,
  ShowMessageNotification,
} from "vscode-languageserver/node";
import { isView, modelPathOf } from "../ide/document-uri";
import type { DocumentState } from "../ide/snapshot";
import { messageOf } from "../ir/errors";
import type { StoredMeasurements } from "../measure/measurements";
import { readJson } from "../passes/options/option";
import { rulesOption } from "../passes/rules";
import { type ActionRef, type Position, withoutLinks } from "../protocol";
import { ActionRuns } from "./action-runs";
import { withCodeLink } from "./code-links";
import type { DocumentContent, DocumentPool, DocumentThread } from "./document-pool";
import type { Jobs } from "./jobs";
import { codesShownAt } from "./shown-diagnostics";
import { Cancelled } from "./threads";

const FAULTS_AFTER_MS = 50;
/** The pause grows with the time that the last inspection took, so that typing in a large model has the cores. */
const [SHORTEST_PAUSE_MS, LONGEST_PAUSE_MS, PAUSE_DECAY] = [400, 3000, 0.8];
/** An outdated inspection may run this long. Ending its worker throws away the compiled code, which costs more. */
const OUTDATED_GRACE_MS = 1000;
/** A document that was just opened waits this long for its offers, so that its first diagnostics are complete. */
const FIRST_OFFERS_WITHIN_MS = 1500;
/** Files are watched by polling, and a model may have a data file for each tensor. */
const MAX_WATCHED_FILES = 16;

/** The search for offers in one version of the text. `done` never rejects: `failure` says why there are no offers. */
interface Search {
  readonly done: Promise<void>;
  readonly cancellation: CancellationTokenSource;
  failure?: Error;
}

/** The routing thread's side of one open document: what its worker must know, and when diagnostics are due. */
export class DocumentSession {
  readonly actions: ActionRuns;
  /** It is kept here, so that a new worker can be given it if one dies. */
  private content: DocumentContent;
  /** Cancelled when the present version is gone. */
  private lifetime = new CancellationTokenSource();
  private timers: NodeJS.Timeout[] = [];
  private inspection: Search | undefined;
  private published: readonly Diagnostic[] = [];
  /** What the user has been told about, so that a failure that follows every keystroke is shown once. */
  private readonly toldFailures = new Set<string>();
  private previousInspection: Promise<void> | undefined;
  private pauseMs = SHORTEST_PAUSE_MS;
  private isClosed = false;
  private watchedPaths: readonly string[] = [];
  private readonly firstOffers: Promise<unknown>;

  constructor(
    state: DocumentState,
    private readonly connection: Connection,
    private readonly pool: DocumentPool,
    private readonly jobs: Jobs,
    private readonly linksCodes: boolean,
  ) {
    this.content = { state };
    this.actions = new ActionRuns(state);
    this.watchFiles([]);
    this.firstOffers = Promise.race([this.offers(), delay(FIRST_OFFERS_WITHIN_MS)]);
    void this.publish();
  }

  get state(): DocumentState {
    return this.content.state;
  }

  /** The worker, with the present version of the text. */
  get thread(): DocumentThread {
    return this.threadUntil(undefined);
  }

  /** As `thread`, for calls that are dropped if `token` is cancelled before their turn. */
  threadUntil(token: CancellationToken | undefined): DocumentThread {
    if (this.isClosed) throw new Cancelled();
    return this.pool.threadFor(this.content, token);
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
    [this.content, this.lifetime] = [{ state }, new CancellationTokenSource()];
    this.timers = [
      setTimeout(() => void this.publish(), FAULTS_AFTER_MS),
      setTimeout(() => void this.offers(), this.pauseMs),
    ];
  }

  /** Reads the same text again, because the files behind it have changed. */
  readonly refresh = (): void => this.update({ ...this.state });

  /** Settles once the offers for the present version are found, or that version is gone. */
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
  async ready(): Promise<void> {
    await this.firstOffers;
  }

  close(): void {
    this.isClosed = true;
    this.stopWork();
    this.pool.close(this.state.uri);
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
    this.lifetime.cancel();
    const { inspection } = this;
    if (!inspection) return;
    setTimeout(() => inspection.cancellation.cancel(), this.isClosed ? 0 : OUTDATED_GRACE_MS);
    [this.previousInspection, this.inspection] = [inspection.done, undefined];
  }

  private async inspect({ token }: CancellationTokenSource): Promise<void> {
    const { state } = this;
    await this.previousInspection;
    if (state !== this.state) return;
    const inspection = await this.jobs.search("Looking for optimizations", token, async (job) => {
      if (state !== this.state) throw new Cancelled();
      const start = performance.now();
      return job.callForParcel("inspect", state).finally(() => this.adaptPause(performance.now() - start));
    });
    if (state !== this.state) return;
    this.content = { state, inspection };
    void this.publish();
  }

  /** Text with a typo is inspected in no time, which says little about the next version. */
  private adaptPause(inspectionMs: number): void {
    const wanted = Math.max(inspectionMs, PAUSE_DECAY * this.pauseMs, SHORTEST_PAUSE_MS);
    this.pauseMs = Math.min(wanted, LONGEST_PAUSE_MS);
  }

  private async publish(): Promise<void> {
    const { state } = this;
    const { token } = this.lifetime;
    try {
      const [dataFiles] = await Promise.all([this.threadUntil(token).call("analyze"), this.firstOffers]);
      this.watchFiles(dataFiles);
      await this.show(state, await this.threadUntil(token).call("diagnostics"));
      await this.threadUntil(token).call("prepareHovers");
    } catch (error) {
      this.report("could not be checked", error);
      // The diagnostics are cleared, because those of an earlier version would look like current ones.
      await this.show(state, []).catch(this.log);
    }
  }

  private async show(state: DocumentState, diagnostics: Diagnostic[]): Promise<void> {
    if (state !== this.state || this.isClosed) return;
    this.published = diagnostics;
    const sent = this.linksCodes ? diagnostics.map(withCodeLink) : diagnostics;
    await this.connection.sendDiagnostics({ uri: state.uri, version: state.version, diagnostics: sent });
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
