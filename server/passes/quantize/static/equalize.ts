// Equalization across layers. All channels of a value share one scale, so a few large ones leave the others few codes.
// Dividing a channel in the weights that write it, and multiplying it in those that read it, changes no result.
import { mapBlocks } from "../../../ir/derived-tensor";
import type { Editor } from "../../../ir/editor";
import type { Node } from "../../../ir/node";
import type { Tensor } from "../../../ir/tensor";
import type { Value } from "../../../ir/value";
import { viewAs } from "../../../ops/kernels/numbers";
import { floatsOf } from "../numerics/matrix";
import type { Histogram } from "./histogram";
import { type Operations, readsOnlySizes } from "./operations";
import type { Equalization } from "./plan";
import { groupsOf, inputPowersOf, outputChannelsOf, runsOf, weightOf } from "./weights";

/** A positive factor for each channel passes through these. */
const HOMOGENEOUS = new Set(
  "Add AveragePool Flatten GlobalAveragePool GlobalMaxPool LeakyRelu MaxPool Relu".split(" "),
);
/**
 * A channel that is quiet on the samples may be loud on other inputs, and would be clipped if it were made to fill the
 * range. So this share of the channels, the quietest, keep one common factor.
 */
const QUIET_SHARE = 0.5;

/** Values whose channels can only be scaled together. */
export interface ChannelGroup {
  readonly channels: number;
  readonly values: readonly [Value, ...Value[]];
  readonly writers: readonly Node[];
  readonly readers: readonly Node[];
}

/** The judged values keep their numbers, as outputs and kept names do. */
export function channelGroups(operations: Operations): ChannelGroup[] {
  const { judged } = operations.scope;
  const seen = new Set<Value>();
  return operations.layers.flatMap(({ head }) => {
    const [start] = head.outputs;
    if (!start || !head.is("Conv") || seen.has(start)) return [];
    const group = groupAround(start, outputChannelsOf(head, weightOf(head, operations)), operations, seen);
    return group && !group.values.some(({ name }) => judged.has(name)) ? [group] : [];
  });
}

function groupAround(
  start: Value,
  channels: number,
  operations: Operations,
  seen: Set<Value>,
): ChannelGroup | undefined {
  const { shapes, pins } = operations;
  const [values, writers, readers] = [new Set([start]), new Set<Node>(), new Set<Node>()];
  const isOwn = (value: Value | undefined): boolean => !value || (value.uses.length === 1 && !pins.of(value));
  const isScalable = (node: Node): boolean =>
    operations.byNode.get(node)?.kind === "weighted" && node.inputs.slice(1).every(isOwn);
  const passesOn = (node: Node): boolean => {
    if (!node.is(node.opType) || !HOMOGENEOUS.has(node.opType) || node.graph !== start.graph) return false;
    const ports = [...node.inputs, node.outputs[0]].filter((port) => port !== undefined);
    for (const port of ports) values.add(port);
    // Axis 1 of a flattened value has the channels only if the other axes were of size 1.
    if (node.is("Flatten"))
      return shapes.shapeOf(ports[0] ?? start)?.every((dim, axis) => axis < 2 || dim === 1) ?? false;
    return !node.is("Add") || new Set(ports.map((port) => shapes.shapeOf(port)?.length)).size === 1;
  };
  let isClosed = true;
  for (const value of values) {
    seen.add(value);
    const { producer } = value;
    isClosed &&= !pins.of(value) && shapes.shapeOf(value)?.[1] === channels;
    if (producer?.is("Conv") && isScalable(producer)) writers.add(producer);
    else if (!producer || !passesOn(producer)) isClosed = false;
    for (const reader of value.readers) {
      if ((reader.is("Conv") || reader.is("Gemm")) && isScalable(reader)) readers.add(reader);
      else if (!readsOnlySizes(reader) && !passesOn(reader)) isClosed = false;
    }
  }
  if (!isClosed || readers.size === 0) return undefined;
  return { channels, values: [start, ...[...values].slice(1)], writers: [...writers], readers: [...readers] };
}

/**
 * A depthwise reader has a scale for each of these channels, so the channels can be made equal. Any other reader would
 * then have as uneven weights, so the two share the burden.
 */
export function factorsFor(
  { channels, values, readers }: ChannelGroup,
  operations: Operations,
  histograms: ReadonlyMap<Value, Histogram>,
): Float32Array {
  const reaches = new Float32Array(channels);
  for (const { reaches: own } of values.flatMap((value) => histograms.get(value) ?? [])) {
    reaches.set(reaches.map((reach, channel) => Math.max(reach, own[channel] ?? 0)));
  }
  const dense = readers.filter((reader) => groupsOf(reader) < channels);
  const powers = dense.map((reader) => inputPowersOf(reader, weightOf(reader, operations)));
  const ideal = reaches.map((reach, channel) => {
    const norm = Math.sqrt(powers.reduce((sum, each) => sum + (each[channel] ?? 0), 0));
    return dense.length === 0 ? reach : norm > 0 ? Math.sqrt(reach / norm) : 0;
  });
  const floor = ideal.filter((factor) => factor > 0).sort()[Math.floor(QUIET_SHARE * channels)] ?? Infinity;
  return ideal.map((factor) => (Number.isFinite(factor) ? Math.max(1, factor / floor) : 1));
}

/** A group that the model no longer has is passed over, which changes no result either. */
export function equalize(editor: Editor, operations: Operations, equalization: Equalization): void {
  const planned = new Map(equalization.map(({ value, factors }) => [value, factors]));
  const [divisors, multipliers] = [new Map<Node, Float32Array>(), new Map<Node, Float32Array>()];
  for (const { channels, values, writers, readers } of planned.size > 0 ? channelGroups(operations) : []) {
    const tensor = planned.get(values[0].name);
    if (tensor?.elementCount !== channels) continue;
    const factors = floatsOf(tensor);
    for (const writer of writers) divisors.set(writer, factors);
    for (const reader of readers) multipliers.set(reader, factors);
  }
  for (const node of new Set([...divisors.keys(), ...multipliers.keys()])) {
    const [divisor, multiplier] = [divisors.get(node), multipliers.get(node)];
    const runs = runsOf(node, weightOf(node, operations));
    const factorOf = (run: number): number =>
      (multiplier?.[runs.inputOf(run)] ?? 1) / (divisor?.[runs.outputOf(run)] ?? 1);
    scaleConstant(editor, operations, node.inputs[1], runs.length, factorOf);
    if (divisor) scaleConstant(editor, operations, node.inputs[2], 1, (channel) => 1 / (divisor[channel] ?? 1));
  }
}

function scaleConstant(
  editor: Editor,
  operations: Operations,
  value: Value | undefined,
  runLength: number,
  factorOf: (run: number) => number,
): void {
  const tensor: Tensor | undefined = operations.literal(value);
  if (!value || !tensor) return;
  const scaled = mapBlocks({
    elementType: "float",
    dims: tensor.dims,
    blockLength: runLength,
    sources: [{ tensor, blockLength: runLength }],
    compute([bytes = new Uint8Array()], result, firstRun) {
      const [from, to] = [viewAs(Float32Array, bytes), viewAs(Float32Array, result)];
      for (let run = firstRun, at = 0; at < to.length; run++) {
        const factor = factorOf(run);
        for (const end = at + runLength; at < end; at++) to[at] = (from[at] ?? 0) * factor;
      }
    },
  });
  if (value.producer) editor.removeNode(value.producer);
  editor.setInitializer(value, scaled.with({ external: tensor.external && { location: tensor.external.location } }));
}
