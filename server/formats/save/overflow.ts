import type { Model } from "../../ir/model";
import type { Tensor } from "../../ir/tensor";
import { allTensors } from "../../ir/walk";
import { formatBytes } from "../../ir/wording";
import { totalLength } from "../binary/output";
import { SMALL_TENSOR_BYTES } from "../binary/read-tensor";
import { encodeModel } from "../binary/write-model";
import { asLocation, type Entries, entriesFor } from "../files/data-folder";
import { formatOf, isProtoForm } from "../format";
import type { ModelFile } from "../load";
import { canSpellElements } from "../text/print-elements";
import type { Overflow } from "./data-layout";
import { inlineOnlyTensors } from "./inline-only";

export const PROTOBUF_LIMIT = 2 ** 31 - 1;
/** A byte takes up to four characters in textproto, and the text must stay short enough to be read again. */
const MOST_BYTES_SPELLED = 100e6;

export function dataFileFor(modelPath: string, number?: number): string {
  return `${asLocation(modelPath)}${number === undefined ? "" : `.${number}`}.data`;
}

/** The bytes of the tensors that are saved in the model file itself. */
export function inlineBytes(model: Model): number {
  return allTensors(model).reduce((sum, { external, byteLength }) => sum + (external ? 0 : byteLength), 0);
}

/** Which tensors must leave the model file at `path`, although they do not ask to, and what to tell the user. */
export function overflowOf(
  model: Model,
  path: string,
  origin: ModelFile | undefined,
): (Overflow & { note?: string }) | undefined {
  const location = dataFileFor(path);
  const fitsDataFile = ({ strings, problem }: Tensor): boolean => !strings && problem === undefined;
  let inlineOnly: ReadonlySet<Tensor> | undefined;
  const isWeight = (tensor: Tensor): boolean =>
    fitsDataFile(tensor) &&
    tensor.byteLength > SMALL_TENSOR_BYTES &&
    !(inlineOnly ??= inlineOnlyTensors(model)).has(tensor);

  if (formatOf(path) === "text") {
    // What its author wrote out in a text stays written out, and so does a text that has no data file yet.
    const staysWhole =
      origin !== undefined &&
      formatOf(origin.file.path) === "text" &&
      !allTensors(model).some(({ external }) => external);
    const takes = (tensor: Tensor): boolean =>
      (!staysWhole && isWeight(tensor)) || (fitsDataFile(tensor) && !canSpellElements(tensor));
    return { location, takes };
  }
  if (isProtoForm(formatOf(path))) {
    const isCopied = origin !== undefined && formatOf(origin.file.path) === formatOf(path) && model.revision === 0;
    if (isCopied || inlineBytes(model) <= MOST_BYTES_SPELLED) return undefined;
    const note = `The tensors have more than ${formatBytes(MOST_BYTES_SPELLED)}, so they are saved in a data file beside the text.`;
    return { location, takes: isWeight, note };
  }
  // Measuring the model means encoding it, which is only worth it near the limit.
  if (inlineBytes(model) < PROTOBUF_LIMIT / 4) return undefined;
  const longestEntries = ({ external }: Tensor): Entries | undefined =>
    external && entriesFor(location + external.location, 2 ** 50, 2 ** 50);
  if (totalLength(encodeModel(model, longestEntries)) <= PROTOBUF_LIMIT) return undefined;
  return {
    location,
    takes: isWeight,
    note: "The model is past protobuf's limit of 2 GiB, so its weights are saved in a data file beside it.",
  };
}
