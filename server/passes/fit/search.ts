// Each candidate is carried out on a clone, which is then partitioned, so Fit never makes a target worse.
import type { Editor } from "../../ir/editor";
import { type Finding, nodeOf, Selection } from "../../ir/finding";
import type { Model } from "../../ir/model";
import { operatorName } from "../../ir/node";
import { allNodes } from "../../ir/walk";
import { schemaVersions } from "../../ops/schemas";
import { loadTarget } from "../../targets/load";
import { fuseConstants } from "../fuse-constants";
import { inline } from "../inline";
import { legalize } from "../legalize";
import { opset } from "../opset";
import type { Settings } from "../options/shared";
import { compareFigures } from "../partition/comparison";
import { objectionsOf } from "../partition/objections";
import { planPartitions } from "../partition/plan";
import { measurePartitions, type PlanFigures } from "../partition/figures";
import type { Pass, PassRequest } from "../pass";
import { simplify } from "../simplify";
import { affordableTrials, tryOnClone } from "../try-on-clone";

export type FitRequest = Settings & PassRequest & { readonly target: string; readonly only: readonly string[] };

/** One fix opens the way for the next within a run of `legalize`, so only `simplify` can call for another round. */
const MAX_ROUNDS = 4;
/** Between them, these have each form of the operators whose attributes became inputs or were renamed. */
const USUAL_OPSETS = [13, 17, 19, 21];

const targetsOf = ({ target, otherTargets }: FitRequest): string[] => [target, ...otherTargets];

function figuresOf(model: Model, request: FitRequest): PlanFigures[] {
  return targetsOf(request).map((target) => measurePartitions(model, { ...request, target, selection: Selection.all }));
}

/** Below 0 if any target is worse off, and otherwise above 0 if any is better off. */
function compareAll(before: readonly PlanFigures[], after: readonly PlanFigures[]): number {
  const gains = before.map((figures, index) => compareFigures(figures, after[index] ?? figures));
  return gains.find((gain) => gain < 0) ?? Math.max(...gains);
}

/** Fits the editor's model at one opset. */
export class Fitting {
  readonly notes = new Set<string>();
  /** The fixes that were offered, and did not help. */
  declined: readonly string[] = [];

  constructor(
    private readonly editor: Editor,
    private readonly request: FitRequest,
  ) {}

  run(version: number | undefined): void {
    const { editor, request } = this;
    const { model } = editor;
    const { revision } = model;
    this.inlineMisreadCalls();
    if (version !== undefined) this.step(opset, { opset: version });
    if (model.revision !== revision) this.tidy();
    for (const target of targetsOf(request)) {
      for (let round = 0; round < MAX_ROUNDS; round++) {
        const rules = this.helpfulFixes(target);
        if (!rules) break;
        this.legalize(target, rules);
      }
    }
  }

  private inlineMisreadCalls(): void {
    const { model } = this.editor;
    const targets = targetsOf(this.request).map((name) => loadTarget(name));
    const misread = new Set(model.functions.filter((fn) => targets.some((target) => target.misreads(fn))));
    if (misread.size === 0) return;
    const isAtMisread = ({ kind, subjects }: Finding): boolean => {
      const call = subjects[0] && nodeOf(subjects[0]);
      const fn = call && model.functionCalledBy(call);
      return kind === "offer" && fn !== undefined && misread.has(fn);
    };
    const keys = [...(inline.inspect?.(model, this.request) ?? [])].filter(isAtMisread).map(({ key }) => key);
    this.step(inline, { selection: new Selection(keys, [...this.request.selection.except]) });
  }

  /** The value of `only` with which `legalize` helps most, if it helps at all. */
  private helpfulFixes(target: string): readonly string[] | undefined {
    const { editor, request } = this;
    const { model } = editor;
    const before = figuresOf(model, request);
    if (before[targetsOf(request).indexOf(target)]?.verdicts.refused === 0) return undefined;
    const findings = [...(legalize.inspect?.(model, { ...request, target }) ?? [])];
    const offered = findings.filter(({ action }) => action && !action.mustBeChosen).map(({ code }) => code);
    this.declined = offered;
    if (offered.length === 0) return undefined;
    const after = (only: readonly string[]): PlanFigures[] =>
      figuresOf(tryOnClone(model, (clone) => new Fitting(clone, request).legalize(target, only)) ?? model, request);

    let best = { only: request.only, figures: after(request.only) };
    const splits = best.figures.some(
      ({ partitions }, index) => partitions > Math.max(before[index]?.partitions ?? 0, 1),
    );
    if (splits || compareAll(before, best.figures) < 0) {
      // A fix amid refused nodes makes a partition of its own. Fixes often help only together, so they go one by one.
      let kept = offered;
      for (const rule of offered.slice(0, affordableTrials(model))) {
        const only = kept.filter((each) => each !== rule);
        const figures = only.length > 0 ? after(only) : undefined;
        if (figures && compareAll(best.figures, figures) > 0) best = { only: (kept = only), figures };
      }
    }
    if (compareAll(before, best.figures) <= 0) return undefined;
    this.declined = [];
    return best.only;
  }

  private legalize(target: string, only: readonly string[]): void {
    this.step(legalize, { target, only });
    this.tidy();
  }

  private tidy(): void {
    this.step(simplify);
    this.step(fuseConstants);
  }

  private step(pass: Pass, options: Readonly<Record<string, unknown>> = {}): void {
    const defaults = Object.fromEntries(Object.entries(pass.options).map(([name, option]) => [name, option.default]));
    this.editor.log.beginPass(pass);
    const { notes = [] } = pass.apply(this.editor, { ...defaults, ...this.request, ...options }, undefined);
    for (const note of notes) this.notes.add(note);
  }
}

/** The opsets at which a target may take more, the likeliest first. */
function candidateOpsets(model: Model, request: FitRequest, fused: readonly string[]): number[] {
  const own = model.opset() ?? Infinity;
  const failures = targetsOf(request).flatMap((target) =>
    objectionsOf(planPartitions(model, { ...request, target, selection: Selection.all })).failures.flat(),
  );
  const limits = failures.flatMap(({ highestOpset, lowestOpset }) => highestOpset ?? lowestOpset ?? []);
  const fusions = fused.flatMap((name) => schemaVersions(name)[0]?.sinceVersion ?? []).filter((since) => since > own);
  const versions = new Set([...limits, ...fusions, ...(failures.length > 0 ? USUAL_OPSETS : [])]);
  return [...versions].filter((version) => version !== own);
}

/**
 * The opset at which the fitted model suits the targets best, unless that is its own. Between equals, the one with more
 * of the fused operators that the target runs well wins, and then the one that is nearest to the model's own.
 */
export function bestOpset(model: Model, request: FitRequest, progress: (message: string) => void): number | undefined {
  const own = model.opset();
  if (own === undefined) return undefined;
  const { fusedOperators } = loadTarget(request.target).profile;
  const fitted = (from: Model, version?: number): Model | undefined =>
    tryOnClone(from, (editor) => new Fitting(editor, request).run(version));
  const scoreOf = (result: Model): { figures: PlanFigures[]; fused: number } => ({
    figures: figuresOf(result, request),
    fused: allNodes(result).filter((node) => fusedOperators.includes(operatorName(node))).length,
  });
  const staying = fitted(model) ?? model;
  const versions = candidateOpsets(staying, request, fusedOperators).slice(0, affordableTrials(model));
  let best: ReturnType<typeof scoreOf> & { version?: number } = scoreOf(staying);
  for (const version of versions.sort((a, b) => Math.abs(a - own) - Math.abs(b - own))) {
    progress(`Trying opset ${version}`);
    const result = fitted(model, version);
    const score = result && scoreOf(result);
    if (score && (compareAll(best.figures, score.figures) || score.fused - best.fused) > 0)
      best = { ...score, version };
  }
  return best.version;
}
