// Whether a newer opset, which a rewrite needs, is good advice for the targets.
import type { Model } from "../../ir/model";
import { quoted } from "../../ir/wording";
import type { OpsetObjection } from "../../rewrite/guards";
import { loadTarget } from "../../targets/load";
import { splitOperatorName } from "../../targets/target";
import { defaultSettings, type Settings } from "../options/shared";
import { compareFigures, describeChange } from "../partition/comparison";
import { measurePartitions } from "../partition/figures";
import { isTooLargeToTry, tryOnClone } from "../try-on-clone";
import { convertOpset } from "./convert";

/** Tries each move once, on a clone, and only for an operator that the targets take at all. */
export function objectionToOpsets(
  model: Model,
  given: Pick<Settings, "target" | "otherTargets" | "keep" | "skip">,
): OpsetObjection | undefined {
  if (given.target === undefined) return undefined;
  const targets = [given.target, ...given.otherTargets].map((name) => loadTarget(name));
  const known = new Map<number, string | undefined>();
  const afterMoving = (version: number): string | undefined => {
    if (isTooLargeToTry(model))
      return `Opset ${version} has it. Compare the partitions before and after \`--opset ${version}\`, since the move can cost more than it gains.`;
    const moved = tryOnClone(model, (editor) => convertOpset(editor, version, given));
    if (!moved) return `The model cannot move to opset ${version} as it is.`;
    for (const { name, title } of targets) {
      const settings = { ...defaultSettings, keep: given.keep, target: name };
      const [before, after] = [measurePartitions(model, settings), measurePartitions(moved, settings)];
      if (compareFigures(before, after) >= 0) continue;
      return `Stay at this opset. Opset ${version} would suit ${title} worse: ${describeChange(before, after)}.`;
    }
    return undefined;
  };
  return (version, operator) => {
    const lacking = targets.find((target) => !target.rulesFor({ ...splitOperatorName(operator), overload: "" }));
    if (lacking)
      return `Opset ${version} has it, but ${lacking.title} takes no ${quoted(operator)}, so stay at this opset.`;
    if (!known.has(version)) known.set(version, afterMoving(version));
    return known.get(version);
  };
}
