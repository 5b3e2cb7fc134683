import type { Finding } from "../../ir/finding";
import type { LocalFunction, Model } from "../../ir/model";
import { operatorName } from "../../ir/node";
import { counted, formatBytes, grouped, listed, quoted } from "../../ir/wording";
import { nameOfFunction } from "../../rewrite/call-obstacles";
import { atCalls, refusalsOf } from "../call-findings";
import { toggle } from "../options/option";
import { sharedOptions } from "../options/shared";
import { definePass, type PassContext } from "../pass";
import type { Binding } from "./binding";
import { actions, codes } from "./codes";
import { type ClonePlan, Planner, type CallAnalysis, type UnreadGraph, USUAL_CAP } from "./plan";
import { Specializer } from "./specializer";

export { type FunctionUsage, functionUsage } from "./clones";

const options = {
  sparing: toggle({
    help: "Pass over the offers that only multiply a function's body, so that the model does not grow.",
    flag: false,
  }),
  ...sharedOptions("keep"),
};

/**
 * @pass specialize
 * Points each call of a local function at a clone that has the call's constant arguments built in. Those arguments are
 * graphs, other attributes, scalars, and integer or boolean tensors of up to 8 elements. If a constant decides an `If`,
 * the clone has only the taken branch. A caller's value that a graph argument reads becomes one more input.
 *
 * - The clones of `F` are named `F_spec1`, `F_spec2` and so on. Calls with equal arguments share a clone, and functions
 *   that are left unused go.
 * - ONNX Runtime 1.24 cannot load a model in which a graph argument reads a caller's value or reuses one of the
 *   callee's names, but it loads the specialized model. A newer runtime may load the original and take such a name for
 *   the callee's value, and `verify` then reports a difference.
 * - With `sparing`, as in the default recipe, a function is specialized only if one clone replaces it, if the clones
 *   have no more nodes than it has, or if a call passes a graph. The clones may then add at most 1 kB of tensors.
 * - Functions in the domain `graphwright`, which are partitions and holders, are left alone. The number of clones has
 *   [a limit](docs/reference/limits.md#rewrites), except in the action at a single call.
 */
export const specialize = definePass({
  id: codes.source,
  title: "Specialize all functions",
  changes: "nothing",
  options,
  codes,
  places: "calls",
  inspect,
  apply(editor, { selection, keep, sparing }) {
    if (editor.model.functionCount > 0) new Specializer(editor, selection, { keep, isSparing: sparing }).run();
    return {};
  },
});

function* inspect(model: Model, { keep }: PassContext<typeof options>): Iterable<Finding> {
  if (model.functionCount === 0) return;
  const planner = new Planner(model, keep);
  const refusals: CallAnalysis["refused"][] = [];
  for (const fn of model.functions) {
    const calls = planner.graph.callsOf(fn);
    const { bindings, unread, refused } = planner.analyze(fn, calls);
    refusals.push(refused);
    if (unread.length > 0) yield unreadOffer(fn, unread);
    if (bindings.length === 0) continue;
    const plan = planner.plan(fn, bindings, bindings.length === calls.length, USUAL_CAP);
    yield plan ? offerOf(model, fn, bindings, plan) : capRefusal(model, fn, bindings);
  }
  for (const finding of refusalsOf(codes, "specialize", refusals.flat())) {
    // A function that hands its own parameters on does nothing wrong.
    const isInFunction = finding.subjects.every((subject) => "node" in subject && model.functionOf(subject.node.graph));
    yield isInFunction && finding.code === "specialize-not-constant" ? { ...finding, severity: "hint" } : finding;
  }
}

function offerOf(
  model: Model,
  fn: LocalFunction,
  bindings: readonly Binding[],
  { clones, growth }: ClonePlan,
): Finding {
  const calls = bindings.map(({ call }) => call);
  const inputs = fn.body.inputs.filter((_, index) => bindings.some(({ constants }) => constants.has(index)));
  const bound = [...(bindings[0]?.parameters ?? []), ...inputs.map(({ value }) => value.name)].map(quoted);
  const repair = bindings.some(({ captures }) => captures.length > 0)
    ? ["A graph argument reads its caller's values, which ONNX Runtime can load only once they are inputs of a clone."]
    : [];
  return codes.finding("specializable-call", {
    ...atCalls(fn, calls),
    message: `${counted(calls.length, "call")} of ${nameOfFunction(fn)} can use ${counted(clones.length, "clone")} with ${listed(bound)} built in.`,
    notes: repair,
    action: { title: actions.titleForAll(fn, calls), gain: { nodes: 0 - growth.nodes } },
    memberActions: calls.length > 1 ? actions.forEach(model, calls) : undefined,
  });
}

function unreadOffer(fn: LocalFunction, unread: readonly UnreadGraph[]): Finding {
  const names = listed([...new Set(unread.map(({ name }) => quoted(name)))]);
  return codes.finding("unread-graph-argument", {
    key: operatorName(fn),
    message: `${nameOfFunction(fn)} never reads ${names}.`,
    subjects: unread.map(({ call: { node }, name }) => ({ kind: "attribute", node, name })),
    action: { title: `Drop ${counted(unread.length, "graph argument")} that ${nameOfFunction(fn)} never reads` },
  });
}

function capRefusal(model: Model, fn: LocalFunction, bindings: readonly Binding[]): Finding {
  const calls = bindings.map(({ call }) => call);
  const clones = counted(new Set(bindings.map(({ key }) => key)).size, "clone");
  const cap = `${grouped(USUAL_CAP.nodes)} nodes or ${formatBytes(USUAL_CAP.bytes)} of tensors`;
  return codes.finding("specialize-growth-cap", {
    ...atCalls(fn, calls),
    message: `${nameOfFunction(fn)} would need ${clones}, which would add more than the cap of ${cap}.`,
    advice: "Specialize single calls instead.",
    memberActions: actions.forEach(model, calls),
  });
}
