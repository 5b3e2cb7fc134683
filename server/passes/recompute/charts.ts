import type { Model } from "../../ir/model";
import type { Node } from "../../ir/node";
import type { PassSettings } from "../pass";
import { decide, keyOfPoint } from "./decision";
import { hasPlan } from "./names";
import type { Outcome } from "./outcome";
import { caveatsOf } from "./report";

export interface MemoryStep {
  /** In the model as it is before the action. For a duplicate, the node that it repeats. */
  readonly node: Node;
  readonly bytes: number;
  readonly isDuplicate: boolean;
}

export interface TradeoffPoint {
  /** The key of the `recompute` action that carries out this plan, under the same settings. */
  readonly key: string;
  readonly peak: number;
  /** A share of the model's compute: 0.25 is 25% more. */
  readonly extraCompute: number;
  readonly isChosen: boolean;
}

/** All figures are estimates, in bytes. */
export interface MemoryCharts {
  /** In the order in which they run, without the fences. */
  readonly before: readonly MemoryStep[];
  readonly after: readonly MemoryStep[];
  /** By rising compute and falling peak. The first point only changes the order, and `reorder` has no other. */
  readonly curve: readonly TradeoffPoint[];
  readonly budget: number | undefined;
  /** Sentences about the sizes that were supposed or are unknown, with names between backticks. */
  readonly caveats: readonly string[];
}

/**
 * What the action of `recompute` or `reorder` with this key would do; without a key, what `recompute` would choose.
 * It only reads the model. Call it before the action, which then reuses its search. A model with a plan has no charts.
 */
export function memoryCharts(model: Model, settings: PassSettings, key?: string): MemoryCharts | undefined {
  if (hasPlan(model)) return undefined;
  const { problem, before, chosen, curve } = decide(model, settings, key);
  // A plan with duplicates left out is none of the curve's.
  const points = curve.includes(chosen) ? curve : [...curve, chosen].sort((a, b) => a.extra - b.extra);
  return {
    before: stepsOf(before),
    after: stepsOf(chosen),
    curve: points.map((point) => ({
      key: keyOfPoint(point),
      peak: point.peak,
      extraCompute: point.extra,
      isChosen: point === chosen,
    })),
    budget: settings.budget,
    caveats: caveatsOf(problem.flow),
  };
}

function stepsOf({ memory, copies }: Outcome): MemoryStep[] {
  return memory.steps.map((step, position) => ({
    node: step.node,
    bytes: memory.bytes[position] ?? 0,
    isDuplicate: copies.has(step),
  }));
}
