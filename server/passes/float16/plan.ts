// Measures the model, and searches for the fewest nodes that must stay float32.
import { currentShapes } from "../../analysis/current-shapes";
import { shapesAtDefaultSizes } from "../../analysis/default-sizes";
import { sizesOfInputs } from "../../analysis/unnamed-dims";
import { cloneModel } from "../../ir/clone";
import { Editor } from "../../ir/editor";
import { UserError } from "../../ir/errors";
import type { Model } from "../../ir/model";
import { allTensors } from "../../ir/walk";
import { counted, listed, quoted } from "../../ir/wording";
import { inputsOf } from "../../runtime/inputs";
import { type Bench, withBench } from "../budget/bench";
import { Forcing } from "../budget/forcing";
import type { MeasuredError } from "../budget/plan";
import { budgetFor, searchBudget } from "../budget/search";
import { shortfallOf } from "../budget/shortfall";
import type { Step, Unit } from "../budget/units";
import { withMeasuredHarm } from "./blame";
import { demandOf } from "./demands";
import { imitateFloat16 } from "./imitation";
import { convertToLevels, levels } from "./levels";
import { type Float16Plan, type Float16Request, portsNamed } from "./options";
import { findRescalings, masksStillHide, prepare, rescale, targetsOf } from "./prepare";
import { measureRanges, Ranges } from "./ranges";
import { Signatures } from "./signatures";
import { unitsOf } from "./units";

const DEFAULT_SQNR = 30;
/** The search for the sources of the error runs on this many samples. */
const BLAMING_SAMPLES = 2;
/** Each of its runs loads the weights again, so a large model gets fewer. */
const [FEWEST_BLAMING_RUNS, MOST_BLAMING_RUNS, BLAMING_BYTES] = [8, 40, 4e9];

export function planFloat16(
  original: Model,
  request: Float16Request,
  progress: (message: string) => void,
): Promise<Float16Plan> {
  return withBench(original, request, progress, async (bench) => {
    const { weightsOnly } = request;
    const keep = [...request.keep, ...bench.judged.filter(({ isOutput }) => !isOutput).map(({ name }) => name)];
    const { model, ranges, lowersMasks } = await measure(bench, request, keep);
    const before = new Signatures(model, currentShapes(model), "float16");
    const forcing = new Forcing(model, request);
    const rescalings = findRescalings(
      model,
      ranges,
      (node) => !demandOf(before, node) && forcing.of([node]) !== "high",
    );
    rescale(new Editor(model), rescalings, ranges);

    const signatures = new Signatures(model, currentShapes(model), "float16");
    const feeds = bench.fitting.map((sample) => sample.read());
    const sizes = sizesOfInputs(inputsOf(model), ({ value }) => feeds.flatMap((feed) => feed.get(value.name) ?? []));
    const sized = shapesAtDefaultSizes(model, sizes).shapes;
    const guessed = unitsOf({ signatures, sized, ranges, targets: targetsOf(request) }, weightsOnly);
    if (guessed.length === 0) throw new UserError("The model has no float32 weights to store in float16.");
    const ports = portsNamed(model, request.convertPorts, signatures.concerns);

    const build = (units: readonly Unit[], stepOf: (unit: Unit) => Step | undefined): Model => {
      const copy = cloneModel(model);
      convertToLevels(new Editor(copy.model), {
        levels: new Map(units.map((unit) => [copy.nodeFor(unit.nodes[0]), stepOf(unit)?.level.id])),
        isOnlyWeights: weightsOnly,
        ports: new Set(Array.from(ports, copy.valueFor)),
        keep,
      });
      const coherences = new Map(units.map(({ nodes: [node] }) => [copy.nodeFor(node), ranges.coherenceOf(node)]));
      return imitateFloat16(copy.model, sizes, (node) => coherences.get(node) ?? 1);
    };
    const loading = { optimized: false };
    const probe = (isLowered: (unit: Unit) => boolean): Promise<MeasuredError> => {
      const candidate = build(guessed, (unit) =>
        isLowered(unit) ? unit.steps.find(({ objection }) => !objection) : undefined,
      );
      return bench.probe(candidate, BLAMING_SAMPLES, loading);
    };
    progress("Trying float16");
    let units = guessed;
    if (shortfallOf(await probe(() => true), budgetFor(bench, { defaultSqnr: DEFAULT_SQNR })) > 0) {
      const bytes = allTensors(model).reduce((sum, { byteLength }) => sum + byteLength, 0);
      const runs = Math.max(FEWEST_BLAMING_RUNS, Math.min(MOST_BLAMING_RUNS, BLAMING_BYTES / bytes));
      units = await withMeasuredHarm(guessed, runs, async (lowered) => {
        progress(`Looking for the source of the error near ${quoted([...lowered][0]?.nodes[0].label ?? "")}`);
        return noiseOf(await probe((unit) => lowered.has(unit)));
      });
    }
    const notes = weightsOnly ? [] : notesOn(guessed, ranges, signatures);
    const problem = { model, units, defaultSqnr: DEFAULT_SQNR, loading, notes };
    const budget = await searchBudget(bench, { ...problem, axis: "kept", build: (stepOf) => build(units, stepOf) });
    return { lowersMasks, rescalings, budget };
  });
}

/** A prepared copy of the model, and its ranges. Storing only the weights needs neither. */
async function measure(
  bench: Bench,
  request: Float16Request,
  keep: readonly string[],
  lowersMasks = true,
): Promise<{ model: Model; ranges: Ranges; lowersMasks: boolean }> {
  const { model } = cloneModel(bench.model);
  if (request.weightsOnly) return { model, ranges: new Ranges(model), lowersMasks: false };
  const { masks } = prepare(new Editor(model), { ...request, keep, except: request.selection.except, lowersMasks });
  const ranges = await measureRanges(model, bench.fitting, bench.open, bench.progress);
  return masks === 0 || masksStillHide(model, ranges)
    ? { model, ranges, lowersMasks }
    : measure(bench, request, keep, false);
}

function noiseOf({ outputs }: MeasuredError): number {
  return outputs.reduce(
    (sum, { sqnr, equal }) => sum + (equal === undefined ? 10 ** (-sqnr / 10) : (1 - equal / 100) ** 2),
    0,
  );
}

function notesOn(units: readonly Unit[], ranges: Ranges, { concerns, canCast }: Signatures): string[] {
  const unseen = units
    .filter(({ steps }) => steps[0].level === levels.half && !steps[0].objection)
    .map(({ nodes: [node] }) => node)
    .filter(
      ({ graph, outputs }) =>
        graph.owner && outputs.some((output) => concerns(output) && canCast(output) && !ranges.of(output)),
    );
  const holders = new Set(unseen.map(({ graph }) => quoted(graph.owner?.label ?? "")));
  return [
    "The error is that of a device that computes in float16, sums included. A CPU errs less.",
    ...(unseen.length > 0
      ? [
          `No sample gave numbers to ${counted(unseen.length, "node")} inside ${listed([...holders])}, so nothing shows whether float16 suits them.`,
        ]
      : []),
  ];
}
