import { elementInfo } from "../../ir/element-type";
import { MemoryContent, type SparseTensor, type Tensor } from "../../ir/tensor";
import type { Entries } from "../files/data-folder";
import { FileContent } from "../files/file-content";
import type { Output } from "./output";
import { SMALL_TENSOR_BYTES } from "./read-tensor";
import { EntryTag, SparseTensorTag, TensorTag } from "./tags";
import { typedDataTag, VarintContent } from "./varint-content";

/** The `external_data` entries of a tensor that is saved in a data file, and nothing for one saved in the model. */
export type ExternalEntries = (tensor: Tensor) => Entries | undefined;

/** Whether writing the tensor may need `Output.content`. */
export function isStreamed({ content }: Tensor): boolean {
  return !(content instanceof MemoryContent) || content.byteLength > SMALL_TENSOR_BYTES;
}

export function writeEntry(output: Output, tag: number, [key, value]: Entries[number]): void {
  output.message(tag, () => {
    output.string(EntryTag.key, key);
    output.string(EntryTag.value, value);
  });
}

export function writeTensor(output: Output, tensor: Tensor, entries: Entries | undefined, name = tensor.name): void {
  const { content, strings } = tensor;
  for (const dim of tensor.dims) output.integer(TensorTag.dim, dim);
  output.integer(TensorTag.elementType, elementInfo(tensor.elementType).code);
  for (const text of strings ?? []) output.bytes(TensorTag.string, text);
  output.optionalString(TensorTag.name, name);
  if (entries) {
    for (const entry of entries) writeEntry(output, TensorTag.externalEntry, entry);
    output.integer(TensorTag.isExternal, 1);
  } else if (content instanceof VarintContent && content.elementType === tensor.elementType) {
    output.content(typedDataTag(tensor.elementType), [new FileContent(content.range)]);
  } else if (!strings && content.byteLength > 0) {
    if (isStreamed(tensor)) output.content(TensorTag.raw, [content]);
    else output.bytes(TensorTag.raw, tensor.bytes());
  }
  output.raw(tensor.extras);
}

export function writeSparseTensor(
  output: Output,
  { values, indices, dims, extras }: SparseTensor,
  entriesOf: ExternalEntries,
  name = values.name,
): void {
  output.message(SparseTensorTag.values, (inner) => writeTensor(inner, values, entriesOf(values), name), true);
  output.message(SparseTensorTag.indices, (inner) => writeTensor(inner, indices, entriesOf(indices)), true);
  for (const dim of dims) output.integer(SparseTensorTag.dim, dim);
  output.raw(extras);
}
