import type { Model } from "../../ir/model";
import { type Inferred, joinInferred, NOTHING_KNOWN } from "../../ops/shapes/types";
import { UNKNOWN } from "../../ops/symbolic/dim";
import { CallGraph } from "../calls";
import type { Engine } from "./engine";
import type { Scope } from "./scope";

/** Infers each function's body once more, with what holds for the arguments of all its calls. */
export function inferFunctionBodies(model: Model, engine: Engine, scope: Scope): void {
  if (model.functionCount === 0) return;
  const calls = new CallGraph(model);
  // Callers are inferred first, so that their arguments are known. In a recursion some are not known yet, which only
  // makes the result less precise.
  for (const fn of calls.calleesFirst.toReversed()) {
    const nodes = calls.callsOf(fn).map(({ node }) => node);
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
