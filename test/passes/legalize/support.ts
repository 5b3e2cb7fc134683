import { expect } from "vitest";
import { inferShapes } from "../../../server/analysis/shapes";
import { allNodes } from "../../../server/ir/walk";
import { failuresOf } from "../../../server/passes/legalize/verdicts";
import { Judge } from "../../../server/targets/judge";
import { loadTarget } from "../../../server/targets/load";
import { parse } from "../../support/models";

/** The operators of the model in order, without `Constant`. */
export function operatorsIn(text: string) {
  const opTypes = allNodes(parse(text)).map(({ opType }) => opType);
  return opTypes.filter((opType) => opType !== "Constant").join(" ");
}

export function objectionsOf(target: string, text: string) {
  const model = parse(text);
  const judge = new Judge(model, inferShapes(model), loadTarget(target));
  return allNodes(model).flatMap((node) => {
    const verdict = judge.verdictOf(node);
    return verdict.kind === "cannot-tell" ? ["cannot tell"] : failuresOf(verdict).map(({ condition }) => condition);
  });
}

export function expectAccepted(target: string, text: string) {
  expect(objectionsOf(target, text), text).toEqual([]);
}
