// One finding for each kind of hazard, so that a model with a hundred layers has no more than one with two.
import { currentShapes } from "../../../analysis/current-shapes";
import { atNode, type Finding } from "../../../ir/finding";
import { groupsOf } from "../../../ir/group-by";
import type { Model } from "../../../ir/model";
import { allNodes } from "../../../ir/walk";
import { counted, grouped, inPlaces } from "../../../ir/wording";
import { MASK_FILL } from "../../../rewrite/rules/mask-fills";
import { type Code, codes } from "./codes";
import { type Hazard, KnownHazards } from "./known";
import type { OverflowOptions } from "./overflows";

export function hasFloat16(model: Model): boolean {
  const shapes = currentShapes(model);
  return allNodes(model).some(({ outputs: [first] }) => first && shapes.elementTypeOf(first) === "float16");
}

export function knownHazards(model: Model): Hazard[] {
  return hasFloat16(model) ? new KnownHazards(model, currentShapes(model)).all() : [];
}

const DETAILS: Partial<Record<Code, Pick<Finding, "notes" | "advice">>> = {
  "float16-spelled-out-norm": { notes: ["A CPU computes float16 in float32, so the model may seem right there."] },
  "float16-positions": { notes: ["Constants that were rounded to float16, such as rotary frequencies, stay rounded."] },
  "float16-damaged-constant": { advice: "Convert the float32 model again, with the pass `float16`." },
};

/** A product's weight would double in size for a gain that only samples can show. */
export const mustBeChosen = (code: Code): boolean => code === "float16-long-product";

export function findingsOf(hazards: readonly Hazard[], basis?: string): Finding[] {
  return groupsOf(hazards, ({ code }) => code).map((group) => {
    const [{ code, message }] = group;
    const count = new Set(group.flatMap(({ cure }) => cure)).size;
    const title =
      code === "float16-mask-fill"
        ? `Fill the masks with -${grouped(MASK_FILL)}`
        : `Move ${counted(count, "node")} back to float32`;
    const [first = "", ...rest] = message.split(/(?<=\.) (?=[A-Z][a-z ])/);
    return codes.finding(code, {
      key: "",
      message: inPlaces(first, group.length),
      subjects: group.map(({ node }) => atNode(node)),
      memberMessages: group.map((hazard) => hazard.message),
      ...DETAILS[code],
      notes: [...rest, ...(DETAILS[code]?.notes ?? []), ...(basis ? [basis] : [])],
      ...(codes.entries[code].kind === "offer" && { action: { title, mustBeChosen: mustBeChosen(code) } }),
    });
  });
}

/** The finding about overflows on the samples, if the model has any. It runs the model, unless that has no float16. */
export async function findOverflows(model: Model, options: OverflowOptions): Promise<Finding[]> {
  if (!hasFloat16(model)) return [];
  const { hazards, basis } = await (await import("./overflows")).measureOverflows(model, options);
  return findingsOf(hazards, basis);
}
