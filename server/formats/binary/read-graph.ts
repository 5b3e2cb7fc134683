import { type Attribute, canBeShared } from "../../ir/attribute";
import type { Graph } from "../../ir/graph";
import { GraphBuilder, MAX_NESTING } from "../../ir/graph-builder";
import { Node } from "../../ir/node";
import type { ValueType } from "../../ir/type";
import type { Declaration } from "../../ir/value";
import type { DataFolder } from "../files/data-folder";
import type { NodeLimit } from "./node-limit";
import { readAttribute } from "./read-attribute";
import { readSparseTensor, readTensor } from "./read-tensor";
import { readType } from "./read-type";
import { GraphTag, NodeTag, ValueInfoTag } from "./tags";
import { extrasOf, type Wire } from "./wire";

/** An attribute of at most this many bytes is looked up among those that were read before. */
const MAX_SHARED_BYTES = 128;
const MAX_SHARED_ATTRIBUTES = 10_000;

/** Reads the parts of one graph or function body into its builder. */
export class GraphReader {
  constructor(
    private readonly wire: Wire,
    private readonly folder: DataFolder,
    private readonly limit?: NodeLimit,
    readonly builder = new GraphBuilder(),
    /** By their bytes. Layers repeat, so most attributes and constants are read once, and then are one object. */
    private readonly attributes = new Map<string, Attribute>(),
  ) {}

  /** Reads the fields of the open `GraphProto`. */
  graph(): Graph {
    const { wire, folder, builder } = this;
    let kept: Buffer[] | undefined;
    while (wire.more()) {
      const tag = wire.tag();
      if (tag === GraphTag.node) this.node();
      else if (tag === GraphTag.valueInfo) this.declaration("info");
      else if (tag === GraphTag.input) this.declaration("input");
      else if (tag === GraphTag.output) this.declaration("output");
      else if (tag === GraphTag.name) builder.graph.name = wire.string();
      else if (tag === GraphTag.initializer) {
        const tensor = wire.message(() => readTensor(wire, folder));
        builder.addInitializer(tensor.name, tensor.with({ name: "" }));
      } else if (tag === GraphTag.sparseInitializer) {
        const sparse = wire.message(() => readSparseTensor(wire, folder));
        builder.addInitializer(sparse.values.name, { ...sparse, values: sparse.values.with({ name: "" }) });
      } else kept = wire.keep(tag, kept);
    }
    builder.graph.extras = extrasOf(kept, GraphTag.docString);
    return builder.finish();
  }

  node(): void {
    const { wire, builder } = this;
    this.limit?.noteNode();
    const outer = wire.enter();
    const node = new Node(builder.graph);
    const inputs: string[] = [];
    const outputs: string[] = [];
    let attributes: Attribute[] | undefined;
    let kept: Buffer[] | undefined;
    while (wire.more()) {
      const tag = wire.tag();
      if (tag === NodeTag.input) inputs.push(wire.string());
      else if (tag === NodeTag.output) outputs.push(wire.string());
      else if (tag === NodeTag.name) node.name = wire.string();
      else if (tag === NodeTag.opType) node.opType = wire.word();
      else if (tag === NodeTag.attribute) (attributes ??= []).push(this.attribute());
      else if (tag === NodeTag.domain) node.domain = wire.word();
      else if (tag === NodeTag.overload) node.overload = wire.string();
      else kept = wire.keep(tag, kept);
    }
    wire.leave(outer);
    // An array that has grown by pushing has room for 17 items, and its copy has none to spare.
    if (attributes) node.attributes = attributes.slice();
    node.extras = extrasOf(kept, NodeTag.docString);
    builder.addNode(node, inputs, outputs);
  }

  attribute(): Attribute {
    const { wire, attributes } = this;
    const outer = wire.enter();
    const key = wire.end - wire.position <= MAX_SHARED_BYTES ? wire.peek() : undefined;
    const known = key === undefined ? undefined : attributes.get(key);
    const attribute = known ?? readAttribute(wire, this.folder, this.subgraph);
    if (known) wire.position = wire.end;
    else if (key !== undefined && attributes.size < MAX_SHARED_ATTRIBUTES && canBeShared(attribute)) {
      attributes.set(key, attribute);
    }
    wire.leave(outer);
    return attribute;
  }

  declaration(role: Declaration["role"]): void {
    const { wire } = this;
    const outer = wire.enter();
    let name = "";
    let type: ValueType | undefined;
    let kept: Buffer[] | undefined;
    while (wire.more()) {
      const tag = wire.tag();
      if (tag === ValueInfoTag.name) name = wire.string();
      else if (tag === ValueInfoTag.type) type = wire.message(readType);
      else kept = wire.keep(tag, kept);
    }
    wire.leave(outer);
    this.builder.declare(role, name, type, extrasOf(kept, ValueInfoTag.docString));
  }

  private readonly subgraph = (): Graph => {
    if (this.builder.depth >= MAX_NESTING) throw this.wire.malformed(`nests graphs more than ${MAX_NESTING} deep`);
    return new GraphReader(this.wire, this.folder, this.limit, new GraphBuilder(this.builder), this.attributes).graph();
  };
}
