import { atNode, type Finding } from "../../../ir/finding";
import { groupsOf } from "../../../ir/group-by";
import type { Model } from "../../../ir/model";
import { allNodes } from "../../../ir/walk";
import { inPlaces } from "../../../ir/wording";
import { loadTarget } from "../../../targets/load";
import { USUAL_TARGET } from "../scheme";
import { hazardCodes } from "./codes";
import { Explainer } from "./explain";

const QUANTIZED = /Quantize|Dequantize|Integer|^Q[A-Z]/;

/** Without a target, the model is judged for the CPU, where it runs unless a user asks for more. */
export function inspectQuantized(model: Model, target = USUAL_TARGET): Finding[] {
  if (!allNodes(model).some(({ opType }) => QUANTIZED.test(opType))) return [];
  const hazards = new Explainer(model, loadTarget(target)).hazards();
  return groupsOf(hazards, ({ code, cause }) => `${code} ${cause}`).map((group) => {
    const [{ code, cause, message, note, isMild }] = group;
    return hazardCodes.finding(code, {
      key: cause,
      message: inPlaces(message, group.length),
      notes: note === undefined ? [] : [note],
      subjects: group.map(({ node }) => atNode(node)),
      memberMessages: group.map((each) => [each.message, each.note ?? []].flat().join(" ")),
      advice: hazardCodes.entries[code].help,
      ...(isMild && { severity: "info" }),
    });
  });
}
