import type { Editor } from "../../ir/editor";
import type { Finding } from "../../ir/finding";
import { groupsOf } from "../../ir/group-by";
import type { Model } from "../../ir/model";
import type { Value } from "../../ir/value";
import { keepNestedResizesValid } from "../../rewrite/nested-resizes";
import { sharedOptions } from "../options/shared";
import { definePass, type PassContext, type PassRequest } from "../pass";
import type { PassResult } from "../result";
import { codes } from "./codes";
import { collectConstants, equalConstants } from "./constants";
import { freezeKey, mergeKey, offerOf, outOfScopeRefusal, refusalOf, refusedGroups, unknownRefusal } from "./findings";
import { carryOut } from "./merge";
import { nearMisses } from "./near-misses";
import { Planner } from "./plan";
import { findingOfTie, findTies, mergeTie, tieKey } from "./tied";

const options = sharedOptions("keep");

/**
 * @pass fuse-constants
 * Merges constants that have the same element type, shape and bytes. It takes initializers and `Constant` nodes in
 * every spelling, also across the branches and bodies of `If`, `Loop` and `Scan`. The scales of Q and DQ nodes are
 * merged, while those nodes stay apart. An initializer that is also an input is merged only before IR version 4, when a
 * caller could not yet override it.
 *
 * The pass also stores tied weights once. Exporters store a language model's embedding table a second time, transposed,
 * as its output head. The pass drops the table, and each `Gather` then picks columns of the head. It looks at matrices
 * of 16 kB or more with elements of 16 or 32 bits. Both copies stay if anything but `Gather` reads the table, since one
 * copy would then be slower.
 */
export const fuseConstants = definePass({
  id: codes.source,
  title: "Merge all equal constants",
  changes: "nothing",
  options,
  codes,
  places: "rewrites",
  inspect,
  apply,
});

function* inspect(model: Model, { keep }: PassContext<typeof options>): Iterable<Finding> {
  const { known, unknown } = collectConstants(model);
  const planner = new Planner(model, keep);
  const represented = new Set<Value>();
  for (const equal of equalConstants(known)) {
    const plans = planner.plan(equal);
    for (const plan of plans) {
      if (plan.merge) yield offerOf(model, plan.merge);
      for (const refused of refusedGroups(plan)) yield refusalOf(model, refused, plan.leader, equal);
    }
    const [leader, other, ...more] = plans.map((plan) => plan.leader);
    if (leader && other) yield outOfScopeRefusal(model, leader, [other, ...more]);
    for (const { value } of equal) if (value !== leader?.value) represented.add(value);
  }
  const distinct = known.filter(({ value }) => !represented.has(value));
  for (const tie of findTies(model, distinct, keep)) yield findingOfTie(model, tie);
  yield* nearMisses(model, distinct);
  for (const group of groupsOf(unknown, ({ reason }) => reason)) yield unknownRefusal(model, group);
}

function apply(editor: Editor, { keep, selection }: PassRequest<typeof options>): PassResult {
  const { model } = editor;
  const { known } = collectConstants(model);
  const groups = equalConstants(known);
  const planner = new Planner(model, keep);

  // Every merge is planned before any is carried out, while the planner's facts about the graph still hold.
  const merges = groups.flatMap((equal) => {
    const plans = planner.plan(equal);
    const frozen = plans.flatMap(refusedGroups).filter((refused) => selection.names(freezeKey(model, refused)));
    const inputs = frozen.flat().flatMap(({ value }) => value.declarations.filter(({ role }) => role === "input"));
    for (const input of inputs) editor.removeDeclaration(input);
    if (inputs.length > 0)
      return planner
        .plan(equal)
        .slice(0, 1)
        .flatMap(({ merge }) => merge ?? []);
    return plans.flatMap(({ merge }) => (merge && selection.includes(mergeKey(model, merge)) ? merge : []));
  });
  carryOut(editor, merges);
  if (merges.length > 0) keepNestedResizesValid(editor);
  const remaining = known.filter(({ value }) => value.isDefined);
  for (const tie of findTies(model, remaining, keep)) if (selection.includes(tieKey(model, tie))) mergeTie(editor, tie);
  return {};
}
