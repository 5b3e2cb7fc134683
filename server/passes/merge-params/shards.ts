// Divides the store among several data files, none of them larger than a given size.
import { Pins } from "../../analysis/pins";
import { alignedOffset, identityOf, tensorsByFirstUse } from "../../formats/save/data-layout";
import { attribute } from "../../ir/attribute";
import { DerivedContent, inPiecesOf } from "../../ir/derived-tensor";
import type { Editor } from "../../ir/editor";
import { elementCountOf, elementInfo } from "../../ir/element-type";
import { UserError } from "../../ir/errors";
import { CHUNK_BYTES, Tensor } from "../../ir/tensor";
import type { Value } from "../../ir/value";
import { allGraphs } from "../../ir/walk";
import { counted, formatBytes, listed, quoted } from "../../ir/wording";
import { schemaAt } from "../../ops/schemas";
import { startOf } from "../../rewrite/interface/insert";
import type { PassResult } from "../result";
import { storedTensor } from "../../analysis/literals";
import { storedValues } from "./parameters";
import { setTensor } from "./store";

const MAX_SHARDS = 10_000;

/** Call it once the parameters are in the data file `location`. That is the first shard, and the others add `_1` and so on. */
export function shardStore(editor: Editor, location: string, size: number): PassResult {
  const { model } = editor;
  const stored = (): { value: Value; tensor: Tensor }[] =>
    allGraphs(model)
      .flatMap(storedValues)
      .flatMap((value) => {
        const tensor = storedTensor(value);
        return tensor?.external?.location === location ? { value, tensor } : [];
      });
  const total = stored().reduce((sum, { tensor }) => sum + tensor.byteLength, 0);
  if (total > MAX_SHARDS * size) {
    throw new UserError(
      `Shards of ${formatBytes(size)} would make more than ${counted(MAX_SHARDS, "file")}. Give a size with its unit, as in 100MB.`,
    );
  }
  const [large, pins] = [stored().filter(({ tensor }) => tensor.byteLength > size), new Pins(model, [])];
  for (const { value, tensor } of large) split(editor, value, tensor, size, pins);

  // The tensors fill the shards in the order in which a save lays them out, so the sizes are known here.
  const shardOf = new Map<ReturnType<typeof identityOf>, number>();
  let [shard, filled] = [0, 0];
  for (const { content, external } of tensorsByFirstUse(model)) {
    if (external?.location !== location || shardOf.has(identityOf(content))) continue;
    filled = alignedOffset(filled, content.byteLength) + content.byteLength;
    if (filled > size) [shard, filled] = [shard + 1, content.byteLength];
    shardOf.set(identityOf(content), shard);
  }
  for (const { value, tensor } of stored()) {
    const index = shardOf.get(identityOf(tensor.content)) ?? 0;
    if (index > 0)
      setTensor(editor, value, tensor.with({ external: { location: `${location}_${index}`, repack: true } }));
  }
  const names = listed(large.map(({ value }) => quoted(value.name)));
  const shards = total > 0 ? shard + 1 : 0;
  return {
    notes: [
      `The parameters are in ${counted(shards, "data file")} of at most ${formatBytes(size)}.`,
      ...(names
        ? [
            `No shard could hold ${names}, so a \`Concat\` joins the parts, which a runtime does once as it loads the model.`,
          ]
        : []),
    ],
    figures: { shards },
  };
}

/** A tensor lies in one file, so one that is too large is cut along its first axis that is not 1. */
function split(editor: Editor, value: Value, tensor: Tensor, size: number, pins: Pins): void {
  const { model } = editor;
  const { elementType, dims, external } = tensor;
  const axis = Math.max(
    0,
    dims.findIndex((dim) => dim > 1),
  );
  const [rows = 1, rowBytes] = [dims[axis], (elementCountOf(dims.slice(axis + 1)) * elementInfo(elementType).bits) / 8];
  const refuse = (why: string): never => {
    throw new UserError(
      `${quoted(value.name)} has ${formatBytes(tensor.byteLength)}, which is more than a shard holds. It cannot be cut, because ${why}. Give a larger size.`,
    );
  };
  const pin = pins.of(value);
  if (pin && pin !== "output") refuse("it has to stay an initializer");
  if (value.producer) refuse("it is a `Constant` node");
  if (rowBytes > size) refuse(`one position of its axis ${axis} has ${formatBytes(rowBytes)}`);
  if (!schemaAt("Concat", "", model.opset() ?? 0)?.inputs[0]?.allowedTypes.has(`tensor(${elementType})`)) {
    refuse(`no \`Concat\` joins ${elementType}`);
  }
  const step = Math.floor(size / rowBytes);
  const inputs = Array.from({ length: Math.ceil(rows / step) }, (_, index) => {
    const count = Math.min(step, rows - index * step);
    const content = new PartContent(tensor, index * step * rowBytes, count * rowBytes);
    const part = editor.newValue(value.graph, `${value.name}_part_${index}`);
    editor.setInitializer(part, new Tensor({ elementType, dims: dims.with(axis, count), content, external }));
    return part;
  });
  editor.removeInitializer(value);
  // Beside its first reader, the parts keep the place that the whole had in the order of first use.
  const readers = new Set(value.uses.map(({ node }) => value.graph.holderOf(node)));
  const reader = value.graph.nodes.find((node) => readers.has(node));
  const concat = { opType: "Concat", inputs, outputs: [value], attributes: [attribute.int("axis", axis)] };
  editor.addNode(concat, reader ? { before: reader } : startOf(value.graph));
}

class PartContent extends DerivedContent {
  constructor(
    private readonly whole: Tensor,
    private readonly start: number,
    byteLength: number,
  ) {
    super(byteLength, [whole]);
  }

  read(start: number, length: number): Uint8Array {
    return this.whole.content.read(this.start + start, Math.min(length, this.byteLength - start));
  }

  chunks(): Iterable<Uint8Array> {
    return inPiecesOf(CHUNK_BYTES, this.pieces(), this.byteLength);
  }

  /** A file is read at any offset for the same cost, and a derived tensor is cheapest from its start. */
  private *pieces(): Iterable<Uint8Array> {
    if (!(this.whole.content instanceof DerivedContent)) {
      for (let at = 0; at < this.byteLength; at += CHUNK_BYTES) yield this.read(at, CHUNK_BYTES);
      return;
    }
    let position = 0;
    for (const chunk of this.whole.content.chunks()) {
      yield chunk.subarray(Math.max(0, this.start - position));
      position += chunk.length;
      if (position >= this.start + this.byteLength) return;
    }
  }
}
