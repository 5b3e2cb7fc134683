import type { Model } from "../../ir/model";
import { targetNames } from "../../targets/load";
import { type Blocker, rankBlockers, type RankedBlocker } from "./blockers";
import { CostModel } from "./cost-model";
import { figuresOfPlan, type PlanFigures } from "./figures";
import { type Objections, objectionsOf } from "./objections";
import { planPartitions, type PlanSettings } from "./plan";
import { Remedies, type RemedySettings } from "./remedies";

export interface PartitionSummary extends PlanFigures {
  /** Best first. */
  readonly blockers: readonly Blocker[];
}

/** The summary, with the nodes that stand behind its figures. */
export interface PlanAnalysis {
  readonly summary: PartitionSummary;
  readonly objections: Objections;
  readonly ranked: readonly RankedBlocker[];
}

/** It tries fixes on clones of the model, so it takes longer than `measurePartitions`. See `Remedies` for `effort`. */
export function analyzePartitions(model: Model, settings: RemedySettings, effort = 1): PlanAnalysis {
  const plan = planPartitions(model, settings);
  const costs = new CostModel(plan, settings.dims);
  const objections = objectionsOf(plan);
  const remedies = new Remedies(model, settings, costs, effort);
  const ranked = rankBlockers(plan, costs, objections, remedies);
  const summary = { ...figuresOfPlan(plan, costs), blockers: ranked.map(({ blocker }) => blocker) };
  return { summary, objections, ranked };
}

export function summarizePartitions(model: Model, settings: RemedySettings): PartitionSummary {
  return analyzePartitions(model, settings).summary;
}

/** The settings for each built-in target, and last for the one that they name if that is a custom one. */
export function forAllTargets<Given extends PlanSettings>(settings: Given): Given[] {
  const { target: chosen } = settings;
  const custom = chosen === undefined || targetNames.includes(chosen.toLowerCase()) ? [] : [chosen];
  return [...targetNames, ...custom].map((target) => ({ ...settings, target }));
}

export function compareTargets(model: Model, settings: RemedySettings): PartitionSummary[] {
  return forAllTargets(settings).map((each, _, { length }) => analyzePartitions(model, each, 1 / length).summary);
}
