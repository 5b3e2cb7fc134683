// Specializing and inlining: each call is a place, and what happens to functions and constants follows from those.
import { callsAmong } from "../../analysis/calls";
import { drawBodies, drawBodyBehind, inlinedNodesOf } from "../../draw/bodies";
import { boundaryOf } from "../../draw/call-boundary";
import type { Change, Changes } from "../../draw/changes";
import { drawComparison } from "../../draw/comparison";
import { type Focus, focusOn, withContextLevel } from "../../draw/context";
import { drawExcerpt } from "../../draw/excerpt";
import { inTextOrder } from "../../draw/places";
import type { Locate } from "../../draw/sketch";
import { keyOfNode } from "../../ir/finding";
import type { Model } from "../../ir/model";
import { type Node, operatorName } from "../../ir/node";
import { Value } from "../../ir/value";
import { allNodes } from "../../ir/walk";
import { quoted } from "../../ir/wording";
import type { Comparison } from "../../messages";
import type { Illustrator, Place } from "./illustrator";

export const illustrateCalls: Illustrator = ({ model, locate }) => {
  const callKeys = keysOfCalls(model);
  return (changes) => {
    const changed = [...callKeys].flatMap(([call, key]) => {
      const change = changes.byItem.get(call);
      return change && (call.removed || change.verbs.includes("changed")) ? { call, key, change } : [];
    });
    const places = inTextOrder(changed, ({ call }) => [call], locate).map(({ call, key, change }): Place => ({
      title: describeCall(call, changes),
      names: [],
      keys: [key],
      draw(context) {
        const items = withContextLevel(focusOnCall(call, change, changes), changes, context);
        return { excerpt: drawExcerpt(items, changes, locate), details: drawBodyBehind(call, changes, locate) };
      },
    }));
    return { comparison: overviewOf(changes, locate), charts: [], places };
  };
};

/** Must be made before the edit, which takes an inlined call's outputs from it. */
export function keysOfCalls(model: Model): Map<Node, string> {
  const calls = model.functions.length === 0 ? [] : callsAmong(model, allNodes(model));
  return new Map(calls.map(({ node }) => [node, keyOfNode(model, node)]));
}

/** One call comes first, so that the bodies are not pushed out of sight by more of the same. */
function overviewOf(changes: Changes, locate: Locate): Comparison {
  const [calls, bodies] = [drawComparison(changes, locate), drawBodies(changes, locate)];
  const others = calls.excerpts.slice(1).map((each, index) => (index === 0 ? { ...each, title: "Elsewhere" } : each));
  const excerpts = [...calls.excerpts.slice(0, 1), ...bodies.excerpts, ...others];
  return { excerpts, notes: [...calls.notes, ...bodies.notes] };
}

function describeCall(call: Node, { before }: Changes): string {
  const [output] = before.valuesDefinedBy(call);
  const name = quoted(output ? before.nameOf(output) : call.label);
  const [old, now] = [quoted(operatorName(before.stateOf(call))), quoted(operatorName(call))];
  if (call.removed) return `Inlines ${old} at ${name}`;
  return old === now ? `Drops an argument of ${old} at ${name}` : `Calls ${now} in place of ${old} at ${name}`;
}

function focusOnCall(call: Node, change: Change, changes: Changes): Focus {
  if (call.removed) return boundaryOf(call, new Set(inlinedNodesOf(call, changes)), changes);
  const linked = change.links.flatMap((link) => {
    const item = link instanceof Value ? changes.before.sourceOf(link) : link;
    const other = item && changes.byItem.get(item);
    return other && other.mark !== "changed" ? other : [];
  });
  return focusOn([change, ...linked], changes);
}
