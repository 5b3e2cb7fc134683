// The requests that open and save a model's files.
import { basename } from "node:path";
import {
  type CancellationToken,
  CancellationTokenSource,
  LSPErrorCodes,
  ResponseError,
} from "vscode-languageserver/node";
import { isView, modelPathOf } from "../ide/document-uri";
import { withoutLinks } from "../protocol";
import { onRequest } from "./handlers";
import type { JobThread } from "./jobs";
import type { Workspace } from "./workspace";

export function registerFileRequests(workspace: Workspace): void {
  const { connection, jobs } = workspace;
  const files = new ModelFiles(workspace);
  workspace.onOpen = (uri) => files.adopt(uri);

  onRequest(connection, "graphwright/openModel", async ({ path }, token) => ({ text: await files.open(path, token) }));

  onRequest(connection, "graphwright/printModel", async ({ path }, token) => ({
    text: await files.read(`Opening ${basename(path)}`, token, (job) => job.call("printModel", path)),
  }));

  onRequest(connection, "graphwright/saveModel", ({ path, text, force }) => files.save(path, text, force === true));

  onRequest(connection, "graphwright/isSavable", ({ path, text }, token) =>
    files.read(`Checking ${basename(path)}`, token, (job) =>
      job.call("isSavable", { path, text, force: false, sources: [] }, workspace.environment),
    ),
  );

  onRequest(connection, "graphwright/carryOver", ({ path, text }, token) =>
    files.read(`Carrying the edits over to ${basename(path)}`, token, (job) =>
      job.call("carryEditsOver", text, path, workspace.environment),
    ),
  );

  onRequest(connection, "graphwright/keepSpare", async ({ path }, token) => {
    const { storage } = workspace.environment;
    await jobs.run(`Keeping a spare of ${basename(path)}`, token, (job) => job.call("keepSpare", path, storage));
    return null;
  });

  onRequest(connection, "graphwright/extract", async ({ path, range, ...document }) => {
    const { state } = workspace.sessionFor(document);
    return { notes: await files.write(path, (job) => job.call("extractSelection", state, range, path)) };
  });

  onRequest(connection, "graphwright/makeRule", async ({ existing, range, ...document }, token) => {
    const { state } = workspace.sessionFor(document);
    return {
      text: await jobs.run("Making a rule", token, (job) => job.call("ruleFromSelection", state, range, existing)),
    };
  });
}

/** Saves take turns, because models in one folder may share data files. Nothing is opened halfway through one. */
class ModelFiles {
  private lastSave: Promise<unknown> = Promise.resolve();
  /** The models whose views this server has printed, the latest last. */
  private readonly opened = new Set<string>();
  /** The large models whose tensors are being digested in the background. */
  private readonly digesting = new Map<string, CancellationTokenSource>();

  constructor(private readonly workspace: Workspace) {}

  async open(path: string, token?: CancellationToken): Promise<string> {
    const { text, needsDigests } = await this.read(`Opening ${basename(path)}`, token, (job) =>
      job.call("openModel", path, this.workspace.environment),
    );
    this.opened.delete(path);
    this.opened.add(path);
    this.workspace.leases.noteSaved(path, text);
    if (needsDigests) this.digest(path);
    return text;
  }

  /** A view that the editor restores with unsaved edits is not printed again, so its model may lack digests. */
  adopt(uri: string): void {
    const path = isView(uri) ? modelPathOf(uri) : undefined;
    if (path !== undefined && !this.opened.has(path)) this.digest(path);
  }

  async save(path: string, text: string, force: boolean): Promise<{ notes: readonly string[] }> {
    // On Windows, a file that is being read cannot be replaced.
    const wasDigesting = this.stopDigesting(path);
    const request = { path, text, force, sources: this.sourcesOf(text).filter((source) => source !== path) };
    let needsDigests = wasDigesting;
    try {
      const outcome = await this.write(path, (job) => job.call("saveModel", request, this.workspace.environment));
      if ("refusal" in outcome)
        throw new ResponseError(LSPErrorCodes.RequestFailed, withoutLinks(outcome.message), outcome.refusal);
      this.workspace.leases.noteSaved(path, text);
      needsDigests ||= outcome.needsDigests;
      return { notes: outcome.notes };
    } finally {
      if (needsDigests) this.digest(path);
    }
  }

  async read<Result>(
    title: string,
    token: CancellationToken | undefined,
    work: (job: JobThread) => Promise<Result>,
  ): Promise<Result> {
    await this.lastSave;
    return this.workspace.jobs.run(title, token, work);
  }

  async write<Result>(path: string, work: (job: JobThread) => Promise<Result>): Promise<Result> {
    const saving = this.lastSave.then(() => this.workspace.jobs.run(`Saving ${basename(path)}`, undefined, work));
    this.lastSave = saving.catch(() => undefined);
    const result = await saving;
    this.workspace.refreshAll();
    return result;
  }

  /** A request to save names only its target. Its source is an open view with that text, or else the last model opened. */
  private sourcesOf(text: string): string[] {
    const views = this.workspace.openDocuments.filter((state) => isView(state.uri) && state.text === text);
    return [...views.flatMap(({ uri }) => modelPathOf(uri) ?? []), ...[...this.opened].slice(-1)];
  }

  /** Reading all weights takes seconds, so nothing waits for it. Without digests, edits can still be carried over. */
  private digest(path: string): void {
    this.stopDigesting(path);
    const source = new CancellationTokenSource();
    this.digesting.set(path, source);
    const { environment } = this.workspace;
    void this.read(`Reading ${basename(path)}`, source.token, (job) => job.call("digestModel", path, environment))
      .catch(() => undefined)
      .finally(() => this.digesting.get(path) === source && this.digesting.delete(path));
  }

  private stopDigesting(path: string): boolean {
    this.digesting.get(path)?.cancel();
    return this.digesting.delete(path);
  }
}
