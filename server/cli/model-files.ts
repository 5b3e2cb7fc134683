import { accessSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { rangeOf } from "../formats/binary/varint-content";
import { explained } from "../formats/files/file-errors";
import { isSameFile, type SourceFile } from "../formats/files/source-file";
import type { ModelFile } from "../formats/load";
import { dataFileFor } from "../formats/save/overflow";
import { UserError } from "../ir/errors";
import { allTensors } from "../ir/walk";
import { requireWritable } from "./interruption";

/** The model's own file, and its data files. */
export function filesOf({ file, model }: ModelFile): SourceFile[] {
  return [...new Set([file, ...allTensors(model).flatMap(({ content }) => rangeOf(content)?.file ?? [])])];
}

/** For files that are written after the model, by what they hold. Whatever would keep them from that must show before. */
export function requireOwnFiles(
  paths: Readonly<Record<string, string | undefined>>,
  source: ModelFile,
  output: string,
): void {
  const taken = new Map<string, string>();
  for (const [what, path] of Object.entries(paths)) {
    if (path === undefined) continue;
    const modelFiles = [
      ...filesOf(source).map((file) => file.path),
      output,
      join(dirname(output), dataFileFor(output)),
    ];
    for (const file of modelFiles) taken.set(file, "one of the model's files");
    const [, owner] = [...taken].find(([file]) => resolve(file) === resolve(path) || isSameFile(file, path)) ?? [];
    if (owner !== undefined) throw new UserError(`The ${what} cannot be saved as ${path}, which is ${owner}.`);
    explained("write", path, () => accessSync(dirname(path)));
    requireWritable(path);
    taken.set(path, `the ${what}'s file`);
  }
}
