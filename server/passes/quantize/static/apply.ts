import type { Editor } from "../../../ir/editor";
import { keyOfNode } from "../../../ir/finding";
import { counted, grouped, listed, quoted } from "../../../ir/wording";
import { loadTarget } from "../../../targets/load";
import { Decisions } from "../../budget/decisions";
import type { PassResult } from "../../result";
import { fingerprintOf } from "../digest";
import type { QuantizeRequest } from "../scheme";
import { equalize } from "./equalize";
import { Operations } from "./operations";
import type { StaticPlan } from "./plan";
import { prepareStatic } from "./prepare";
import { Quantizer } from "./quantizer";
import { findRefusals } from "./refusals";
import { QdqRules } from "./rules";

export function applyStatic(editor: Editor, request: QuantizeRequest, plan: StaticPlan): PassResult {
  const { model } = editor;
  const prepared = prepareStatic(editor, request, new QdqRules(loadTarget(plan.target)));
  equalize(editor, new Operations(model, prepared.scope), plan.equalization);
  const operations = new Operations(model, prepared.scope);
  const decisions = new Decisions(model, request, plan.search);

  const heads = new Map(operations.layers.map(({ head }) => [keyOfNode(model, head), head]));
  const changed: string[] = [];
  const weights = plan.calibration.weights.filter(({ readers, fingerprint }) => {
    const nodes = readers.flatMap(({ node }) => heads.get(node) ?? []);
    const isSame = nodes.every((node) => {
      const weight = operations.literal(node.inputs[1]);
      return weight && fingerprintOf([weight]) === fingerprint;
    });
    if (!isSame) changed.push(...nodes.map(({ label }) => quoted(label)));
    return isSame;
  });
  const quantizer = new Quantizer({ ...plan.calibration, weights }, findRefusals(operations));
  const quantizedLayers = quantizer.write(editor, operations, ({ head }) => decisions.levelOf(head)).length;

  const { notes, accuracy } = decisions.result();
  const summary = `Quantized ${grouped(quantizedLayers)} of ${counted(heads.size, "layer")} by the scheme \`static\`.`;
  const stale =
    `The plan was made for other weights of ${listed(changed)}, so ${counted(changed.length, "layer")} stayed in ` +
    "float. Quantize this model with samples.";
  return {
    notes: [summary, ...prepared.notes, ...notes, ...(changed.length > 0 ? [stale] : [])],
    accuracy: { ...accuracy, isOutdated: accuracy.isOutdated || changed.length > 0 },
    figures: { layers: heads.size, quantizedLayers },
  };
}
