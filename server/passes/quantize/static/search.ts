// Plans static quantization: it calibrates, measures each layer's harm, and lets the search spend the budget.
import { ScratchFile } from "../../../formats/files/scratch-file";
import { cloneModel } from "../../../ir/clone";
import { Editor } from "../../../ir/editor";
import { required, UserError } from "../../../ir/errors";
import type { Model } from "../../../ir/model";
import { Tensor } from "../../../ir/tensor";
import { allTensors } from "../../../ir/walk";
import { formatDecibels } from "../../../measure/error";
import type { Sample } from "../../../runtime/samples/read";
import type { Bench } from "../../budget/bench";
import { type BudgetPlan, chosenLevel, pointOf } from "../../budget/plan";
import { searchBudget } from "../../budget/search";
import { shortfallOf } from "../../budget/shortfall";
import type { Loading } from "../../budget/units";
import { DEFAULT_SQNR, type Job } from "../scheme";
import { calibrate, type Calibrated } from "./calibrate";
import { Costs } from "./costs";
import { channelGroups, equalize, factorsFor } from "./equalize";
import { measureHarms, measureWeightHarms, noiseOf } from "./harms";
import { withHeadroom } from "./headroom";
import { type Layer, Operations } from "./operations";
import type { Equalization, StaticPlan } from "./plan";
import { prepareStatic } from "./prepare";
import { type LevelOf, LEVELS, Quantizer } from "./quantizer";
import { findRefusals, type Refusals } from "./refusals";
import { QdqRules } from "./rules";
import { isWorthTiming, lossOfSpeed } from "./speed";
import { notesOn, unitOf } from "./units";

/** An accelerator's integer kernels round once more than ONNX's definition does, which costs up to this many dB. */
const DEVICE_RESERVE = 0.5;
/** More samples than this hardly move a range. */
const MOST_SAMPLES = 256;
/** Equalization is tried on at most this many samples, and confirmed on at most this many others. */
const [TRIAL_SAMPLES, CONFIRMING_SAMPLES] = [8, 4];
/** It must gain this many dB there, since it makes the result depend more on the samples. */
const LEAST_GAIN = 1;

export async function planStatic(job: Job): Promise<StaticPlan> {
  const { bench, target, request } = job;
  const rules = new QdqRules(target);
  if (bench.basis.isGenerated) {
    throw new UserError(
      "Static quantization takes each value's range from real inputs, and generated ones would give wrong ranges. " +
        "Give samples: a .npz file, or a folder of them.",
    );
  }
  const { model } = cloneModel(bench.model);
  const { scope } = prepareStatic(new Editor(model), request, rules);
  const plain = new Operations(model, scope);
  if (plain.layers.length === 0) {
    throw new UserError(
      "The main graph has no convolution or matrix product with a constant float32 weight, so there is nothing to " +
        "quantize. Start from a float32 model, and freeze weights that a caller can override.",
    );
  }
  const refusals = findRefusals(plain);
  const trial = await tryEqualization(bench, plain, refusals);
  const operations = trial?.operations ?? plain;
  const file = new ScratchFile("the quantized weights");
  const calibrated = await calibrate(bench, {
    operations,
    samples: spread(bench.fitting, MOST_SAMPLES),
    file,
    isTrial: false,
  });
  const tight = new Quantizer(calibrated.calibration, refusals);
  const build = (levelOf: LevelOf): Model => candidate(operations, tight, levelOf);

  const loading = loadingFor(rules);
  const placement = tight.place(operations, () => rules.widths[0]);
  const placedNodes = new Set(Array.from(placement.keys(), ({ node }) => node));
  const layers = operations.layers.filter(({ head }) => placedNodes.has(head));
  const modelBytes = allTensors(model).reduce((sum, { byteLength }) => sum + byteLength, 0);
  const task = { layers, widths: rules.widths, calibrated, modelBytes, loading, build };
  const harms = await measureHarms(bench, task);
  // An accelerator has no use for a float layer, however its weight is stored.
  const weightHarms = rules.isCpu ? await measureWeightHarms(bench, task, harms) : new Map<Layer, number>();
  const calibration = withHeadroom(calibrated.calibration, harms, 10 ** (-(request.minSqnr ?? DEFAULT_SQNR) / 10));
  const quantizer = new Quantizer(calibration, refusals);

  const costs = new Costs(operations, calibrated, bench.fitting[0]?.read());
  const findings = { operations, placement, refusals, calibrated, harms, weightHarms, costs };
  const searchLevels = (allowsIntegers: boolean, remarks: readonly string[]): Promise<BudgetPlan> => {
    const units = new Map(operations.layers.map((layer) => [layer, unitOf(layer, findings, allowsIntegers)]));
    return searchBudget(bench, {
      model: operations.model,
      units: [...units.values()],
      defaultSqnr: DEFAULT_SQNR,
      axis: "cost",
      loading,
      reserve: rules.isCpu ? 0 : DEVICE_RESERVE,
      notes: [...remarks, ...(trial ? [trial.note] : []), ...notesOn(operations)],
      build: (stepOf) =>
        candidate(operations, quantizer, (layer) => stepOf(required(units.get(layer), "a unit")).level.id),
    });
  };
  let search = await searchLevels(true, []);
  const { error } = pointOf({ plan: search, point: search.chosen });
  if (shortfallOf(error, search.budget) <= 0 && isWorthTiming(job, rules, costs)) {
    const chosen = new Map(operations.layers.map((layer, unit) => [layer, chosenLevel(search, unit)]));
    const loss = await lossOfSpeed(
      job,
      candidate(operations, quantizer, (layer) => chosen.get(layer)),
    );
    if (loss !== undefined) search = await searchLevels(false, [loss]);
  }
  return {
    scheme: "static",
    target: target.name,
    search,
    equalization: trial?.equalization ?? [],
    calibration,
  };
}

/** They are taken evenly, since a folder may be sorted by kind. */
const spread = (samples: readonly Sample[], most: number): Sample[] =>
  samples.filter((_, index) => (index * most) % samples.length < most);

/** Only the CPU's own kernels are run. For any other target, the pairs are computed as ONNX defines them. */
const loadingFor = ({ isCpu }: QdqRules): Loading => ({ optimized: isCpu });

function candidate({ model: source, scope, layers }: Operations, quantizer: Quantizer, levelOf: LevelOf): Model {
  const { model, nodeFor } = cloneModel(source);
  const operations = new Operations(model, scope);
  const levels = new Map(layers.map((layer) => [nodeFor(layer.head), levelOf(layer)]));
  quantizer.write(new Editor(model), operations, ({ head }) => levels.get(head));
  return model;
}

/** Gives the equalized model, if samples that it was not fitted on confirm that it gains. */
async function tryEqualization(
  bench: Bench,
  plain: Operations,
  refusals: Refusals,
): Promise<{ operations: Operations; equalization: Equalization; note: string } | undefined> {
  const { rules, scope } = plain;
  const groups = channelGroups(plain);
  const confirming = Math.min(CONFIRMING_SAMPLES, bench.fitting.length >> 1);
  if (groups.length === 0 || confirming === 0) return undefined;
  const file = new ScratchFile("the quantized weights");
  const samples = spread(bench.fitting.slice(confirming), TRIAL_SAMPLES);
  const measure = async (operations: Operations): Promise<{ calibrated: Calibrated; noise: number }> => {
    const calibrated = await calibrate(bench, { operations, samples, file, isTrial: true });
    const model = candidate(
      operations,
      new Quantizer(calibrated.calibration, refusals),
      () => LEVELS[rules.widths[0]].id,
    );
    return { calibrated, noise: noiseOf(await bench.probe(model, confirming, loadingFor(rules))) };
  };
  try {
    const before = await measure(plain);
    const equalization = groups.map((group) => ({
      value: group.values[0].name,
      factors: Tensor.of("float", [group.channels], factorsFor(group, plain, before.calibrated.histograms)),
    }));
    const { model } = cloneModel(plain.model);
    equalize(new Editor(model), new Operations(model, scope), equalization);
    const operations = new Operations(model, scope);
    const gain = 10 * Math.log10(before.noise / (await measure(operations)).noise);
    if (!(gain >= LEAST_GAIN)) return undefined;
    const note = `Channels were equalized across layers, which gained ${formatDecibels(gain)} on held-out samples.`;
    return { operations, equalization, note };
  } finally {
    file.close();
  }
}
