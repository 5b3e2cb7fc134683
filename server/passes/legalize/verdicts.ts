import type { Shapes } from "../../analysis/shapes";
import type { Model } from "../../ir/model";
import { currentJudge, type Judge } from "../../targets/judge";
import type { Target } from "../../targets/target";
import type { Failure, Verdict } from "../../targets/verdict";

/** Each round of rewriting has shapes of its own, and needs one judge that goes by them. */
export function judgesFor(model: Model, target: Target): (shapes: Shapes) => Judge {
  const judges = new WeakMap<Shapes, Judge>();
  return (shapes) => {
    const judge = judges.get(shapes) ?? currentJudge(model, target, shapes);
    judges.set(shapes, judge);
    return judge;
  };
}

/** What keeps the node off the target, or makes the target compute something else. */
export function failuresOf(verdict: Verdict): readonly Failure[] {
  return verdict.kind === "refused" ? verdict.failures : [];
}

/** The first thing that is wrong or in doubt, as sentences. */
export function objectionIn(verdict: Verdict): string | undefined {
  const [failure] = failuresOf(verdict);
  if (failure) return `${failure.condition} ${failure.actual}`.trimEnd();
  const doubt = verdict.kind === "cannot-tell" ? verdict.doubts[0] : undefined;
  return doubt && `${doubt.condition} ${doubt.reason}`;
}
