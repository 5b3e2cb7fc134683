// The doc strings and metadata among the fields that the IR keeps as bytes.
import { serialize } from "../../formats/binary/output";
import {
  AttributeTag,
  EntryTag,
  FunctionTag,
  GraphTag,
  ModelTag,
  NodeTag,
  TensorTag,
  ValueInfoTag,
} from "../../formats/binary/tags";
import { fieldsOf, fieldsOtherThan } from "../../formats/binary/wire";
import { quoted } from "../../ir/wording";
import { RECORD_KEY } from "../../rewrite/interface/record";
import { firstPathIn, withoutPaths } from "./paths";

export interface Tags {
  readonly docString: number;
  readonly metadata?: number;
}

export const tagsOf = {
  model: ModelTag,
  function: FunctionTag,
  graph: GraphTag,
  node: NodeTag,
  attribute: AttributeTag,
  declaration: ValueInfoTag,
  tensor: TensorTag,
} satisfies Record<string, Tags>;

type Entry = readonly [key: string, value: string];

/** What PyTorch's exporter and its optimizer note down, and any other stack trace. */
const EXPORTER_KEY = /^pkg\.(torch|onnxscript|onnx_ir)\b|^namespace$|stack.?trace|traceback/i;

/** Programs read the other entries, such as labels and sample rates, so those only lose their paths. */
export function strippedEntries(entries: readonly Entry[]): Entry[] {
  return entries
    .filter(([key]) => !EXPORTER_KEY.test(key))
    .map(([key, value]) => [key, key === RECORD_KEY ? value : withoutPaths(value)]);
}

/** Latin-1 gives back the very bytes, whatever their encoding. */
const textIn = (message: Uint8Array, tag: number): string => fieldsOf(message, tag).at(-1)?.toString("latin1") ?? "";

function entriesIn(extras: Uint8Array | undefined, tag: number | undefined): Entry[] {
  return (tag === undefined ? [] : fieldsOf(extras, tag)).map((entry) => [
    textIn(entry, EntryTag.key),
    textIn(entry, EntryTag.value),
  ]);
}

/** What stripping takes from the entries, each in a few words. */
export function lossesAmong(entries: readonly Entry[]): string[] {
  return entries.flatMap((entry) => {
    const [kept] = strippedEntries([entry]);
    return kept?.[1] === entry[1] ? [] : `${kept ? "paths in " : ""}${quoted(entry[0])}`;
  });
}

export const DOC_STRING = "doc strings";

export function lossesIn(extras: Uint8Array | undefined, { docString, metadata }: Tags): string[] {
  return [...(fieldsOf(extras, docString).length > 0 ? [DOC_STRING] : []), ...lossesAmong(entriesIn(extras, metadata))];
}

/** The same object if there is nothing to strip. */
export function strippedExtras(extras: Uint8Array | undefined, { docString, metadata }: Tags): Uint8Array | undefined {
  if (!extras) return undefined;
  const entries = entriesIn(extras, metadata);
  const kept = strippedEntries(entries);
  if (fieldsOf(extras, docString).length === 0 && haveSameEntries(entries, kept)) return extras;
  const stripped = serialize((output) => {
    output.raw(fieldsOtherThan(extras, [docString, metadata ?? docString]));
    for (const [key, value] of kept) {
      output.message(metadata ?? 0, (entry) => {
        entry.bytes(EntryTag.key, Buffer.from(key, "latin1"));
        entry.bytes(EntryTag.value, Buffer.from(value, "latin1"));
      });
    }
  });
  return stripped.length > 0 ? stripped : undefined;
}

const haveSameEntries = (entries: readonly Entry[], kept: readonly Entry[]): boolean =>
  kept.length === entries.length && kept.every(([, value], index) => value === entries[index]?.[1]);

export function firstPathInExtras(extras: Uint8Array | undefined, { docString, metadata }: Tags): string | undefined {
  // Most have no slash at all, which takes no parsing to see.
  if (!extras?.includes(0x2f) && !extras?.includes(0x5c)) return undefined;
  const values =
    metadata === undefined ? [] : fieldsOf(extras, metadata).flatMap((entry) => fieldsOf(entry, EntryTag.value));
  return firstPathIn([...fieldsOf(extras, docString), ...values].join("\n"));
}

const TORCH_KEY = Buffer.from("pkg.torch.");

/** An estimate for `check`, which has no time to parse megabytes. Beside PyTorch's entries, an item rarely has others. */
export function removableBytes(extras: Uint8Array, tags: Tags): number {
  const isTorch = Buffer.from(extras.buffer, extras.byteOffset, extras.length).includes(TORCH_KEY);
  return extras.length - (isTorch ? 0 : (strippedExtras(extras, tags)?.length ?? 0));
}
