import type { ChangeLog } from "../../ir/change-log";
import { UserError } from "../../ir/errors";
import type { Model } from "../../ir/model";
import { MemoryContent, type Tensor, type TensorContent } from "../../ir/tensor";
import { formatBytes } from "../../ir/wording";
import { totalLength } from "../binary/output";
import { encodeModel } from "../binary/write-model";
import type { ExternalEntries } from "../binary/write-tensor";
import { entriesFor } from "../files/data-folder";
import { FileContent } from "../files/file-content";
import { formatOf, type ModelFile } from "../load";
import { StandardDialect } from "../text/dialect";
import { printModel } from "../text/print-model";
import { applyTextChanges, textChanges } from "../text/text-changes";
import type { PlannedFile } from "./data-plan";
import { PROTOBUF_LIMIT } from "./overflow";

/** The file that a model was read from, and what has been done to the model since. */
export interface Origin extends ModelFile {
  readonly log?: ChangeLog;
}

export interface ModelBody {
  readonly pieces: readonly TensorContent[];
  readonly notes: readonly string[];
}

/** The bytes of the model file itself, given the name that each data file has for it. */
export function modelBody(
  model: Model,
  path: string,
  files: ReadonlyMap<PlannedFile, string>,
  origin?: Origin,
): ModelBody {
  const format = formatOf(path);
  const dataStays = [...files].every(([{ layout }, location]) => layout.unchanged?.location === location);
  if (origin && formatOf(origin.file.path) === format && model.revision === 0 && dataStays) {
    return { pieces: [new FileContent({ file: origin.file, offset: 0, length: origin.file.size })], notes: [] };
  }

  const entriesOf = externalEntries(files);
  if (format === "text") {
    const dialect = new StandardDialect(entriesOf);
    // Editing the text that it came from keeps the comments and the layout.
    const text =
      origin?.parsed && origin.log && dataStays
        ? applyTextChanges(origin.parsed.text, textChanges(origin.parsed, origin.log, dialect))
        : printModel(model, dialect);
    return { pieces: [new MemoryContent(Buffer.from(text))], notes: dialect.notes };
  }

  const pieces = encodeModel(model, entriesOf);
  const size = totalLength(pieces);
  if (size <= PROTOBUF_LIMIT) return { pieces, notes: [] };
  throw new UserError(
    `${path} would have ${formatBytes(size)}, past protobuf's limit of 2 GiB, even without its weights.`,
  );
}

function externalEntries(files: ReadonlyMap<PlannedFile, string>): ExternalEntries {
  const places = new Map<Tensor, { location: string; offset: number; isRepacked: boolean }>();
  for (const [{ layout }, location] of files) {
    for (const [tensor, offset] of layout.offsets)
      places.set(tensor, { location, offset, isRepacked: !layout.unchanged });
  }
  return (tensor) => {
    const place = places.get(tensor);
    if (!place) return undefined;
    // A checksum is of the whole data file, so it does not hold for a new one.
    const others = tensor.external?.otherEntries?.filter(([key]) => !(place.isRepacked && key === "checksum"));
    return entriesFor(place.location, place.offset, tensor.byteLength, others);
  };
}
