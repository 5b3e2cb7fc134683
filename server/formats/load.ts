import { tensorsIn } from "../ir/attribute";
import { rawByteLength } from "../ir/element-type";
import { UserError } from "../ir/errors";
import { groupsOf } from "../ir/group-by";
import type { Model } from "../ir/model";
import type { Tensor } from "../ir/tensor";
import { allGraphs, allNodes, allTensors } from "../ir/walk";
import { counted, formatBytes, listLimit, quoted } from "../ir/wording";
import { otherKindOfFile } from "./binary/other-kinds";
import { readBinaryModel } from "./binary/read-model";
import { DataFolder } from "./files/data-folder";
import { SourceFile } from "./files/source-file";
import { formatOf, isRulesFile, type ProtoForm } from "./format";
import { LARGEST_TENSOR_BYTES, LONGEST_TEXT_BYTES } from "./limits";
import { parseProto } from "./proto/parse-proto";
import { TensorsAsRead } from "./tensors-as-read";
import { type ParsedText, parseModel } from "./text/parse-model";
import { placeOf, type TextProblem } from "./text/problems";

const MAX_PROBLEMS_SHOWN = 10;

let followsEveryLink = false;

/** Records the user's word, for the files named on this command line, that a data file may be a link to anywhere. */
export function followEveryLink(): void {
  followsEveryLink = true;
}

/** A model together with the file that it was read from. */
export interface ModelFile {
  readonly model: Model;
  readonly file: SourceFile;
  /** Present unless the file is binary. */
  readonly parsed?: ParsedText;
  /** Present unless the file is binary. */
  readonly tensorsAsRead?: TensorsAsRead;
}

/** Reads as much as can be read: tensors whose data is missing, and text with errors, are no failure here. */
export function readModelFile(path: string, followsLinksOutside: boolean): ModelFile {
  const file = SourceFile.open(path);
  const folder = new DataFolder(file.path, followsLinksOutside);
  const format = formatOf(path);
  const parsed = format === "binary" ? undefined : parseText(readText(file, path), format, folder);
  const model = parsed?.model ?? readBinaryModel(file, folder, path);
  // A save replaces the model before its data. So only if the model is still there are these data files its own.
  file.requireUnchanged();
  return { file, model, ...(parsed && { parsed, tensorsAsRead: new TensorsAsRead(model) }) };
}

function parseText(text: string, format: "text" | ProtoForm, folder: DataFolder): ParsedText {
  return format === "text" ? parseModel(text, { folder }) : parseProto(text, format, folder);
}

function readText(file: SourceFile, name: string): string {
  if (file.size > LONGEST_TEXT_BYTES) {
    throw new UserError(`${name} has ${formatBytes(file.size)}, and text may have ${formatBytes(LONGEST_TEXT_BYTES)}.`);
  }
  const bytes = file.read(0, file.size);
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new UserError(`${name} ${otherKindOfFile(file) ?? "is not UTF-8 text. Save it as UTF-8."}`);
  }
}

/**
 * Reads a file that the user named, and fails unless the whole model is there. `check` lets a tensor claim any size,
 * and reports that in its place along with all else.
 */
export function loadModelFile(
  path: string,
  largestTensorBytes = LARGEST_TENSOR_BYTES,
  followsLinks = followsEveryLink,
): ModelFile {
  if (isRulesFile(path)) throw new UserError(`${path} is a rules file, and no model. Give it to --rules.`);
  const loaded = readModelFile(path, followsLinks);
  const { model, file, parsed } = loaded;
  if (parsed?.problems.length) throw unreadable(path, file, parsed);
  for (const tensor of allTensors(model)) {
    if (tensor.content.problem !== undefined) throw new UserError(`${path}: ${tensor.content.problem}`);
    const bytes = rawByteLength(tensor.elementType, tensor.elementCount);
    if (bytes > largestTensorBytes) throw tooLarge(path, model, tensor, bytes);
  }
  return loaded;
}

/** Like `loadModelFile`, but data files may be missing, as they are beside a copy that Git makes of an old version. */
export function loadWithoutData(path: string): ModelFile {
  const loaded = readModelFile(path, followsEveryLink);
  const { file, parsed } = loaded;
  if (parsed?.problems.some(({ code }) => code === "syntax-error")) throw unreadable(path, file, parsed);
  return loaded;
}

function tooLarge(path: string, model: Model, tensor: Tensor, bytes: number): UserError {
  const value = allGraphs(model)
    .flatMap(({ initializers }) => [...initializers])
    .find((each) => each.tensor === tensor);
  const node = allNodes(model).find(({ attributes }) => attributes.flatMap(tensorsIn).includes(tensor));
  const name = quoted(value?.name ?? node?.label ?? tensor.name);
  const limit = formatBytes(LARGEST_TENSOR_BYTES);
  return new UserError(
    `${path}: The shape of the tensor ${name} claims ${formatBytes(bytes)}, and the limit is ${limit}.`,
  );
}

/** The error for a text with problems. `name` is what it calls the file. */
export function unreadable(name: string, file: SourceFile, { text, problems }: ParsedText): UserError {
  const otherKind = otherKindOfFile(file);
  return new UserError(otherKind ? `${name} ${otherKind}` : describeProblems(name, text, problems));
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
  const listsEach = problems.length <= listLimit(0);
  const causes = groupsOf(problems, ({ message, start }) => (listsEach ? `${start} ${message}` : message));
  const lines = causes.slice(0, listLimit(MAX_PROBLEMS_SHOWN)).map(([{ start, message }, ...others]) => {
    const more = others.length > 0 ? ` (And in ${counted(others.length, "more place")}.)` : "";
    return `${name}:${placeOf(text, start)}: ${message}${more}`;
  });
  const more = causes.length - lines.length;
  return [...lines, ...(more > 0 ? [`And ${counted(more, "more error")}.`] : [])].join("\n");
}
