import { atNode, CodeTable, type Finding } from "../../ir/finding";
import type { Model } from "../../ir/model";
import { canonicalDomain, type Node } from "../../ir/node";
import { allNodes } from "../../ir/walk";
import { counted } from "../../ir/wording";
import { currentJudge } from "../../targets/judge";
import { loadTarget } from "../../targets/load";
import { failuresOf } from "../legalize/verdicts";
import { wholeNumber } from "../options/option";
import { sharedOptions } from "../options/shared";
import { definePass, type PassContext } from "../pass";
import { convertOpset, describeCause, groupedByCause, objectionToMoving } from "./convert";
import { planMove } from "./plan";

export { convertOpset, NEWEST_DESTINATION, OLDEST_DESTINATION } from "./convert";
export { RUNTIME_CHECKS } from "./runtime-checks";

const codes = new CodeTable("opset", {
  "move-to-opset": {
    kind: "offer",
    severity: "hint",
    summary: "The target refuses some nodes for their opset, and the model can move to one that it takes.",
  },
  "opset-move-blocked": {
    kind: "refusal",
    severity: "hint",
    summary: "The target wants an older opset, and some nodes cannot move to it.",
  },
});

/** The ones that toolchains most often ask for. */
const USUAL_OPSETS = [13, 17, 21];
const MAX_NODES_NAMED = 3;

const options = {
  opset: wholeNumber({ help: "The opset to move the model to.", placeholder: "version", runsPass: true }),
  ...sharedOptions("keep", "skip", "target"),
};
type Context = PassContext<typeof options>;

const titleOf = (version: number): string => `Move the model to opset ${version}`;

/** The nodes that the target refuses for too new an opset, and the highest one at which it takes them all. */
interface Ceiling {
  readonly version: number;
  readonly nodes: readonly Node[];
  readonly targetTitle: string;
}

function findCeiling(model: Model, targetName: string): Ceiling | undefined {
  const judge = currentJudge(model, loadTarget(targetName));
  const nodes = new Set<Node>();
  let version = Infinity;
  for (const { subject, highestOpset } of allNodes(model).flatMap((node) => failuresOf(judge.verdictOf(node)))) {
    if (highestOpset === undefined || !("node" in subject) || canonicalDomain(subject.node.domain) !== "") continue;
    nodes.add(subject.node);
    version = Math.min(version, highestOpset);
  }
  const isReachable = objectionToMoving(model, version, {}) === undefined;
  return isReachable ? { version, nodes: [...nodes], targetTitle: judge.target.title } : undefined;
}

/** Caches the ceiling, which both findings and actions need, so that the nodes are judged once for each revision. */
const ceilings = new WeakMap<Model, { key: string; ceiling: Ceiling | undefined }>();

function ceilingOf(model: Model, { target }: Context): Ceiling | undefined {
  if (target === undefined) return undefined;
  const key = `${model.revision} ${target}`;
  let known = ceilings.get(model);
  if (known?.key !== key) ceilings.set(model, (known = { key, ceiling: findCeiling(model, target) }));
  return known.ceiling;
}

function inspect(model: Model, settings: Context): Finding[] {
  const ceiling = ceilingOf(model, settings);
  if (!ceiling) return [];
  const { version, nodes, targetTitle } = ceiling;
  const lead = `${targetTitle} refuses ${counted(nodes.length, "node")} for an opset that is too new. The highest that suits them all is ${version}.`;
  const { obstacles } = planMove(model, version, settings);
  if (obstacles.length === 0) {
    const details = { message: lead, subjects: nodes.map(atNode), action: { title: titleOf(version) } };
    return [codes.finding("move-to-opset", { key: String(version), ...details })];
  }
  return groupedByCause(obstacles).map((group) =>
    codes.finding("opset-move-blocked", {
      key: `${group[0].node.opType} ${group[0].reason}`,
      message: `The model cannot move to opset ${version} because of the ${describeCause(group, MAX_NODES_NAMED)}`,
      notes: [lead],
      subjects: group.map(({ node }) => atNode(node)),
    }),
  );
}

function destinationsOf(model: Model, settings: Context): number[] {
  const ceiling = ceilingOf(model, settings);
  const versions = new Set([...USUAL_OPSETS, ...(ceiling ? [ceiling.version] : [])]);
  const current = model.opset();
  return current === undefined ? [] : [...versions].filter((version) => version !== current).sort((a, b) => a - b);
}

/**
 * @pass opset
 * Moves a model up or down to any opset from 11 to 27, with its subgraphs and functions. The model may come from opset
 * 7 or later, or from an older one if its operators have not changed since. The move is all or nothing, and a refusal
 * lists each node that cannot move with its reason. The IR version is raised if the opset needs that, and is never
 * lowered.
 *
 * - Operators such as `Gelu`, `LayerNormalization`, `HardSwish`, `Einsum` and `Trilu` are spelled out where the
 *   destination lacks them. A move has no exact form, so `--exact` gets a note.
 * - A node cannot move down if it uses a type, an attribute or a computed input that the destination lacks.
 * - A node cannot move if the move needs an attribute that a function's callers set. Run `inline` first. A model with
 *   training graphs cannot move at all.
 * - After a custom operator, a value may have any type that its neighbours allow. If one of those types would not move,
 *   declare the value's type.
 * - A model that runs on the CPU in ONNX Runtime 1.24 or 1.32 still runs there after the move. So the pass refuses an
 *   opset that the runtime does not know, an operator for which it has no kernel, and its known faults. For a model
 *   that will never run there, `--skip runtime-checks` lifts these checks.
 */
export const opset = definePass({
  id: codes.source,
  title: "Move the model to an opset that the target takes",
  changes: "rounding",
  options,
  codes,
  places: { indivisible: "A graph has one opset for all its nodes, so none can stay behind." },
  inspect,
  actions(model, context) {
    const moves = destinationsOf(model, context).map((version) => ({
      title: titleOf(version),
      options: { opset: version },
    }));
    return moves.length > 0 ? [...moves, { title: "Move the model to another opset", asks: { option: "opset" } }] : [];
  },
  titleFor: (context) => titleOf(context.opset ?? 0),
  apply(editor, request) {
    const { model } = editor;
    const isOffered = (): boolean =>
      inspect(model, request).some(({ kind, key }) => kind === "offer" && request.selection.includes(key));
    const version = request.opset ?? (isOffered() ? ceilingOf(model, request)?.version : undefined);
    if (version !== undefined) convertOpset(editor, version, request);
    return {};
  },
});
