import { mkdir, writeFile } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, relative } from "node:path";
import { extensions, Uri, workspace } from "vscode";
import type { LanguageServer } from "../language-server";

/** The part of the built-in Git extension's API that we use. */
interface GitExtension {
  getAPI(version: 1): { toGitUri(uri: Uri, ref: string): Uri };
}

/** Copies the last commit's version of a model, with its data files, into `folder`. Returns the copy's path. */
export async function copyFromGit(server: LanguageServer, model: Uri, folder: string): Promise<string> {
  const git = (await extensions.getExtension<GitExtension>("vscode.git")?.activate())?.getAPI(1);
  if (!git) throw new Error("Turn on the built-in Git extension first.");

  const copy = async (name: string): Promise<string> => {
    const target = join(folder, name);
    if (isAbsolute(name) || relative(folder, target).startsWith(".."))
      throw new Error(`The version in Git keeps data outside its folder, in ${name}.`);
    const committed = git.toGitUri(Uri.joinPath(model, "..", name), "HEAD");
    const bytes = await workspace.fs.readFile(committed).then(undefined, () => new Uint8Array());
    if (bytes.length === 0) throw new Error(`Git's last commit has no ${name}.`);
    await mkdir(dirname(target), { recursive: true });
    await writeFile(target, bytes);
    return target;
  };

  const path = await copy(basename(model.fsPath));
  for (const name of await server.request("graphwright/dataFiles", { path })) await copy(name);
  return path;
}
