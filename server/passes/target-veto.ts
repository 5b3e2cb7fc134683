import type { Model } from "../ir/model";
import { quoted } from "../ir/wording";
import type { Settings } from "../messages";
import type { Veto } from "../rewrite/veto";
import { loadTarget } from "../targets/load";
import type { Verdict } from "../targets/verdict";
import { failuresOf, judgesFor, objectionIn } from "./legalize/verdicts";

/** Whether putting a node with the verdict `added` in place of nodes with the verdicts `removed` loses ground. */
function isWorse(added: Verdict, removed: readonly Verdict[]): boolean {
  const has = (kind: Verdict["kind"]): boolean => removed.some((verdict) => verdict.kind === kind);
  switch (added.kind) {
    case "free":
      return false;
    case "refused":
      return has("accepted") || has("cannot-tell") || !has("refused");
    case "cannot-tell":
      return has("accepted");
    case "accepted": {
      const known = new Set(removed.flatMap(failuresOf).map(({ cause }) => cause));
      return added.cautions.some(({ cause }) => !known.has(cause));
    }
  }
}

/** Stops the rewrites that would move work off the target. Without a target there is nothing to stop. */
export function targetVeto(model: Model, settings: Pick<Settings, "target">): Veto | undefined {
  if (settings.target === undefined) return undefined;
  const target = loadTarget(settings.target);
  const judgeWith = judgesFor(model, target);
  return ({ removed, added, shapes }) => {
    const judge = judgeWith(shapes);
    let before: Verdict[] | undefined;
    const verdictsBefore = (): Verdict[] => (before ??= removed.map((node) => judge.verdictOf(node)));
    for (const node of added) {
      const verdict = judge.assess(node);
      const objection = objectionIn(verdict);
      if (objection !== undefined && isWorse(verdict, verdictsBefore())) {
        return `The new ${quoted(node.opType)} would not suit ${target.title}. ${objection}`;
      }
    }
    return undefined;
  };
}
