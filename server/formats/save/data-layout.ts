import { UserError } from "../../ir/errors";
import type { Model } from "../../ir/model";
import type { Tensor, TensorContent } from "../../ir/tensor";
import { allTensors } from "../../ir/walk";
import { SMALL_TENSOR_BYTES } from "../binary/read-tensor";
import { locationProblem, normalLocation } from "../files/data-folder";
import { FileContent } from "../files/file-content";
import type { FileSink } from "../files/file-sink";
import type { SourceFile } from "../files/source-file";
import type { Format } from "../load";
import { canSpellElements } from "../text/print-elements";

/** Runtimes map large tensors into memory, which goes by pages. */
const [ALIGNMENT, PAGE_ALIGNMENT, PAGE_ALIGNED_FROM] = [64, 4096, 1 << 20];

/** The contents of one data file. */
export interface DataLayout {
  /** The name that its tensors ask for. */
  readonly wanted: string;
  readonly offsets: ReadonlyMap<Tensor, number>;
  readonly tensorBytes: number;
  /** The existing file that already holds just these tensors at these offsets. */
  readonly unchanged: SourceFile | undefined;
  write(sink: FileSink): void;
}

/** One layout for each data file that the model names. Text sends its large tensors to `fallback`. */
export function layOutData(model: Model, format: Format, fallback: string): DataLayout[] {
  const groups = new Map<string, Tensor[]>();
  for (const tensor of allTensors(model)) {
    if (tensor.content.problem !== undefined) throw new UserError(tensor.content.problem);
    const location = tensor.external?.location ?? (format === "text" && needsDataFile(tensor) ? fallback : undefined);
    if (location === undefined) continue;
    const problem = locationProblem(location);
    if (problem !== undefined) throw new UserError(problem);
    const group = groups.get(normalLocation(location));
    if (group) group.push(tensor);
    else groups.set(normalLocation(location), [tensor]);
  }
  return [...groups].map(([wanted, tensors]) => asTheyLie(wanted, tensors) ?? packed(wanted, tensors));
}

function needsDataFile(tensor: Tensor): boolean {
  if (tensor.strings || tensor.problem !== undefined) return false;
  return tensor.byteLength > SMALL_TENSOR_BYTES || !canSpellElements(tensor);
}

function asTheyLie(wanted: string, tensors: readonly Tensor[]): DataLayout | undefined {
  const offsets = new Map<Tensor, number>();
  const lengths = new Map<string, number>();
  let file: SourceFile | undefined;
  for (const tensor of tensors) {
    if (!(tensor.content instanceof FileContent)) return undefined;
    const { range } = tensor.content;
    file ??= range.file;
    if (range.file.path !== file.path) return undefined;
    offsets.set(tensor, range.offset);
    lengths.set(`${range.offset} ${range.length}`, range.length);
  }
  const tensorBytes = [...lengths.values()].reduce((sum, length) => sum + length, 0);
  if (file?.location === undefined || file.tensorBytes !== tensorBytes) return undefined;
  const whole = { file, offset: 0, length: file.size };
  return { wanted, offsets, tensorBytes, unchanged: file, write: (sink) => sink.copy(whole) };
}

function packed(wanted: string, tensors: readonly Tensor[]): DataLayout {
  const offsets = new Map<Tensor, number>();
  /** Tensors that shared their bytes before, as tied weights do, go on sharing them. */
  const slots = new Map<string | TensorContent, { content: TensorContent; offset: number }>();
  let [size, tensorBytes] = [0, 0];
  for (const tensor of tensors) {
    const { content } = tensor;
    const range = content instanceof FileContent ? content.range : undefined;
    const identity = range ? `${range.offset} ${range.length} ${range.file.path}` : content;
    let slot = slots.get(identity);
    if (!slot) {
      const alignment = content.byteLength >= PAGE_ALIGNED_FROM ? PAGE_ALIGNMENT : ALIGNMENT;
      slots.set(identity, (slot = { content, offset: Math.ceil(size / alignment) * alignment }));
      size = slot.offset + content.byteLength;
      tensorBytes += content.byteLength;
    }
    offsets.set(tensor, slot.offset);
  }
  const write = (sink: FileSink): void => {
    for (const { content, offset } of slots.values()) {
      sink.padTo(offset);
      sink.writeContent(content);
    }
  };
  return { wanted, offsets, tensorBytes, unchanged: undefined, write };
}
