import type { Editor } from "../../../ir/editor";
import { Selection } from "../../../ir/finding";
import { judgedValues } from "../../../measure/verify/judged-values";
import { RuleSet } from "../../../rewrite/rule-set";
import { lowerMaskFill } from "../../../rewrite/rules/mask-fills";
import { fit } from "../../fit";
import { simplify } from "../../simplify";
import { prepare } from "../prepare";
import type { QuantizeRequest } from "../scheme";
import { isDilatedAverage, type Scope } from "./operations";
import type { QdqRules } from "./rules";

export interface Prepared {
  readonly notes: readonly string[];
  readonly scope: Scope;
}

/**
 * Pairs would keep the runtime from folding a normalization into a weight, or from fusing the nodes of an activation, so
 * that is done first. They would hide the patterns of an accelerator's fixes as well.
 */
export function prepareStatic(editor: Editor, request: QuantizeRequest, rules: QdqRules): Prepared {
  const judged = judgedValues(editor.model).values.map(({ name }) => name);
  const notes = prepare(editor, request, rules.opset);
  const keep = [...request.keep, ...judged];
  const settings = {
    ...request,
    target: rules.target.name,
    keep,
    selection: Selection.all,
    only: [],
    exact: false,
    otherTargets: [],
  };
  simplify.apply(editor, settings, undefined);
  new RuleSet("quantize", [lowerMaskFill]).apply(editor, { keep });
  const partitioning = { minimumPartition: undefined, splitByClass: false };
  if (!rules.isCpu) fit.apply(editor, { ...settings, ...partitioning, ownOpset: true }, {});
  for (const node of editor.model.graph.nodes.filter(isDilatedAverage)) {
    if (node.ints("dilations")?.every((step) => step === 1)) editor.removeAttribute(node, "dilations");
  }
  return { notes, scope: { rules, keep: request.keep, judged: new Set(judged) } };
}
