import { isUtf8 } from "node:buffer";
import type { Attribute } from "../../ir/attribute";
import { UserError } from "../../ir/errors";
import { LocalFunction, Model, type OpsetImport } from "../../ir/model";
import type { DataFolder } from "../files/data-folder";
import { keepingFilesOpen, type SourceFile } from "../files/source-file";
import { TOO_MANY_NODES } from "../limits";
import { NodeLimit, TooManyNodes } from "./node-limit";
import { otherKindOfFile } from "./other-kinds";
import { GraphReader } from "./read-graph";
import { readEntry } from "./read-tensor";
import { EntryTag, FunctionTag, ModelTag, OpsetTag } from "./tags";
import { extrasOf, fieldsOf, fieldsOtherThan, Wire, WireError } from "./wire";

/** Reads the graph and the small tensors. `name` is what errors call the file. */
export function readBinaryModel(file: SourceFile, folder: DataFolder, name = file.path): Model {
  try {
    const { model, lack } = keepingFilesOpen(() => decodeModel(file, folder));
    if (lack) throw new WireError(lack === "graph" ? "it holds no graph" : "it imports no operator set", true);
    return model;
  } catch (error) {
    if (error instanceof TooManyNodes) throw new UserError(`${name} ${TOO_MANY_NODES}`);
    if (!(error instanceof WireError)) throw error;
    const verdict = error.truncated ? "is truncated, or is not an ONNX model" : "is damaged, or is not an ONNX model";
    throw new UserError(`${name} ${otherKindOfFile(file) ?? `${verdict}: ${error.message}.`}`);
  }
}

const textFields = new Map<number, "producerName" | "producerVersion" | "domain" | "docString">([
  [ModelTag.producerName, "producerName"],
  [ModelTag.producerVersion, "producerVersion"],
  [ModelTag.domain, "domain"],
  [ModelTag.docString, "docString"],
]);

/** Decodes as much of a model as there is. In the result, `lack` says what is missing for a whole model. */
export function decodeModel(
  source: SourceFile | Uint8Array,
  folder: DataFolder,
): { model: Model; lack?: "graph" | "opsets" } {
  const wire = new Wire(source);
  const limit = new NodeLimit(wire);
  const main = new GraphReader(wire, folder, limit);
  const model = new Model(main.builder.graph);
  const opsets: OpsetImport[] = [];
  const metadata: [string, string][] = [];
  const kept: Buffer[] = [];
  let hasGraph = false;
  while (wire.more()) {
    const start = wire.position;
    const tag = wire.tag();
    const textField = textFields.get(tag);
    if (textField) {
      const text = wire.textIfValid();
      if (text === undefined) kept.push(wire.copy(start, wire.position));
      else model[textField] = text;
    } else if (tag === ModelTag.metadata) {
      const entry = wire.payload(tag);
      if (isPlainEntry(entry)) metadata.push(readEntry(new Wire(entry)));
      else kept.push(wire.copy(start, wire.position));
    } else if (tag === ModelTag.graph) {
      wire.message(() => main.graph());
      hasGraph = true;
    } else if (tag === ModelTag.irVersion) model.irVersion = wire.integer();
    else if (tag === ModelTag.modelVersion) model.modelVersion = wire.int64();
    else if (tag === ModelTag.opset) opsets.push(wire.message(readOpset));
    else if (tag === ModelTag.function) model.linkFunction(wire.message(() => readFunction(wire, folder, limit)));
    else wire.keep(tag, kept);
  }
  wire.file?.requireUnchanged();
  model.opsets = opsets;
  model.metadata = metadata;
  model.extras = extrasOf(kept);
  if (!hasGraph) return { model, lack: "graph" };
  // The imports follow the graph in the file, so a file that was cut just there would otherwise pass for whole.
  return opsets.length === 0 && model.irVersion >= 3 ? { model, lack: "opsets" } : { model };
}

/** Whether a metadata entry is two UTF-8 strings and nothing more. Others are kept as bytes. */
function isPlainEntry(entry: Uint8Array): boolean {
  const tags = [EntryTag.key, EntryTag.value];
  const texts = tags.flatMap((tag) => fieldsOf(entry, tag));
  return fieldsOtherThan(entry, tags).length === 0 && texts.every((text) => isUtf8(text));
}

function readOpset(wire: Wire): OpsetImport {
  let [domain, version] = ["", 0];
  let kept: Buffer[] | undefined;
  while (wire.more()) {
    const tag = wire.tag();
    if (tag === OpsetTag.domain) domain = wire.string();
    else if (tag === OpsetTag.version) version = wire.integer();
    else kept = wire.keep(tag, kept);
  }
  return { domain, version, extras: extrasOf(kept) };
}

function readFunction(wire: Wire, folder: DataFolder, limit: NodeLimit): LocalFunction {
  const body = new GraphReader(wire, folder, limit);
  const fn = new LocalFunction(body.builder.graph);
  const opsets: OpsetImport[] = [];
  const attributeNames: string[] = [];
  const attributeDefaults: Attribute[] = [];
  const kept: Buffer[] = [];
  while (wire.more()) {
    const start = wire.position;
    const tag = wire.tag();
    if (tag === FunctionTag.node) body.node();
    else if (tag === FunctionTag.valueInfo) body.declaration("info");
    else if (tag === FunctionTag.input) body.builder.declare("input", wire.string(), undefined);
    else if (tag === FunctionTag.output) body.builder.declare("output", wire.string(), undefined);
    else if (tag === FunctionTag.name) fn.opType = wire.string();
    else if (tag === FunctionTag.domain) fn.domain = wire.string();
    else if (tag === FunctionTag.overload) fn.overload = wire.string();
    else if (tag === FunctionTag.attributeName) attributeNames.push(wire.string());
    else if (tag === FunctionTag.attributeDefault) attributeDefaults.push(body.attribute());
    else if (tag === FunctionTag.opset) opsets.push(wire.message(readOpset));
    else if (tag === FunctionTag.docString) {
      const text = wire.textIfValid();
      if (text === undefined) kept.push(wire.copy(start, wire.position));
      else fn.docString = text;
    } else wire.keep(tag, kept);
  }
  body.builder.finish();
  fn.opsets = opsets;
  fn.attributeNames = attributeNames;
  fn.attributeDefaults = attributeDefaults;
  fn.extras = extrasOf(kept);
  return fn;
}
