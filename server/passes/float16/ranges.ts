// The greatest magnitude of each float value and of each inner sum, over some samples. Reductions inside the model
// measure them, so that no value leaves the runtime, and every iteration of a loop and every call counts.
import { inferShapes, type Shapes } from "../../analysis/shapes";
import { literalOf } from "../../analysis/literals";
import { attribute } from "../../ir/attribute";
import type { Editor } from "../../ir/editor";
import { declare, type Graph } from "../../ir/graph";
import type { Model } from "../../ir/model";
import { Node } from "../../ir/node";
import { Tensor } from "../../ir/tensor";
import { tensorType } from "../../ir/type";
import type { Value } from "../../ir/value";
import { FlatModel } from "../../measure/flat-model";
import { PartRunner } from "../../measure/values/parts";
import { numbersOf } from "../../runtime/data";
import type { Sample } from "../../runtime/samples/read";
import type { Session, SessionSetup } from "../../runtime/session";
import { NodeWriter } from "./node-writer";
import { isProduct, rearranges } from "./operators";
import { isMean, isTotal } from "./sums";
import { peakOf } from "./tensors";

/** Only scalars leave the runtime, so parts can be larger than those of a trace. */
const PART_BYTES = 256 << 20;

/** The values between two parts are held for this many samples. */
const SAMPLES_AT_ONCE = 24;

/** Its exponential is still a finite float32. */
const LARGEST_EXPONENT = 80;

export interface Peak {
  /** Infinities are left out, since float16 has them too. */
  readonly magnitude: number;
  /** The label of the sample. A constant has none. */
  readonly sample?: string | undefined;
}

export class Ranges {
  /** For a node, it holds the total of the magnitudes of a sum's terms, which no partial sum exceeds in any order. */
  private readonly peaks = new Map<Value | Node, Peak>();

  constructor(private readonly model: Model) {}

  /** It is `undefined` for what no sample has computed. */
  of(item: Value | Node): Peak | undefined {
    const tensor = item instanceof Node ? undefined : literalOf(this.model, item);
    return tensor?.elementType === "float" ? { magnitude: peakOf(tensor) } : this.peaks.get(item);
  }

  /** The share of the terms of the node's sums that does not cancel, to judge by their peaks. It is 1 if unknown. */
  coherenceOf(node: Node): number {
    const [result, terms] = [node.outputs[0] && this.peaks.get(node.outputs[0]), this.peaks.get(node)];
    return result && terms?.magnitude ? Math.min(1, result.magnitude / terms.magnitude) : 1;
  }

  include(item: Value | Node, peak: Peak | undefined): void {
    if (peak && !(peak.magnitude <= (this.peaks.get(item)?.magnitude ?? -1))) this.peaks.set(item, peak);
  }

  /** `item` now is `source` times `factor`. */
  rescale(item: Value | Node, source: Value | Node, factor: number): void {
    const peak = this.of(source);
    if (peak) this.peaks.set(item, { ...peak, magnitude: peak.magnitude * factor });
  }
}

/** Measures the values that are float32. Rejects with a `RunFailure`. */
export async function measureRanges(
  model: Model,
  samples: readonly Sample[],
  open: (setup: SessionSetup) => Session,
  progress: (message: string) => void,
): Promise<Ranges> {
  const flat = new FlatModel(model);
  const prober = new Prober(flat.editor, inferShapes(flat.model));
  const probes = new Map(prober.probe(flat.model.graph).map(({ value, subjects }) => [value, subjects]));
  const measured = new Ranges(flat.model);
  let done = 0;
  for (let start = 0; start < samples.length; start += SAMPLES_AT_ONCE) {
    const some = samples.slice(start, start + SAMPLES_AT_ONCE);
    const runner = new PartRunner(
      flat.model,
      some.map((sample) => sample.read()),
      open,
      PART_BYTES,
    );
    for await (const { sample, nodes, data } of runner.run({ data: (value) => probes.has(value) })) {
      for (const [probe, elements] of data) {
        const numbers = numbersOf(elements);
        probes.get(probe)?.forEach((subject, index) => {
          const magnitude = Math.abs(numbers[index] ?? NaN);
          if (Number.isFinite(magnitude)) measured.include(subject, { magnitude, sample: some[sample]?.label });
        });
      }
      done += nodes.length;
      progress(`Measuring ranges (${Math.floor((100 * done) / (samples.length * flat.model.graph.nodeCount))}%)`);
    }
  }

  const ranges = new Ranges(model);
  for (const [value, source] of prober.inherited) measured.include(value, measured.of(source));
  for (const subject of new Set([...[...probes.values()].flat(), ...prober.inherited.keys()])) {
    const origins = subject instanceof Node ? [flat.originOf(subject)] : flat.originsOf(subject);
    for (const { item } of origins) ranges.include(item, measured.of(subject));
  }
  return ranges;
}

/** A scalar or a vector that the model computes, and what each of its elements is an extreme of. */
interface Probe {
  readonly value: Value;
  readonly subjects: readonly (Value | Node)[];
}

const keepsNoAxes = attribute.int("keepdims", 0);
const unmeasured = (count: number): Tensor => Tensor.of("float", [count], new Float32Array(count).fill(-Infinity));

class Prober {
  /** Values that have the range of an earlier one. A constant stands for itself, since it may be a call's argument. */
  readonly inherited = new Map<Value, Value>();

  constructor(
    private readonly editor: Editor,
    private readonly shapes: Shapes,
  ) {}

  probe(graph: Graph): Probe[] {
    const { model } = this.editor;
    const { nodes, first } = graph;
    const atStart = new NodeWriter(this.editor, first ? { before: first } : { endOf: graph });
    const probes = graph.inputs.flatMap(({ value }) => this.extremesOf(value, atStart));
    for (const value of graph.initializers) if (literalOf(model, value)) this.inherited.set(value, value);
    for (const node of nodes) {
      const writer = new NodeWriter(this.editor, { after: node });
      const [[input], outputs] = [node.inputs, node.outputs.filter((output) => output !== undefined)];
      const isCopy = rearranges(node) && this.isFloat(input);
      for (const output of outputs) {
        if (isCopy || literalOf(model, output)) this.inherited.set(output, (isCopy && input) || output);
        else probes.push(...this.extremesOf(output, writer));
      }
      probes.push(...this.sumsOf(node, writer), ...this.inside(node));
    }
    return probes;
  }

  private isFloat(value: Value | undefined): value is Value {
    return !!value && this.shapes.typeOf(value).kind === "tensor" && this.shapes.elementTypeOf(value) === "float";
  }

  /** Both ends are taken, so that the infinities of a mask hide only one of them. */
  private extremesOf(value: Value, writer: NodeWriter): Probe[] {
    if (!this.isFloat(value) || literalOf(this.editor.model, value)) return [];
    const greatest = writer.op("ReduceMax", [value], keepsNoAxes);
    const least = writer.op("ReduceMin", [value], keepsNoAxes);
    // A loop keeps the maximum of what its body measures.
    const ends = [greatest, value.graph.parent ? writer.op("Neg", [least]) : least];
    return ends.map((end) => ({ value: end, subjects: [value] }));
  }

  private sumsOf(node: Node, writer: NodeWriter): Probe[] {
    const [[input], [output]] = [node.inputs, node.outputs];
    if (!this.isFloat(input) || !this.isFloat(output)) return [];
    const operands = node.inputs.filter((each) => each !== undefined);
    const ofMagnitudes = (): Value =>
      writer.op(
        "ReduceMax",
        [
          writer.like(
            node,
            operands.map((each) => (this.isFloat(each) ? writer.op("Abs", [each]) : each)),
          ),
        ],
        keepsNoAxes,
      );

    let total: Value | undefined;
    if (isProduct(node) || isTotal(node)) total = ofMagnitudes();
    else if (isMean(node)) total = writer.op("Mul", [ofMagnitudes(), writer.sizeRatio(input, output)]);
    else if (node.is("ReduceL2")) total = writer.op("ReduceMax", [writer.op("Mul", [output, output])], keepsNoAxes);
    else if (node.is("ReduceLogSumExp") || node.is("ReduceLogSum"))
      total = writer.op("Exp", [writer.op("Min", [writer.op("ReduceMax", [output], keepsNoAxes), LARGEST_EXPONENT])]);
    return total ? [{ value: total, subjects: [node] }] : [];
  }

  /** Each subgraph hands out its probes as one vector, which is a further result of the node. */
  private inside(node: Node): Probe[] {
    const isLoop = node.is("Loop") || (node.is("Scan") && node.subgraphs[0]?.inputs.length === node.inputs.length);
    if (!isLoop && !node.is("If")) return [];
    return node.subgraphs.flatMap((graph) => {
      const probes = this.probe(graph);
      if (probes.length === 0) return [];
      const subjects = probes.flatMap((probe) => probe.subjects);
      const writer = new NodeWriter(this.editor, { endOf: graph });
      const anyLength = writer.constant(Tensor.ofInt64([1], [-1]));
      const vector = writer.op(
        "Concat",
        probes.map(({ value }) => writer.op("Reshape", [value, anyLength])),
        attribute.int("axis", 0),
      );
      const value = isLoop
        ? this.carry(node, graph, vector, subjects.length)
        : this.branch(node, graph, vector, subjects.length);
      return [{ value, subjects }];
    });
  }

  private branch(node: Node, graph: Graph, vector: Value, count: number): Value {
    for (const each of node.subgraphs) {
      const result = each === graph ? vector : new NodeWriter(this.editor, { endOf: each }).constant(unmeasured(count));
      this.editor.addDeclaration("output", each, result, tensorType("float", [count]));
    }
    return this.addResult(node, node.outputs.length);
  }

  /** The running maximum becomes the loop's first carried value. */
  private carry(node: Node, graph: Graph, vector: Value, count: number): Value {
    const { editor } = this;
    const [firstInput, firstOutput] = node.is("Loop") ? [2, 1] : [0, 0];
    const [type, before] = [tensorType("float", [count]), editor.newValue(graph, "gw_peaks")];
    const after = new NodeWriter(editor, { endOf: graph }).op("Max", [before, vector]);
    graph.inputs = graph.inputs.toSpliced(firstInput, 0, declare("input", graph, before, type));
    graph.outputs = graph.outputs.toSpliced(firstOutput, 0, declare("output", graph, after, type));
    const start = new NodeWriter(editor, { before: node }).constant(unmeasured(count));
    const inputs = Array.from({ length: Math.max(firstInput, node.inputs.length) }, (_, index) => node.inputs[index]);
    editor.setInputs(node, inputs.toSpliced(firstInput, 0, start));
    return this.addResult(node, 0);
  }

  private addResult(node: Node, index: number): Value {
    const result = this.editor.newValue(node.graph, "gw_peaks");
    this.editor.setOutputs(node, node.outputs.toSpliced(index, 0, result));
    return result;
  }
}
