// Tells the search what each layer costs and harms at each width, and why.
import { keyOfNode } from "../../../ir/finding";
import { groupsOf } from "../../../ir/group-by";
import type { Node } from "../../../ir/node";
import type { Value } from "../../../ir/value";
import { allNodes } from "../../../ir/walk";
import { listed, printable, quoted } from "../../../ir/wording";
import { formatDecibels } from "../../../measure/error";
import type { Step, Unit } from "../../budget/units";
import type { Calibrated } from "./calibrate";
import type { Costs } from "./costs";
import type { Harms } from "./harms";
import { type Layer, multiplies, type Operations } from "./operations";
import { type Placement, valuesOf } from "./placement";
import { FLOAT, FOLDED, LEVELS } from "./quantizer";
import type { Refusals } from "./refusals";
import type { Bits } from "./rules";

/** A channel that reaches this many times as far as the median one is worth naming. */
const UNEVEN = 8;

export interface Findings {
  readonly operations: Operations;
  /** With every layer at its narrowest width. */
  readonly placement: Placement;
  readonly refusals: Refusals;
  readonly calibrated: Calibrated;
  readonly harms: Harms;
  /** Of the layers that may have their weight alone in 8 bits. */
  readonly weightHarms: ReadonlyMap<Layer, number>;
  readonly costs: Costs;
}

/** Without `allowsIntegers`, the layer computes in float at every step. */
export function unitOf(layer: Layer, findings: Findings, allowsIntegers: boolean): Unit {
  const { operations, placement, refusals, harms, weightHarms, costs } = findings;
  const { head } = layer;
  const stepAt = (bits: Bits | undefined, harm: number): Step => ({
    level: bits ? LEVELS[bits] : FLOAT,
    harm,
    objection: bits && costs.objectionTo(layer),
    ...costs.of(layer, bits),
  });
  const refused = refusals.get(keyOfNode(operations.model, head)) ?? {};
  const lower = [...(harms.get(layer) ?? [])].filter(([bits]) => refused[bits] === undefined);
  const [float, harm] = [stepAt(undefined, 0), weightHarms.get(layer)];
  const steps: [Step, ...Step[]] = [float];
  if (harm !== undefined) steps.unshift({ ...float, level: FOLDED, harm, bytes: costs.of(layer, 8).bytes });
  if (!allowsIntegers) return { nodes: [head], steps };
  steps.unshift(...lower.map(([bits, each]) => stepAt(bits, each)));
  const followers = layer.operations
    .filter((each) => lower.length > 0 && placement.has(each))
    .flatMap(({ node, clamp }): Node[] => (clamp ? [node, clamp] : [node]))
    .filter((node) => node !== head);
  const unit: Unit = { nodes: [head, ...followers], steps };
  if (lower.length === operations.rules.widths.length) return { ...unit, evidence: evidenceOf(layer, findings) };
  const condition = refused[8] ?? refused[16];
  const demand =
    condition === undefined
      ? "its weight, or a value that it meets on the samples, is empty or not finite"
      : `${printable(operations.rules.target.title)} would refuse it otherwise. ${condition.replace(/\.$/, "")}`;
  return { ...unit, demand };
}

/** Names the weight or the value of the layer that rounding changes most. */
function evidenceOf(
  { head, operations: own }: Layer,
  { operations, placement, calibrated }: Findings,
): string | undefined {
  const [bits] = operations.rules.widths;
  const noiseOf = (value: Value): number => calibrated.fits.get(value)?.[bits]?.noise ?? 0;
  const values = own.filter((each) => placement.has(each)).flatMap(valuesOf);
  const [worst] = values.sort((a, b) => noiseOf(b) - noiseOf(a));
  const weightNoise = calibrated.weightNoise.get(head) ?? 0;
  const keeps = (noise: number): string => `keeps ${formatDecibels(-10 * Math.log10(noise))}`;
  if (!worst || noiseOf(worst) <= weightNoise) {
    return weightNoise > 0 ? `its weight ${keeps(weightNoise)} in 8 bits` : undefined;
  }
  const reaches = calibrated.histograms.get(worst)?.reaches.sort() ?? [];
  const ratio = (reaches.at(-1) ?? 0) / (reaches[reaches.length >> 1] ?? 0);
  const cause =
    ratio >= UNEVEN && ratio < Infinity ? `, since one channel is ${Math.round(ratio)} times the median` : "";
  return `${quoted(worst.name)} ${keeps(noiseOf(worst))} in ${bits} bits${cause}`;
}

/** Says which layers the scheme does not take at all, and that an accelerator's error is an estimate. */
export function notesOn({ model, byNode, rules, measured }: Operations): string[] {
  const title = printable(rules.target.title);
  // Most products without a weight are attention's, which only some targets quantize.
  const isLeft = (node: Node): boolean => node.graph !== model.graph || (!node.is("MatMul") && !byNode.has(node));
  const causeOf = (node: Node): string => {
    if (node.graph !== model.graph) return "branches and loops are not calibrated";
    if (!rules.hasIntegerKernel(node)) return `${title} has no integer kernel for ${quoted(node.opType)}`;
    if (!node.outputs.some((output) => output && measured.has(output))) return "the error there is not measured";
    return "only plain layers with constant float32 weights are quantized";
  };
  const notes = groupsOf(allNodes(model).filter(multiplies).filter(isLeft), causeOf).map((nodes) => {
    const names = nodes.map(({ label }) => quoted(label));
    return `${listed(names, 2)} stayed as before, since ${causeOf(nodes[0])}.`;
  });
  return rules.isCpu ? notes : [...notes, `The pairs were computed as ONNX defines them, and not on ${title}.`];
}
