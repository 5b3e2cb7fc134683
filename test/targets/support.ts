import { inferShapes } from "../../server/analysis/shapes";
import { allNodes } from "../../server/ir/walk";
import { Judge } from "../../server/targets/judge";
import { loadTarget } from "../../server/targets/load";
import { parse, withHeader } from "../support/models";

export function judged(target, text: string, opset = 21) {
  const model = parse(withHeader(text, opset));
  const shapes = inferShapes(model);
  const judge = new Judge(model, shapes, typeof target === "string" ? loadTarget(target) : target);
  const nodeOf = (output: string) => allNodes(model).find((node) => node.outputs.some((each) => each?.name === output));
  return { model, shapes, judge, nodeOf, verdictOf: (output = "y") => judge.verdictOf(nodeOf(output)) };
}

/** Why the node is not simply accepted: the causes of a refusal, or the kind of any other verdict. */
export function causesOf(verdict): string[] {
  if (verdict.kind === "accepted") return [];
  return verdict.kind === "refused" ? verdict.failures.map(({ cause }) => cause) : [verdict.kind];
}
