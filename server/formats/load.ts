import { extname } from "node:path";
import { UserError } from "../ir/errors";
import { groupsOf } from "../ir/group-by";
import type { Model } from "../ir/model";
import { allTensors } from "../ir/walk";
import { counted, formatBytes } from "../ir/wording";
import { otherKindOfFile } from "./binary/other-kinds";
import { readBinaryModel } from "./binary/read-model";
import { DataFolder } from "./files/data-folder";
import { SourceFile } from "./files/source-file";
import { type ParsedText, parseModel } from "./text/parse-model";
import { placeOf, type TextProblem } from "./text/problems";

/** Just under the longest string that Node can hold. */
const LONGEST_TEXT_BYTES = 500e6;
const MOST_PROBLEMS_SHOWN = 10;

export type Format = "binary" | "text";

export function formatOf(path: string): Format {
  return [".onnxtxt", ".onnxtext"].includes(extname(path).toLowerCase()) ? "text" : "binary";
}

/** A model together with the file that it was read from. */
export interface ModelFile {
  readonly model: Model;
  readonly file: SourceFile;
  /** Present for a text file. */
  readonly parsed?: ParsedText;
}

/** Reads as much as can be read: tensors whose data is missing, and text with errors, are no failure here. */
export function readModelFile(path: string, followsLinksOutside: boolean): ModelFile {
  const file = SourceFile.open(path);
  const folder = new DataFolder(file.path, followsLinksOutside);
  if (formatOf(path) === "binary") return { file, model: readBinaryModel(file, folder, path) };
  const parsed = parseModel(readText(file, path), { folder });
  return { file, parsed, model: parsed.model };
}

function readText(file: SourceFile, name: string): string {
  if (file.size > LONGEST_TEXT_BYTES) {
    throw new UserError(`${name} has ${formatBytes(file.size)}, and text may have ${formatBytes(LONGEST_TEXT_BYTES)}.`);
  }
  const bytes = file.read(0, file.size);
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new UserError(`${name} is not UTF-8 text. If it is a binary model, give it the ending .onnx.`);
  }
}

/** Reads a file that the user named, and fails unless the whole model is there. */
export function loadModelFile(path: string): ModelFile {
  const loaded = readModelFile(path, true);
  const { model, parsed, file } = loaded;
  if (parsed && parsed.problems.length > 0) {
    const otherKind = parsed.sourceMap.header ? undefined : otherKindOfFile(file);
    const isOtherKind = otherKind !== undefined && !otherKind.includes(".onnxtxt");
    throw new UserError(isOtherKind ? `${path} ${otherKind}` : describeProblems(path, parsed.text, parsed.problems));
  }
  for (const { content } of allTensors(model)) {
    if (content.problem !== undefined) throw new UserError(`${path}: ${content.problem}`);
  }
  return loaded;
}

export function loadModel(path: string): Model {
  return loadModelFile(path).model;
}

/** One line for each distinct message, as compilers write them. */
export function describeProblems(
  name: string,
  text: string,
  problems: readonly Pick<TextProblem, "start" | "message">[],
): string {
  const causes = groupsOf(problems, ({ message }) => message);
  const lines = causes.slice(0, MOST_PROBLEMS_SHOWN).map(([{ start, message }, ...others]) => {
    const more = others.length > 0 ? ` (And in ${counted(others.length, "more place")}.)` : "";
    return `${name}:${placeOf(text, start)}: ${message}${more}`;
  });
  const more = causes.length - lines.length;
  return [...lines, ...(more > 0 ? [`And ${counted(more, "more error")}.`] : [])].join("\n");
}
