import { UserError } from "../../ir/errors";
import type { Graph } from "../../ir/graph";
import { groupBy } from "../../ir/group-by";
import type { Model } from "../../ir/model";
import type { Tensor, TensorContent } from "../../ir/tensor";
import { allTensors } from "../../ir/walk";
import { locationProblem, normalLocation } from "../files/data-folder";
import { FileContent } from "../files/file-content";
import type { FileSink } from "../files/file-sink";
import type { SourceFile } from "../files/source-file";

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

/** A data file for the large tensors that cannot be in the model file. */
export interface Overflow {
  readonly location: string;
  readonly takes: (tensor: Tensor) => boolean;
}

/** One layout for each data file that the model needs. */
export function layOutData(model: Model, overflow: Overflow | undefined): DataLayout[] {
  const locationOf = (tensor: Tensor): string | undefined => {
    if (tensor.content.problem !== undefined) throw new UserError(tensor.content.problem);
    const location = tensor.external?.location ?? (overflow?.takes(tensor) ? overflow.location : undefined);
    if (location === undefined) return undefined;
    const problem = locationProblem(location);
    if (problem !== undefined) throw new UserError(problem);
    return normalLocation(location);
  };
  return [...groupBy(tensorsByFirstUse(model), locationOf)].flatMap(([wanted, tensors]) =>
    wanted === undefined ? [] : (asTheyLie(wanted, tensors) ?? packed(wanted, tensors)),
  );
}

/** A runtime that reads the file from start to end then meets each weight as it needs it. */
export function tensorsByFirstUse(model: Model): Set<Tensor> {
  const ordered = new Set<Tensor>();
  const visit = (graph: Graph): void => {
    for (let node = graph.first; node; node = node.next) {
      for (const input of node.inputs) if (input?.tensor) ordered.add(input.tensor);
      node.subgraphs.forEach(visit);
    }
  };
  visit(model.graph);
  for (const tensor of allTensors(model)) ordered.add(tensor);
  return ordered;
}

function asTheyLie(wanted: string, tensors: readonly Tensor[]): DataLayout | undefined {
  const offsets = new Map<Tensor, number>();
  const lengths = new Map<string, number>();
  let file: SourceFile | undefined;
  for (const tensor of tensors) {
    if (!(tensor.content instanceof FileContent) || tensor.external?.repack) return undefined;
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

/** Tensors that shared their bytes before, as tied weights do, go on sharing them. */
export function identityOf(content: TensorContent): string | TensorContent {
  const range = content instanceof FileContent ? content.range : undefined;
  return range ? `${range.offset} ${range.length} ${range.file.path}` : content;
}

/** Where a tensor starts in a file that has `size` bytes so far. */
export function alignedOffset(size: number, byteLength: number): number {
  const alignment = byteLength >= PAGE_ALIGNED_FROM ? PAGE_ALIGNMENT : ALIGNMENT;
  return Math.ceil(size / alignment) * alignment;
}

export function packed(wanted: string, tensors: readonly Tensor[]): DataLayout {
  const offsets = new Map<Tensor, number>();
  const slots = new Map<string | TensorContent, { content: TensorContent; offset: number }>();
  let [size, tensorBytes] = [0, 0];
  for (const tensor of tensors) {
    const { content } = tensor;
    const identity = identityOf(content);
    let slot = slots.get(identity);
    if (!slot) {
      slots.set(identity, (slot = { content, offset: alignedOffset(size, content.byteLength) }));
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
