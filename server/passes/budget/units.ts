// What a pass tells the search about the choices that it has.
import type { Model } from "../../ir/model";
import type { Node } from "../../ir/node";
import type { SessionSetup } from "../../runtime/session";

/** A way to treat a unit, which many units share. */
export interface Level {
  /** Stands in recipes, so it is never renamed. */
  readonly id: string;
  /** Such as "float32" or "int8 with rotation". It follows "stays" for the full precision, and else "gets". */
  readonly label: string;
  /** Whether it is the model's own precision. */
  readonly isFull?: boolean | undefined;
}

export interface Step {
  readonly level: Level;
  /** The unit's time at this level, in any measure that all units share. */
  readonly time: number;
  /** The bytes of the unit's weights at this level. */
  readonly bytes: number;
  /** An estimate of the noise power that the unit then adds to the outputs. Only the ratios between units count. */
  readonly harm: number;
  /**
   * What was measured against this step, as a clause: "it reaches 1.2e6 on 003.npz, and float16 ends at 65,504". The
   * search does not take such a step, unless the user forces the unit to the lower precision.
   */
  readonly objection?: string | undefined;
  /** Whether it is only a cheaper way to keep the full precision. A choice of nothing but such steps is no result. */
  readonly isNearlyFull?: boolean | undefined;
}

/** Nodes that get one level together. The first gives the unit its name, and carries its diagnostic. */
export interface Unit {
  readonly nodes: readonly [Node, ...Node[]];
  /** By rising care. The last is usually the full precision. */
  readonly steps: readonly [Step, ...Step[]];
  /** Why lower steps are missing, as a clause: "the schema demands float32 scales". No user can overrule it. */
  readonly demand?: string | undefined;
  /** What was measured that explains its harm, as a clause: "one input channel is 40 times the median". */
  readonly evidence?: string | undefined;
}

/** How the runtime is to load a candidate. Its optimizer is on, as it is for users, unless this says otherwise. */
export type Loading = Pick<SessionSetup, "optimized" | "config" | "skipsMemoryPlan">;

export interface Problem<Each extends Unit = Unit> {
  /** The model that holds the units' nodes. `apply` must hand an equal one to `Decisions`. */
  readonly model: Model;
  readonly units: readonly Each[];
  /** The budget in dB if the user states none. */
  readonly defaultSqnr: number;
  /** What the chart sets against the error: the share of nodes at the full precision, or the time and bytes. */
  readonly axis: "kept" | "cost";
  /** How much time counts in a step's cost, from 0 to 1. Bytes make up the rest. The default is a half. */
  readonly timeWeight?: number | undefined;
  /** The dB by which the search tries to beat the budget, for a device whose kernels round more than the run here. */
  readonly reserve?: number | undefined;
  readonly loading?: Loading | undefined;
  /** The least margin in dB, for a pass that only imitates the device. */
  readonly sqnrMargin?: number | undefined;
  /** Sentences for every report, such as how the error was measured. */
  readonly notes?: readonly string[] | undefined;
  /** The model to run for a choice. It has the original's inputs, and the values that `Bench.judged` names. */
  build(stepOf: (unit: Each) => Step): Model | Promise<Model>;
}
