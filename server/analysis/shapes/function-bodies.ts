import type { LocalFunction, Model } from "../../ir/model";
import type { Node } from "../../ir/node";
import { allNodes } from "../../ir/walk";
import { type Inferred, joinInferred, NOTHING_KNOWN } from "../../ops/shapes/types";
import { UNKNOWN } from "../../ops/symbolic/dim";
import type { Engine } from "./engine";
import type { Scope } from "./scope";

/** Callers come first. Functions that a recursion reaches come last, in any order. */
function callersFirst(model: Model, calls: ReadonlyMap<LocalFunction, readonly Node[]>): Set<LocalFunction> {
  const waitingFor = new Map(model.functions.map((fn) => [fn, 0]));
  const callees = new Map<LocalFunction, LocalFunction[]>(model.functions.map((fn) => [fn, []]));
  for (const [callee, nodes] of calls) {
    for (const caller of nodes.map(({ graph }) => model.functionOf(graph))) {
      if (!caller) continue;
      callees.get(caller)?.push(callee);
      waitingFor.set(callee, (waitingFor.get(callee) ?? 0) + 1);
    }
  }
  const order = new Set(model.functions.filter((fn) => waitingFor.get(fn) === 0));
  for (const fn of order) {
    for (const callee of callees.get(fn) ?? []) {
      const left = (waitingFor.get(callee) ?? 0) - 1;
      waitingFor.set(callee, left);
      if (left === 0) order.add(callee);
    }
  }
  for (const fn of model.functions) order.add(fn);
  return order;
}

/** Infers each function's body once more, with what holds for the arguments of all its calls. */
export function inferFunctionBodies(model: Model, engine: Engine, scope: Scope): void {
  const calls = new Map<LocalFunction, Node[]>(model.functions.map((fn) => [fn, []]));
  if (calls.size === 0) return;
  for (const node of allNodes(model)) {
    const fn = model.functionCalledBy(node);
    if (fn) calls.get(fn)?.push(node);
  }
  for (const fn of callersFirst(model, calls)) {
    const nodes = calls.get(fn) ?? [];
    const inputs = fn.body.inputs.map(({ value }, index) => {
      const passed = nodes.map(({ inputs }) => inputs[index]);
      const omissions = passed.filter((input) => !input || scope.omitted.has(input)).length;
      if (omissions > 0 && omissions === passed.length) scope.omitted.add(value);
      else if (omissions > 0 || passed.some((input) => input && scope.sometimesOmitted.has(input)))
        scope.sometimesOmitted.add(value);
      const given = passed.map((input): Inferred => (input ? engine.inferredOf(scope, input) : NOTHING_KNOWN));
      return given.reduce((a, b) => joinInferred(a, b, UNKNOWN), given[0] ?? NOTHING_KNOWN);
    });
    engine.inferGraph(scope, fn.body, inputs);
  }
}
