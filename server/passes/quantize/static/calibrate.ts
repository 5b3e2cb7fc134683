// Runs the float model on samples, and from what it sees chooses each range and rounds each weight.
import { ScratchFile } from "../../../formats/files/scratch-file";
import { keyOfNode } from "../../../ir/finding";
import { type Group, groupsOf } from "../../../ir/group-by";
import type { Node } from "../../../ir/node";
import { Tensor } from "../../../ir/tensor";
import type { Value } from "../../../ir/value";
import type { Sample } from "../../../runtime/samples/read";
import type { Bench } from "../../budget/bench";
import { fingerprintOf } from "../digest";
import { Arithmetic } from "../numerics/arithmetic";
import { floatsOf } from "../numerics/matrix";
import { curveAfter } from "./activations";
import { observe, type Observed, type Wanted, windowOf } from "./observe";
import type { Operations } from "./operations";
import { place, valuesOf } from "./placement";
import type { Calibration } from "./plan";
import { type Fits, fitRanges } from "./ranges";
import { Layout, roundWeight } from "./rounding";
import { Scales } from "./scales";
import { biasSlotOf, channelAxisOf, inputPowersOf, weightOf } from "./weights";
import { LARGEST_BIAS } from "./write";

/** Of a layer's inputs, this many are drawn for each column of its weight, within these bounds. */
const [ROWS_PER_COLUMN, FEWEST_ROWS, MOST_ROWS] = [48, 512, 4096];
/** A layer's inputs are held at once, so they have no more elements than this. */
const MAX_ELEMENTS = 1 << 24;

export interface Calibrated extends Observed {
  readonly calibration: Calibration;
  readonly fits: Fits;
  /** For each layer with a weight, about the share of its output's power that rounding the weight adds as noise. */
  readonly weightNoise: ReadonlyMap<Node, number>;
}

export interface CalibrationTask {
  readonly operations: Operations;
  readonly samples: readonly Sample[];
  /** It gets the codes. */
  readonly file: ScratchFile;
  /** A trial rounds each weight to its nearest code, which is quick, and suits no plan. */
  readonly isTrial: boolean;
}

export async function calibrate(bench: Bench, task: CalibrationTask): Promise<Calibrated> {
  const { operations, samples, file, isTrial } = task;
  const { model, rules } = operations;
  const placement = place(operations, () => rules.widths[0]);
  const heads = [...placement.keys()].flatMap(({ kind, node }) => (kind === "weighted" ? [node] : []));
  const values = new Set([...placement.keys()].flatMap(valuesOf));
  const wanted = { values: valueRequests(values, operations), layers: layerRequests(heads, operations, isTrial) };
  const rows = new ScratchFile("the layers' inputs");
  const observed = await observe(bench, model, samples, wanted, rows, isTrial ? "Trying ranges" : "Calibrating");
  const fits = fitRanges(operations, observed.histograms);
  const scales = new Scales(operations, placement, (value, bits) => fits.get(value)?.[bits]?.range ?? [0, 1]);

  const arithmetic = isTrial ? undefined : new Arithmetic(bench.open);
  const weights: Calibration["weights"] = [];
  const weightNoise = new Map<Node, number>();
  const shared = sharingWeights(heads);
  for (const [index, readers] of shared.entries()) {
    if (!isTrial) bench.progress(`Rounding weights (${index + 1} of ${shared.length})`);
    const layout = new Layout(readers[0], weightOf(readers[0], operations));
    const inputs = readers.map((node) => observed.inputs.get(node));
    const leastScales = leastScalesOf(readers, layout.rows, operations, scales);
    const rounded = await roundWeight({ layout, inputs, leastScales }, rules, arithmetic);
    if (!Number.isFinite(rounded.noise)) continue;
    for (const node of readers) weightNoise.set(node, rounded.noise);
    weights.push({
      fingerprint: isTrial ? "" : fingerprintOf([layout.weight]),
      codes: rounded.codes.with({ content: file.append(rounded.codes.bytes()) }),
      scales: rounded.scales,
      readers: readers.map((node, at) => {
        const numbers = biasSlotOf(node, operations) && rounded.corrections[at];
        const isSound = numbers?.every(Number.isFinite);
        const correction = numbers && isSound ? Tensor.of("float", [numbers.length], numbers) : undefined;
        return { node: keyOfNode(model, node), correction };
      }),
    });
  }
  rows.close();
  const ranges = Array.from(fits, ([{ name }, fit]) => {
    const [narrow, wide] = [fit[8], fit[16]].map((each): [number, number] | undefined => each && [...each.range]);
    return { value: name, 8: narrow, 16: wide };
  });
  return { ...observed, calibration: { ranges, weights }, fits, weightNoise };
}

/** The layers that read one weight in one way share its codes. */
function sharingWeights(heads: readonly Node[]): Group<Node>[] {
  const wayOf = (node: Node): string => `${node.opType} ${channelAxisOf(node)} ${node.int("group") ?? 1}`;
  return groupsOf(heads, (node) => node.inputs[1]).flatMap((readers) => groupsOf(readers, wayOf));
}

function valueRequests(values: ReadonlySet<Value>, operations: Operations): Wanted["values"] {
  return new Map(
    Array.from(values, (value) => {
      const shape = operations.shapes.shapeOf(value);
      const hasChannels = typeof shape?.[1] === "number" && (shape.length > 3 || value.readers.some(isConv));
      return [value, { hasChannels, importance: hasChannels ? importanceOf(value, operations) : undefined }];
    }),
  );
}

const isConv = (node: Node): boolean => node.is("Conv");

/** An error in a channel harms as much as the weights that read it are large. Other readers weigh all channels alike. */
function importanceOf(value: Value, operations: Operations): Float32Array | undefined {
  const activation = curveAfter(value, operations.model) && value.readers.find((reader) => reader.is("Mul"));
  const next = curveAfter(value, operations.model) ? (activation ?? value.readers[0])?.outputs[0] : value;
  const { readers } = next ?? value;
  let importance: Float32Array | undefined;
  for (const conv of readers.filter((reader) => isConv(reader) && operations.byNode.has(reader))) {
    const powers = inputPowersOf(conv, weightOf(conv, operations));
    const mean = powers.reduce((sum, power) => sum + power, 0) / powers.length;
    const others = readers.every(isConv) ? 0 : 1;
    if (mean > 0 && mean < Infinity)
      importance = powers.map((power, at) => (importance?.[at] ?? others) + power / mean);
  }
  return importance;
}

function layerRequests(heads: readonly Node[], operations: Operations, isTrial: boolean): Wanted["layers"] {
  return new Map(
    heads.flatMap((node) => {
      const { weight, hasPatches, takesGptq, columns, groups } = new Layout(node, weightOf(node, operations));
      const window = isConv(node) ? windowOf(node, weight.dims.slice(2)) : undefined;
      const wantsRows = takesGptq && !isTrial;
      const rows = wantsRows ? Math.min(MOST_ROWS, Math.max(FEWEST_ROWS, ROWS_PER_COLUMN * columns)) : FEWEST_ROWS;
      const count = Math.min(rows, MAX_ELEMENTS / (groups * columns));
      return hasPatches ? [[node, { window, count, wantsRows }] as const] : [];
    }),
  );
}

/** A bias is stored in steps of the input's scale times the weight's, and must fit into int32 at every width. */
function leastScalesOf(readers: readonly Node[], rows: number, operations: Operations, scales: Scales): Float32Array {
  let least = new Float32Array(rows);
  for (const { inputs } of readers) {
    const [data, bias] = [inputs[0], operations.literal(inputs[2])];
    if (!data || !bias) continue;
    const finest = Math.min(...operations.rules.widths.map((bits) => scales.of(data, bits).scale));
    const numbers = floatsOf(bias);
    least = least.map((scale, row) => Math.max(scale, Math.abs(numbers[row] ?? 0) / (LARGEST_BIAS * finest)));
  }
  return least;
}
