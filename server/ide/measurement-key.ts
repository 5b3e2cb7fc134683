import { createHash } from "node:crypto";
import { rangeOf } from "../formats/binary/varint-content";
import { versionAt, versionKey } from "../formats/files/source-file";
import { UserError } from "../ir/errors";
import type { Model } from "../ir/model";
import { allTensors } from "../ir/walk";
import { sampleFiles } from "../runtime/samples/read";
import type { ModelRunSettings } from "./run-settings";

/** A string or a comment, in which white space counts, or else white space. The bound spares the matcher's stack. */
const SPACE = /("[^"\\]*(?:\\.[^"\\]*){0,9999}"|#.*\n)|\s+/g;

/**
 * Equal for two versions of a document if a run of either gives the same. Formatting does not count, so a save that
 * formats keeps the measurements. A view's ids stand for exact bytes, so it passes no `modelWithDataFiles`.
 */
export function measurementKey(
  text: string,
  modelWithDataFiles: Model | undefined,
  settings: ModelRunSettings,
): string {
  const tensors = modelWithDataFiles ? allTensors(modelWithDataFiles) : [];
  const files = new Set(tensors.flatMap(({ content }) => rangeOf(content)?.file ?? []));
  return createHash("sha256")
    .update(text.replaceAll("\r\n", "\n").replace(SPACE, "$1"))
    .update(JSON.stringify([runsKey(settings), ...Array.from(files, ({ stamp }) => versionKey(stamp))]))
    .digest("base64");
}

/** Changes with the samples and the runtime. */
export function runsKey(settings: ModelRunSettings): string {
  return JSON.stringify([settings, sampleVersions(settings.inputs)]);
}

/** A folder's own time does not change when a file in it is rewritten, so each file counts. */
function sampleVersions(paths: readonly string[]): (string | undefined)[] {
  try {
    return sampleFiles(paths).flatMap((file) => [file, versionAt(file)]);
  } catch (error) {
    // The samples are gone, which the next run reports.
    if (error instanceof UserError) return [];
    throw error;
  }
}
