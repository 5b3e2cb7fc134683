import { type Attribute, type AttributeKind, attributeKinds, type AttributeValue } from "../../ir/attribute";
import type { Graph } from "../../ir/graph";
import type { SparseTensor, Tensor } from "../../ir/tensor";
import type { ValueType } from "../../ir/type";
import type { DataFolder } from "../files/data-folder";
import { readSparseTensor, readTensor } from "./read-tensor";
import { readType } from "./read-type";
import { AttributeTag } from "./tags";
import { extrasOf, fieldsOtherThan, type Wire } from "./wire";

/** The values that were met. A single value and a list of its kind share an array. */
interface Found {
  /** As bytes, which keep the payload of a NaN. */
  floats?: Buffer[];
  ints?: bigint[];
  strings?: Uint8Array[];
  tensors?: Tensor[];
  graphs?: Graph[];
  sparseTensors?: SparseTensor[];
  types?: ValueType[];
}

const kindOfTag = new Map<number, AttributeKind>([
  ...attributeKinds.map((kind) => [AttributeTag[kind], kind] as const),
  [AttributeTag.packedFloats, "floats"],
  [AttributeTag.packedInts, "ints"],
]);

export function readAttribute(wire: Wire, folder: DataFolder, readSubgraph: () => Graph): Attribute {
  const start = wire.position;
  const singles: Found = {};
  const lists: Found = {};
  let name = "";
  let reference = "";
  let kindCode = 0;
  let lastKind: AttributeKind | undefined;
  let kept: Buffer[] | undefined;
  while (wire.more()) {
    const tag = wire.tag();
    const kind = kindOfTag.get(tag);
    if (kind) {
      readValue(wire, tag, kind, kind.endsWith("s") ? lists : singles, folder, readSubgraph);
      lastKind = kind;
    } else if (tag === AttributeTag.name) name = wire.word();
    else if (tag === AttributeTag.kind) kindCode = wire.uint32();
    else if (tag === AttributeTag.reference) reference = wire.string();
    else kept = wire.keep(tag, kept);
  }

  // The first IR version did not state the kind.
  const kind = kindCode === 0 ? lastKind : attributeKinds[kindCode - 1];
  const extras = extrasOf(kept, AttributeTag.docString);
  if (reference && (kind || kindCode === 0))
    return { name, kind: "reference", value: reference, expected: kind, extras };
  const value = kind && valueOf(kind, singles, lists);
  if (!value) return { name, kind: "opaque", value: fieldsOtherThan(wire.copy(start, wire.end), [AttributeTag.name]) };
  const nanBits =
    value.kind === "float" && Number.isNaN(value.value) ? singles.floats?.at(-1)?.readUInt32LE() : undefined;
  return { name, ...value, extras, nanBits };
}

function readValue(
  wire: Wire,
  tag: number,
  kind: AttributeKind,
  found: Found,
  folder: DataFolder,
  readSubgraph: () => Graph,
): void {
  switch (kind) {
    case "float":
    case "floats":
      (found.floats ??= []).push(wire.payload(tag));
      break;
    case "int":
    case "ints":
      if (tag !== AttributeTag.packedInts) (found.ints ??= []).push(wire.int64());
      else {
        wire.message(() => {
          while (wire.more()) (found.ints ??= []).push(wire.int64());
        });
      }
      break;
    case "string":
    case "strings":
      (found.strings ??= []).push(wire.payload(tag));
      break;
    case "tensor":
    case "tensors":
      (found.tensors ??= []).push(wire.message(() => readTensor(wire, folder)));
      break;
    case "graph":
    case "graphs":
      (found.graphs ??= []).push(wire.message(readSubgraph));
      break;
    case "sparse_tensor":
    case "sparse_tensors":
      (found.sparseTensors ??= []).push(wire.message(() => readSparseTensor(wire, folder)));
      break;
    case "type_proto":
    case "type_protos":
      (found.types ??= []).push(wire.message(readType));
  }
}

/** An absent number or string is protobuf's default. An absent message has no value that we could model. */
function valueOf(kind: AttributeKind, singles: Found, lists: Found): AttributeValue | undefined {
  switch (kind) {
    case "float":
      return { kind, value: singles.floats?.at(-1)?.readFloatLE() ?? 0 };
    case "int":
      return { kind, value: singles.ints?.at(-1) ?? 0n };
    case "string":
      return { kind, value: singles.strings?.at(-1) ?? new Uint8Array() };
    case "tensor":
      return singles.tensors?.map((value) => ({ kind, value })).at(-1);
    case "graph":
      return singles.graphs?.map((value) => ({ kind, value })).at(-1);
    case "sparse_tensor":
      return singles.sparseTensors?.map((value) => ({ kind, value })).at(-1);
    case "type_proto":
      return singles.types?.map((value) => ({ kind, value })).at(-1);
    case "floats": {
      const bytes = new Uint8Array(Buffer.concat(lists.floats ?? []));
      return bytes.length % 4 === 0 ? { kind, value: new Float32Array(bytes.buffer) } : undefined;
    }
    case "ints":
      return { kind, value: lists.ints?.slice() ?? [] };
    case "strings":
      return { kind, value: lists.strings ?? [] };
    case "tensors":
      return { kind, value: lists.tensors ?? [] };
    case "graphs":
      return { kind, value: lists.graphs ?? [] };
    case "sparse_tensors":
      return { kind, value: lists.sparseTensors ?? [] };
    case "type_protos":
      return { kind, value: lists.types ?? [] };
  }
}
