// Finds the overflows of a float16 model. A CPU would hide them, so a float32 copy runs, and its ranges are measured.
import { currentShapes } from "../../../analysis/current-shapes";
import { cloneModel } from "../../../ir/clone";
import { Editor } from "../../../ir/editor";
import { UserError } from "../../../ir/errors";
import type { Model } from "../../../ir/model";
import type { Node } from "../../../ir/node";
import type { Value } from "../../../ir/value";
import { allNodes } from "../../../ir/walk";
import { counted, grouped, quoted } from "../../../ir/wording";
import { type SampleOptions, samplesFor } from "../../../measure/samples";
import { describeRuntime, type RuntimeChoice } from "../../../runtime/choice";
import { attempt, DEFAULT_TIMEOUT_SECONDS, RunFailure, type Runtime, withRuntime } from "../../../runtime/runtime";
import { Session, type SessionSetup } from "../../../runtime/session";
import { MASK_FILL, maskFillAt } from "../../../rewrite/rules/mask-fills";
import { convert } from "../convert";
import { peakText, VALUE_LIMIT } from "../objections";
import { onlyMoves } from "../operators";
import { measureRanges, type Peak } from "../ranges";
import { LARGEST_FLOAT16 } from "../tensors";
import type { Hazard } from "./known";

export interface OverflowOptions extends SampleOptions {
  readonly runtime?: Runtime | RuntimeChoice | undefined;
  /** The only sample to run, from 1. */
  readonly sample?: number | undefined;
  readonly onProgress?: ((message: string) => void) | undefined;
}

export interface Overflows {
  /** One for each node at which an overflow begins. */
  readonly hazards: readonly Hazard[];
  /** A sentence that says what was run. */
  readonly basis: string;
}

type PeakOf = (item: Value | Node) => Peak | undefined;

export function measureOverflows(model: Model, options: OverflowOptions): Promise<Overflows> {
  const wide = cloneModel(model);
  convert(new Editor(wide.model), { to: "float", treatmentOf: () => "convert", keepsCasts: true });
  return withRuntime(options.runtime, async (runtime) => {
    const where = describeRuntime(await runtime.identify());
    const open = (setup: SessionSetup): Session =>
      new Session(runtime, { timeoutSeconds: DEFAULT_TIMEOUT_SECONDS, signal: undefined }, setup);
    const measure = async (): Promise<Overflows> => {
      const whole = open({ model: wide.model, fetched: model.graph.outputs.map(({ value }) => value.name) });
      const { samples: all, areGenerated } = await samplesFor(whole, options);
      const samples = options.sample === undefined ? all : all.slice(options.sample - 1, options.sample);
      const ranges = await measureRanges(wide.model, samples, open, options.onProgress ?? (() => undefined));
      // An output of the model stays float16, behind a cast, so a result is found by the node that computes it.
      const peakOf: PeakOf = (item) => {
        if ("opType" in item) return ranges.of(wide.nodeFor(item));
        const result = item.producer && wide.nodeFor(item.producer).outputs[item.producer.outputs.indexOf(item)];
        const peak = result && ranges.of(result);
        return peak && areGenerated ? { ...peak, sample: "generated inputs" } : peak;
      };
      const inputs = areGenerated ? "generated inputs" : counted(samples.length, "sample");
      return {
        hazards: overflowsIn(model, peakOf),
        basis: `A float32 copy of the model ran on ${inputs}, in ${where}.`,
      };
    };
    const result = await attempt(measure());
    if (result instanceof RunFailure) throw new UserError(`The model does not run in ${where}: ${result.message}.`);
    return result;
  });
}

function overflowsIn(model: Model, peakOf: PeakOf): Hazard[] {
  const [shapes, nodes] = [currentShapes(model), allNodes(model)];
  const masks = new Set(nodes.flatMap((node) => [...(maskFillAt(model, node, MASK_FILL)?.carriers ?? [])]));
  const isHalf = (value: Value | undefined): value is Value => !!value && shapes.elementTypeOf(value) === "float16";
  const above = (limit: number, values: Node["inputs"]): Value[] =>
    values.filter(isHalf).filter((value) => !masks.has(value) && (peakOf(value)?.magnitude ?? 0) > limit);

  // Other inputs give other values, so the cure takes in the neighbours that come near the end.
  const cured = new Set<Node>();
  const cureOf = (start: Node): Node[] => {
    const region = new Set(cured.has(start) ? [] : [start]);
    for (const node of region) {
      cured.add(node);
      for (const { producer, readers } of above(VALUE_LIMIT, [...node.inputs, ...node.outputs]))
        for (const other of [producer, ...readers]) if (other && !cured.has(other)) region.add(other);
    }
    return [...region];
  };

  const end = `float16 ends at ${grouped(LARGEST_FLOAT16)}`;
  return nodes.flatMap((node): Hazard[] => {
    if (above(LARGEST_FLOAT16, node.inputs).length > 0 || node.is("Constant")) return [];
    const [result] = above(LARGEST_FLOAT16, node.outputs);
    const [peak, sums] = [result && peakOf(result), isHalf(node.outputs[0]) ? peakOf(node) : undefined];
    const name = quoted(node.label);
    let message: string | undefined;
    if (peak) message = `${name} ${onlyMoves(node) ? "passes on" : "reaches"} ${peakText(peak)}, and ${end}.`;
    else if (sums && sums.magnitude > LARGEST_FLOAT16)
      message = `The terms of the sums in ${name} add up to ${peakText(sums)}, and ${end}.`;
    return message ? [{ code: "float16-overflow", node, message, cure: cureOf(node) }] : [];
  });
}
