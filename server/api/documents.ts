// Each model that a script holds, with the file that it came from.
import { fileURLToPath } from "node:url";
import { LARGEST_TENSOR_BYTES } from "../formats/limits";
import { loadModelFile, type ModelFile } from "../formats/load";
import type { Origin } from "../formats/save/model-body";
import { cloneModel } from "../ir/clone";
import type { Editor } from "../ir/editor";
import { UserError } from "../ir/errors";
import type { Model } from "../ir/model";
import { editorForPasses } from "../passes/run";
import type * as Api from "./graphwright";
import { Views } from "./views";

export interface Document {
  /** The path as the script gave it, for messages. */
  readonly name: string;
  /** Its `model` is the document's, which may differ from the file's. */
  readonly origin: Origin;
  readonly followsLinks: boolean;
  readonly views: Views;
}

const documents = new WeakMap<object, Document>();

export function pathOf(path: Api.Path): string {
  if (typeof path === "string") return path;
  if (path instanceof URL && path.protocol === "file:") return fileURLToPath(path);
  throw new UserError("Give a path, as a string or a `file:` URL.");
}

export function openDocument(
  path: Api.Path,
  followsLinks: boolean,
  largestTensorBytes = LARGEST_TENSOR_BYTES,
): Document {
  const origin = loadModelFile(pathOf(path), largestTensorBytes, followsLinks);
  return { name: pathOf(path), origin, followsLinks, views: new Views(origin.model) };
}

/** Hands the model to the script. From here on it does not change. */
export function published(document: Document): Api.Model {
  documents.set(document.views.modelView, document);
  return document.views.modelView;
}

export function documentOf(model: object): Document {
  const document = documents.get(model);
  if (document) return document;
  throw new UserError("Give a model that `load` or `edit` has returned, or the `model` of what `optimize` has.");
}

export function documentAt(model: Api.ModelOrPath, largestTensorBytes?: number): Document {
  return typeof model === "string" || model instanceof URL
    ? openDocument(model, false, largestTensorBytes)
    : documentOf(model);
}

/** The model with its file, as long as the two agree. */
export function asRead({ origin }: Document): ModelFile | Model {
  return origin.model.revision === 0 ? origin : origin.model;
}

/** A copy to change. The first change to a text is made to a new parse, since a save can then keep its comments. */
export function copyOf(source: Document): { document: Document; editor: Editor } {
  const { origin, followsLinks } = source;
  const isParsedAgain = origin.parsed !== undefined && origin.model.revision === 0;
  if (isParsedAgain) origin.file.requireUnchanged();
  const copy = isParsedAgain
    ? loadModelFile(origin.file.path, LARGEST_TENSOR_BYTES, followsLinks)
    : { ...origin, model: cloneModel(origin.model).model };
  const editor = editorForPasses(copy.model);
  const log = isParsedAgain ? editor.log : undefined;
  return { document: { ...source, origin: { ...copy, log }, views: new Views(copy.model) }, editor };
}
