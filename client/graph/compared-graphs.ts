import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { extensions, Uri, workspace } from "vscode";
import type { ComparedFile, ComparisonOrigin } from "../../server/messages";
import { besideModel, fileBehind, isModel } from "../documents";
import type { LanguageServer } from "../language-server";
import { complain, unlessCancelled } from "../notices";
import { LastCommit } from "./git-version";
import type { GraphContent } from "./graph-tab";

/** The part of the built-in Git extension's API that we use. */
interface GitExtension {
  getAPI(version: 1): { git: { path: string } };
}

interface Side extends ComparedFile {
  /** What the file is called here, and which version of it this is. */
  readonly name: string;
  readonly version?: string | undefined;
}

/** Makes the comparison in the session's worker. There is none if the user cancels it. */
export async function compareGraphs(
  server: LanguageServer,
  session: string,
  origin: ComparisonOrigin,
): Promise<GraphContent | undefined> {
  const { before, after } = origin;
  if (before !== undefined) {
    const nameOf = (path: string): string =>
      before !== after && basename(before) === basename(after) ? workspace.asRelativePath(path) : basename(path);
    // A model against itself shows its unsaved edits.
    const first = before === after ? { path: before, name: nameOf(before) } : presentSide(before, nameOf(before));
    return compareSides(server, session, origin, first, presentSide(after, nameOf(after)));
  }

  const folder = await mkdtemp(join(tmpdir(), "graphwright-"));
  const dispose = (): void => void rm(folder, { recursive: true, force: true }).catch(complain);
  let content: GraphContent | undefined;
  try {
    const name = basename(after);
    const committed = { path: await copyFromGit(server, after, folder), name, version: "HEAD" };
    content = await compareSides(server, session, origin, committed, presentSide(after, name));
    return content && { ...content, dispose };
  } finally {
    if (!content) dispose();
  }
}

/** The model as the user sees it now, which is its text if that has unsaved edits. */
function presentSide(path: string, name: string): Side {
  const edited = workspace.textDocuments.find(
    (document) => document.isDirty && isModel(document) && fileBehind(document.uri)?.fsPath === path,
  );
  return { path, name, editedIn: edited?.uri.toString(), version: edited && "unsaved" };
}

async function compareSides(
  server: LanguageServer,
  session: string,
  origin: ComparisonOrigin,
  before: Side,
  after: Side,
): Promise<GraphContent | undefined> {
  const titleOf = ({ name, version }: Side): string => (version ? `${name} (${version})` : name);
  const titles = { before: titleOf(before), after: titleOf(after) };
  const changes = await unlessCancelled(`Comparing ${titles.before} with ${titles.after}`, (token) =>
    server.request("graphwright/compareGraphs", { session, before, after }, token),
  );
  if (!changes) return undefined;
  return {
    title: `${basename(titles.before)} ↔ ${basename(titles.after)}`,
    exportPath: besideModel(Uri.file(after.path), ".svg"),
    start: () => Promise.resolve({ origin, comparison: { titles, changes } }),
    sourceOf: (side) => Promise.resolve({ session, side }),
    describe: ({ side, id }) => server.request("graphwright/describeBox", { session, side, id }),
  };
}

/** Copies the last commit's version of a model, with its data files, into `folder`. Returns the copy's path. */
async function copyFromGit(server: LanguageServer, model: string, folder: string): Promise<string> {
  if (!workspace.isTrusted) throw new Error("VS Code runs Git only in a trusted workspace. Trust this folder first.");
  const api = (await extensions.getExtension<GitExtension>("vscode.git")?.activate())?.getAPI(1);
  if (!api) throw new Error("Turn on the built-in Git extension first.");
  const commit = new LastCommit(api.git.path, dirname(model));
  const path = await commit.copy(basename(model), folder);
  for (const name of await server.request("graphwright/dataFiles", { path })) await commit.copy(name, folder);
  return path;
}
