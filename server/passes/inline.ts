import { type Call, CallGraph, callsAmong, OWN_DOMAIN, withNestedNodes } from "../analysis/calls";
import type { Editor } from "../ir/editor";
import { type CodeEntry, CodeTable, type Finding, keyOfNode, type Selection } from "../ir/finding";
import { groupBy } from "../ir/group-by";
import type { LocalFunction, Model } from "../ir/model";
import { counted } from "../ir/wording";
import { CallObstacles, type Cause, nameOfFunction } from "../rewrite/call-obstacles";
import { inlineCall } from "../rewrite/inline-call";
import { InlineGrowth } from "../rewrite/inline-growth";
import { OriginalNames } from "../rewrite/inline-names";
import { UnusedFunctions } from "../rewrite/unused-functions";
import { atCalls, CallActions, type RefusedCall, refusalsOf } from "./call-findings";
import { sharedOptions } from "./options/shared";
import { definePass, type PassContext, type PassRequest } from "./pass";
import type { PassResult } from "./result";

const refusal = (summary: string): CodeEntry => ({ kind: "refusal", severity: "hint", summary });

const codes = new CodeTable("inline", {
  "inlinable-call": {
    kind: "offer",
    severity: "hint",
    summary: "A call can be replaced by its function's body.",
    lens: "Inline…",
  },
  "inline-recursion": refusal("A function calls itself, directly or through others."),
  "inline-opset-conflict": refusal("An operator in a function means something else at the caller's opset."),
  "inline-growth-cap": refusal("Inlining would add too many nodes or bytes, or nest graphs too deeply."),
  "inline-pinned-name": refusal("Inlining would change a name that is kept or that an annotation refers to."),
  "inline-lost-default": refusal("A call forwards an attribute that may be omitted, and then needs its default."),
  "inline-runtime-operator": refusal("A function is named like an operator that runtimes implement themselves."),
  "inline-malformed-call": refusal("A call does not fit its function, or a default refers to another attribute."),
});

const options = sharedOptions("keep");
const actions = new CallActions(codes, "inlinable-call", "Inline");

/** The key that selects all calls of the function, also those that inlining others brings. */
export const keyOfFunction = (fn: LocalFunction): string => actions.keyOfFunction(fn);

/**
 * @pass inline
 * Replaces calls of the model's own functions with their bodies, and removes the functions that this leaves unused. It
 * also undoes `partition` and a holder node, which gives the original names back.
 *
 * An inlined value is named after its call, as in `block3/scores`, and the call's outputs keep their names. The caller
 * gains the function's imports. The whole pass inlines to the bottom, up to [a
 * limit](docs/reference/limits.md#rewrites), while the editor's actions for one call or one function inline one level.
 */
export const inline = definePass({
  id: codes.source,
  title: "Inline all functions",
  changes: "nothing",
  options,
  codes,
  places: "calls",
  inspect,
  apply,
});

function* inspect(model: Model, { keep }: PassContext<typeof options>): Iterable<Finding> {
  if (model.functionCount === 0) return;
  const graph = new CallGraph(model);
  const [obstacles, growth] = [new CallObstacles(model, graph, keep), new InlineGrowth(model, graph)];
  const refused: RefusedCall<Cause | "lost-default">[] = [];
  for (const fn of model.functions) {
    const calls: Call[] = [];
    for (const call of graph.callsOf(fn)) {
      const obstacle = obstacles.toInlining(call);
      if (obstacle) refused.push({ call, obstacle });
      else calls.push(call);
    }
    if (calls.length === 0) continue;
    const tooLarge = growth.obstacleTo(fn, calls);
    if (!tooLarge) {
      yield offerOf(model, fn, calls, calls.length === graph.callsOf(fn).length);
      continue;
    }
    const { message, advice } = tooLarge;
    const memberActions = actions.forEach(model, calls);
    yield codes.finding("inline-growth-cap", { ...atCalls(fn, calls), message, advice, memberActions });
  }
  yield* refusalsOf(codes, "inline", refused);
}

function offerOf(model: Model, fn: LocalFunction, calls: readonly Call[], areAllCalls: boolean): Finding {
  const size = withNestedNodes(fn.body.nodes).length;
  return codes.finding("inlinable-call", {
    ...atCalls(fn, calls),
    message: `The body of ${nameOfFunction(fn)}, ${counted(size, "node")}, can stand in for ${counted(calls.length, "call")}.`,
    action: {
      title: actions.titleForAll(fn, calls),
      gain: { nodes: calls.length * (1 - size) + (areAllCalls ? size : 0) },
    },
    removes: { nodes: calls.map(({ node }) => node), tensors: [] },
    memberActions: calls.length > 1 ? actions.forEach(model, calls) : undefined,
  });
}

/** With every offer selected, it starts from the main graph and goes on into what each body brings, so that every argument is known. */
function apply(editor: Editor, { keep, selection }: PassRequest<typeof options>): PassResult {
  const { model } = editor;
  if (model.functionCount === 0) return {};
  const graph = new CallGraph(model);
  const [obstacles, unused] = [new CallObstacles(model, graph, keep), new UnusedFunctions(editor)];
  const names = new OriginalNames();
  const wanted = selection.findings ? selectedCalls(model, graph, selection) : affordableCalls(model, graph);
  const pending = wanted.filter(({ node }) => !selection.except.has(keyOfNode(model, node)));
  for (const call of pending) {
    // A call inside a graph argument has been removed if the call that took the argument was inlined.
    if (call.node.removed || obstacles.toInlining(call)) continue;
    const results = call.node.outputs;
    const nodes = inlineCall(editor, call);
    if (call.fn.domain === OWN_DOMAIN) names.note(call.fn.body, nodes, results);
    for (const inner of callsAmong(model, withNestedNodes(nodes))) {
      if (selection.includes(actions.keyOfFunction(inner.fn))) pending.push(inner);
    }
  }
  unused.sweep();
  names.restore(editor);
  return {};
}

function affordableCalls(model: Model, graph: CallGraph): Call[] {
  const growth = new InlineGrowth(model, graph);
  const calls = callsAmong(model, withNestedNodes(model.graph.nodes));
  const tooLarge = new Set<LocalFunction>();
  for (const [fn, group] of groupBy(calls, (call) => call.fn)) if (growth.obstacleTo(fn, group)) tooLarge.add(fn);
  return calls.filter(({ fn }) => !tooLarge.has(fn));
}

function selectedCalls(model: Model, graph: CallGraph, selection: Selection): Call[] {
  return graph.calleesFirst.flatMap((fn) =>
    graph
      .callsOf(fn)
      .filter((call) => selection.names(actions.keyOfFunction(fn)) || selection.names(actions.keyOfCall(model, call))),
  );
}
