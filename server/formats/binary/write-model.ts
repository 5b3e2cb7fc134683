import { type Attribute, attributeKinds } from "../../ir/attribute";
import type { Graph } from "../../ir/graph";
import type { LocalFunction, Model, OpsetImport } from "../../ir/model";
import type { Node } from "../../ir/node";
import { type SparseTensor, Tensor, type TensorContent } from "../../ir/tensor";
import type { Declaration } from "../../ir/value";
import { Output, serialize } from "./output";
import { AttributeTag, FunctionTag, GraphTag, ModelTag, NodeTag, OpsetTag, ValueInfoTag } from "./tags";
import { type ExternalEntries, isStreamed, writeEntry, writeSparseTensor, writeTensor } from "./write-tensor";
import { writeType } from "./write-type";

/** The model's bytes as pieces, with its large tensors still on disk. Equal models give equal bytes. */
export function encodeModel(model: Model, entriesOf: ExternalEntries): readonly TensorContent[] {
  const output = new Output();
  new ModelWriter(entriesOf).model(output, model);
  return output.pieces();
}

/** One `AttributeProto`, whole and in memory. */
export function encodeAttribute(attribute: Attribute): Uint8Array {
  return serialize((output) => new ModelWriter(() => undefined).attributeFields(output, attribute));
}

const streamedKinds = new Set(["graph", "graphs", "tensors", "sparse_tensor", "sparse_tensors"]);

function needsStreaming(attribute: Attribute): boolean {
  return attribute.kind === "tensor" ? isStreamed(attribute.value) : streamedKinds.has(attribute.kind);
}

function floatBits(values: Float32Array): Uint32Array {
  return new Uint32Array(values.buffer, values.byteOffset, values.length);
}

class ModelWriter {
  constructor(private readonly entriesOf: ExternalEntries) {}

  model(output: Output, model: Model): void {
    if (model.irVersion !== 0) output.integer(ModelTag.irVersion, model.irVersion);
    output.optionalString(ModelTag.producerName, model.producerName);
    output.optionalString(ModelTag.producerVersion, model.producerVersion);
    output.optionalString(ModelTag.domain, model.domain);
    if (model.modelVersion !== 0n) output.integer(ModelTag.modelVersion, model.modelVersion);
    output.optionalString(ModelTag.docString, model.docString);
    this.graph(output, ModelTag.graph, model.graph);
    for (const opset of model.opsets) writeOpset(output, ModelTag.opset, opset);
    for (const entry of model.metadata) writeEntry(output, ModelTag.metadata, entry);
    for (const fn of model.functions) output.message(ModelTag.function, (inner) => this.function(inner, fn), true);
    output.raw(model.extras);
  }

  attributeFields(output: Output, attribute: Attribute): void {
    output.string(AttributeTag.name, attribute.name);
    this.attributeValue(output, attribute);
    if (attribute.kind === "opaque") return;
    const kind = attribute.kind === "reference" ? attribute.expected : attribute.kind;
    if (kind) output.integer(AttributeTag.kind, attributeKinds.indexOf(kind) + 1);
    output.raw(attribute.extras);
  }

  private function(output: Output, fn: LocalFunction): void {
    const { body } = fn;
    output.string(FunctionTag.name, fn.opType);
    for (const { value } of body.inputs) output.string(FunctionTag.input, value.name);
    for (const { value } of body.outputs) output.string(FunctionTag.output, value.name);
    for (const name of fn.attributeNames) output.string(FunctionTag.attributeName, name);
    for (let node = body.first; node; node = node.next) this.node(output, FunctionTag.node, node);
    output.optionalString(FunctionTag.docString, fn.docString);
    for (const opset of fn.opsets) writeOpset(output, FunctionTag.opset, opset);
    output.optionalString(FunctionTag.domain, fn.domain);
    for (const attribute of fn.attributeDefaults) this.attribute(output, FunctionTag.attributeDefault, attribute);
    const typed = [...body.inputs, ...body.outputs].filter(({ type }) => type !== undefined);
    for (const info of [...typed, ...body.valueInfos]) writeDeclaration(output, FunctionTag.valueInfo, info);
    output.optionalString(FunctionTag.overload, fn.overload);
    output.raw(fn.extras);
  }

  private graph(outer: Output, tag: number, graph: Graph): void {
    const write = (output: Output): void => {
      for (let node = graph.first; node; node = node.next) this.node(output, GraphTag.node, node);
      output.optionalString(GraphTag.name, graph.name);
      for (const { initializer, name } of graph.initializers) {
        if (initializer instanceof Tensor) this.tensor(output, GraphTag.initializer, initializer, name);
        else if (initializer) this.sparseTensor(output, GraphTag.sparseInitializer, initializer, name);
      }
      for (const input of graph.inputs) writeDeclaration(output, GraphTag.input, input);
      for (const result of graph.outputs) writeDeclaration(output, GraphTag.output, result);
      for (const info of graph.valueInfos) writeDeclaration(output, GraphTag.valueInfo, info);
      output.raw(graph.extras);
    };
    outer.message(tag, write, true);
  }

  private node(outer: Output, tag: number, node: Node): void {
    const write = (output: Output): void => {
      for (const input of node.inputs) output.string(NodeTag.input, input?.name ?? "");
      for (const result of node.outputs) output.string(NodeTag.output, result?.name ?? "");
      output.optionalString(NodeTag.name, node.name);
      output.string(NodeTag.opType, node.opType);
      for (const attribute of node.attributes) this.attribute(output, NodeTag.attribute, attribute);
      output.optionalString(NodeTag.domain, node.domain);
      output.optionalString(NodeTag.overload, node.overload);
      output.raw(node.extras);
    };
    outer.message(tag, write, node.attributes.some(needsStreaming));
  }

  private attribute(output: Output, tag: number, attribute: Attribute): void {
    output.message(tag, (inner) => this.attributeFields(inner, attribute), needsStreaming(attribute));
  }

  private attributeValue(output: Output, attribute: Attribute): void {
    if (attribute.kind === "opaque") return output.raw(attribute.value);
    const tag = AttributeTag[attribute.kind];
    switch (attribute.kind) {
      case "reference":
        return output.string(tag, attribute.value);
      case "float":
        return output.fixed32(tag, attribute.nanBits ?? floatBits(Float32Array.of(attribute.value))[0] ?? 0);
      case "floats":
        return floatBits(attribute.value).forEach((bits) => output.fixed32(tag, bits));
      case "int":
        return output.integer(tag, attribute.value);
      case "ints":
        return attribute.value.forEach((value) => output.integer(tag, value));
      case "string":
        return output.bytes(tag, attribute.value);
      case "strings":
        return attribute.value.forEach((text) => output.bytes(tag, text));
      case "tensor":
        return this.tensor(output, tag, attribute.value);
      case "tensors":
        return attribute.value.forEach((tensor) => this.tensor(output, tag, tensor));
      case "graph":
      case "graphs":
        return [attribute.value].flat().forEach((graph) => this.graph(output, tag, graph));
      case "sparse_tensor":
      case "sparse_tensors":
        return [attribute.value].flat().forEach((sparse) => this.sparseTensor(output, tag, sparse));
      case "type_proto":
      case "type_protos":
        return [attribute.value].flat().forEach((type) => output.message(tag, () => writeType(output, type)));
    }
  }

  private tensor(output: Output, tag: number, tensor: Tensor, name?: string): void {
    output.message(tag, (inner) => writeTensor(inner, tensor, this.entriesOf(tensor), name), isStreamed(tensor));
  }

  private sparseTensor(output: Output, tag: number, sparse: SparseTensor, name?: string): void {
    output.message(tag, (inner) => writeSparseTensor(inner, sparse, this.entriesOf, name), true);
  }
}

function writeOpset(output: Output, tag: number, { domain, version, extras }: OpsetImport): void {
  output.message(tag, () => {
    output.string(OpsetTag.domain, domain);
    output.integer(OpsetTag.version, version);
    output.raw(extras);
  });
}

function writeDeclaration(output: Output, tag: number, { value, type, extras }: Declaration): void {
  output.message(tag, () => {
    output.string(ValueInfoTag.name, value.name);
    if (type) output.message(ValueInfoTag.type, () => writeType(output, type));
    output.raw(extras);
  });
}
