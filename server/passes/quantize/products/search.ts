// Plans the schemes `dynamic` and `weights`: it measures each layer, and lets the budget's search choose the treatments.
import { Pins } from "../../../analysis/pins";
import { Spill } from "../../../formats/files/spill";
import { cloneModel } from "../../../ir/clone";
import { Editor } from "../../../ir/editor";
import { required, UserError } from "../../../ir/errors";
import { keyOfNode } from "../../../ir/finding";
import type { Model } from "../../../ir/model";
import { Tensor } from "../../../ir/tensor";
import { listed, quoted } from "../../../ir/wording";
import { levelsInUse } from "../../budget/plan";
import { searchBudget } from "../../budget/search";
import type { Level, Step, Unit } from "../../budget/units";
import { Arithmetic } from "../numerics/arithmetic";
import { momentsOf } from "../numerics/moments";
import { prepare } from "../prepare";
import { DEFAULT_SQNR, type Job } from "../scheme";
import { acceptanceOf } from "./acceptance";
import { Candidates } from "./candidates";
import { measureHarm } from "./harm";
import { findLayers, type Layer } from "./layers";
import { biasOf, vectorsBefore } from "./neighbours";
import { observeLayers } from "./observe";
import { dialectFor, floatTimeOf, type Offer, offersFor, treatmentsFor } from "./offers";
import type { Dialect, Fit, ProductsPlan } from "./plan";
import { notesOnLeftovers, nothingToQuantize } from "./remarks";
import { LayerStatistics } from "./statistics";
import { conditioningOf, layoutIn, treat, type Treated } from "./treated";
import { bitsOf, type Treatment, treatmentWithId } from "./treatments";
import { type HeldMoments, hold, tune, WIDEST_TUNED } from "./tuning";

const FLOAT32: Level = { id: "float32", label: "float32", isFull: true };
const FLOAT16: Level = { id: "float16", label: "float16", isFull: true };
const NO_FORM = "the target has no quantized form for its size";

/** What is known of a layer once the samples have run. */
interface Study {
  readonly layer: Layer;
  readonly offers: readonly Offer[];
  readonly tokens: number;
  readonly refusal: string | undefined;
  readonly evidence: string | undefined;
  readonly isUnreached: boolean;
  readonly fit: Fit;
  /** What GPTQ needs, until it has run. */
  tuning: { readonly storage: string; readonly moments: HeldMoments } | undefined;
  /** By the treatment's `storage`. */
  readonly stored: Map<string, Treated["stored"]>;
}

interface LayerUnit extends Unit {
  readonly study: Study;
}

export async function planProducts(job: Job, scheme: ProductsPlan["scheme"]): Promise<ProductsPlan> {
  const { bench, target, request } = job;
  const leastBits = request.bits ?? 4;
  const dialect = dialectFor(scheme, target, leastBits);
  const { model } = cloneModel(bench.model);
  prepare(new Editor(model), request, dialect.leastOpset);
  const layers = findLayers(model, dialect.tiesTables);
  if (layers.length === 0) throw nothingToQuantize(model, scheme);
  const planner = new Planner(job, model, dialect);
  const studies = await planner.study(layers, treatmentsFor(scheme, target, leastBits));
  if (studies.every(({ offers }) => offers.length === 0)) {
    const reason = studies.find(({ refusal }) => refusal)?.refusal ?? NO_FORM;
    throw new UserError(`The scheme ${quoted(scheme)} can quantize no layer. For the first, ${reason}.`);
  }
  const harms = await planner.harmPerNoise(studies);
  const units = studies.map((study) => unitOf(study, harms.get(study) ?? 0));
  const search = await searchBudget(bench, {
    model,
    units,
    defaultSqnr: DEFAULT_SQNR,
    axis: "cost",
    timeWeight: scheme === "weights" ? 0 : undefined,
    notes: [...notesOn(job, scheme, studies), ...notesOnLeftovers(model, layers)],
    build: (stepOf) => planner.build(units.map((unit) => [unit.study, treatmentWithId(stepOf(unit).level.id)])),
  });
  const fits = studies.map(({ fit: { smoothing, tuned, ...rest } }, index): Fit => {
    const used = levelsInUse(search, index).flatMap((id) => treatmentWithId(id) ?? []);
    return {
      ...rest,
      ...(used.some(({ smooths }) => smooths) && { smoothing }),
      ...(used.some(({ storage }) => storage === tuned?.storage) && { tuned }),
    };
  });
  return { scheme, dialect, search, fits };
}

class Planner {
  private readonly spill = new Spill();
  private readonly arithmetic: Arithmetic;
  private readonly candidates: Candidates;

  constructor(
    private readonly job: Job,
    private readonly model: Model,
    private readonly dialect: Dialect,
  ) {
    const { bench, request } = job;
    this.arithmetic = new Arithmetic(bench.open);
    const keep = [...request.keep, ...bench.judged.map(({ name }) => name)];
    const imitatesCpu = dialect.roundsActivations && bench.basis.runtime.name === "wasm";
    this.candidates = new Candidates(model, dialect, keep, imitatesCpu);
  }

  async study(layers: readonly Layer[], treatments: readonly Treatment[]): Promise<Study[]> {
    const { model, dialect } = this;
    const { bench, request, target } = this.job;
    bench.progress("Checking which forms the target takes");
    const acceptances = acceptanceOf(this.candidates, layers, treatments, target);
    const pins = new Pins(model, request.keep);
    const studies = new Map<Layer, Study>();
    await observeLayers(bench, model, layers, async (layer, batches, tokens) => {
      const statistics = new LayerStatistics(layer, batches);
      const isReached = batches.length > 0;
      const isFolded = layer.products.every(({ input }) => vectorsBefore(model, pins, layer, input));
      // GPTQ moves a weight's error to where its product does not show it, but a lookup shows all of it.
      const canTune = tunes(this.job) && isReached && layer.lookups.length === 0 && layer.width <= WIDEST_TUNED;
      const situation = { layer, dialect, statistics, isReached, isFolded, canTune };
      const { treatments: accepted, refusal } = required(acceptances.get(layer), "a layer's acceptance");
      const { offers, tuned } = offersFor(situation, statistics.hasFiniteWeights ? accepted : []);
      const moments = tuned === undefined ? undefined : await momentsOf([statistics.tokens()], this.arithmetic);
      studies.set(layer, {
        layer,
        offers,
        tokens,
        refusal: statistics.hasFiniteWeights ? refusal : "its weight holds a NaN, an infinity or a mask's fill",
        evidence: statistics.evidence,
        isUnreached: !isReached && layer.products.length > 0,
        fit: {
          key: keyOfNode(model, layer.readers[0].node),
          smoothing: Tensor.of("float", [layer.width], statistics.smoothing),
        },
        tuning: moments && tuned !== undefined ? { storage: tuned, moments: hold(moments, this.spill) } : undefined,
        stored: new Map(),
      });
    });
    return layers.map((layer) => required(studies.get(layer), "a layer's study"));
  }

  /**
   * Each layer is measured in one treatment, and the others follow from the estimates of its noise. In 8 bits that is the
   * most careful one, since a layer's harm is proportional to its noise only while both are small.
   */
  async harmPerNoise(studies: readonly Study[]): Promise<Map<Study, number>> {
    const probed = studies.flatMap((study) => {
      const lastWith = (bits: number): Offer | undefined =>
        study.offers.findLast(({ treatment }) => bitsOf(treatment.form) === bits);
      const offer = lastWith(4) ?? lastWith(8);
      return offer ? { study, offer } : [];
    });
    this.job.bench.progress("Rounding the weights");
    const all = probed.map(({ study, offer }) => this.treated(study, offer.treatment));
    const multiplyAdds = studies.reduce((sum, { layer, tokens }) => sum + tokens * floatTimeOf(layer), 0);
    const harms = await measureHarm(this.job.bench, this.candidates, all, multiplyAdds);
    return new Map(probed.map(({ study, offer }, index) => [study, (harms[index] ?? 0) / (offer.plainNoise || 1)]));
  }

  async build(choices: readonly (readonly [Study, Treatment | undefined])[]): Promise<Model> {
    const due = choices.flatMap(([study, treatment]) =>
      treatment && study.tuning?.storage === treatment.storage ? { study, treatment, ...study.tuning } : [],
    );
    for (const [index, { study, treatment, storage, moments }] of due.entries()) {
      this.job.bench.progress(`Tuning the weights (layer ${index + 1} of ${due.length})`);
      const { layer, fit } = study;
      fit.tuned = await tune(
        {
          layer,
          storage,
          moments,
          conditioning: conditioningOf(treatment, fit),
          layoutOf: (weight) => layoutIn(layer, weight, treatment, this.dialect),
          hasBias: (weight) => {
            const [product, other] = layer.products.filter((each) => each.weight === weight);
            return product !== undefined && !other && biasOf(this.model, product) !== undefined;
          },
        },
        this.arithmetic,
        this.spill,
      );
      study.tuning = undefined;
      study.stored.delete(storage);
    }
    const all = choices.flatMap(([study, treatment]) => (treatment ? this.treated(study, treatment) : []));
    return this.candidates.build(all).model;
  }

  /** Treatments with one `storage` share their tensors, so that no weight is rounded twice. */
  private treated(study: Study, treatment: Treatment): Treated {
    const treated = treat(study.layer, treatment, study.fit, this.dialect, this.spill);
    const stored = study.stored.get(treatment.storage) ?? treated.stored;
    study.stored.set(treatment.storage, stored);
    return { ...treated, stored };
  }
}

/** Codes that are tuned to generated inputs suit no real ones, and tuning flatters a sample that also judges. */
const tunes = ({ bench: { basis } }: Job): boolean => !basis.isGenerated && basis.isHeldOut;

function unitOf(study: Study, harmPerNoise: number): LayerUnit {
  const { layer, offers, tokens, refusal, evidence, isUnreached } = study;
  const [first, ...others] = layer.readers;
  const level: Level = layer.weights[0].type === "float" ? FLOAT32 : FLOAT16;
  const bytes = layer.weights.reduce((sum, { tensor }) => sum + tensor.byteLength, 0);
  const steps: [Step, ...Step[]] = [{ level, time: tokens * floatTimeOf(layer), bytes, harm: 0 }];
  steps.unshift(
    ...offers.map(({ treatment, time, bytes, noise }) => ({
      level: treatment,
      time: tokens * time,
      bytes,
      harm: harmPerNoise * noise,
      isNearlyFull: bitsOf(treatment.form) === 16,
      objection:
        isUnreached && bitsOf(treatment.form) === 4 ? "no sample reaches it, so its error is unknown" : undefined,
    })),
  );
  return {
    nodes: [first.node, ...others.map(({ node }) => node)],
    steps,
    study,
    evidence,
    demand: offers.length > 0 ? undefined : (refusal ?? NO_FORM),
  };
}

function notesOn({ target }: Job, scheme: ProductsPlan["scheme"], studies: readonly Study[]): string[] {
  const unreached = studies.flatMap(({ layer, isUnreached }) =>
    isUnreached ? quoted(layer.readers[0].node.label) : [],
  );
  const isSlow = scheme === "weights" && !target.definition.precisions?.weights;
  return [
    unreached.length > 0 &&
      `No sample reaches ${listed(unreached)}, so the error says nothing about what happens there.`,
    isSlow && `${target.title} runs this scheme slower than float. The scheme \`dynamic\` is faster.`,
  ].filter((note) => note !== false);
}
