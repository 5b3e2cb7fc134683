// Rewrites that avoid overflow, so that fewer nodes have to stay float32.
import { literalOf } from "../../analysis/literals";
import { attribute } from "../../ir/attribute";
import type { Editor } from "../../ir/editor";
import { required } from "../../ir/errors";
import { keyOfNode, Selection } from "../../ir/finding";
import type { Model } from "../../ir/model";
import type { Node } from "../../ir/node";
import { Tensor } from "../../ir/tensor";
import type { Value } from "../../ir/value";
import { allNodes } from "../../ir/walk";
import { judgedValues } from "../../measure/verify/judged-values";
import type { Rule } from "../../rewrite/rule";
import { RuleSet } from "../../rewrite/rule-set";
import { dropNoOpCast, resolveCastLike } from "../../rewrite/rules/casts";
import { lowerMaskFill, MASK_FILL, maskFillAt } from "../../rewrite/rules/mask-fills";
import { normalizationRules } from "../../rewrite/rules/normalizations";
import { fuseSimplifiedNormalization, SIMPLIFIED_NORMALIZATION } from "../../rewrite/rules/simplified-normalization";
import { fuseIntoWeights } from "../../rewrite/rules/weights";
import { loadTarget } from "../../targets/load";
import type { Target } from "../../targets/target";
import type { Settings } from "../options/shared";
import { targetVeto } from "../target-veto";
import { detach } from "./convert";
import { SUM_LIMIT, VALUE_LIMIT } from "./objections";
import { isProduct } from "./operators";
import type { Float16Request } from "./options";
import type { Ranges } from "./ranges";
import { isWeight } from "./tensors";

export const targetsOf = ({ target, otherTargets }: Float16Request): Target[] =>
  target === undefined ? [] : [target, ...otherTargets].map((name) => loadTarget(name));

/** The error is measured at some values, and no rewrite may take those away. */
export function namesToKeep(model: Model, { keep }: Pick<Settings, "keep">): string[] {
  return [...keep, ...judgedValues(model).values.flatMap(({ isOutput, name }) => (isOutput ? [] : name))];
}

/** A variance easily leaves float16's range, while the weights that it is folded into do not. */
const foldBatchNormalization: Rule = { ...fuseIntoWeights, roots: ["BatchNormalization"] };

/** Exporters leave casts from float to float inside normalizations and masks, where they hide the patterns. */
const floatCastRules = [dropNoOpCast, resolveCastLike].map((rule): Rule => ({
  ...rule,
  match: (node, context) => (context.elementType(node.outputs[0]) === "float" ? rule.match(node, context) : undefined),
}));

export interface Prepared {
  readonly normalizations: number;
  /** How many of those have become the runtime's own operator. */
  readonly simplified: number;
  readonly masks: number;
}

/** Fuses normalizations and lowers the fills of masks. */
export function prepare(
  editor: Editor,
  request: Float16Request,
  keep: readonly string[],
  lowersMasks: boolean,
): Prepared {
  const targets = targetsOf(request);
  const takesSimplified =
    targets.length > 0 && targets.every(({ profile }) => profile.fusedOperators.includes(SIMPLIFIED_NORMALIZATION));
  const fusions = [
    ...normalizationRules,
    ...(takesSimplified ? [fuseSimplifiedNormalization] : []),
    foldBatchNormalization,
  ];
  const applied: Rule[] = [];
  new RuleSet("float16", [...floatCastRules, ...fusions, ...(lowersMasks ? [lowerMaskFill] : [])]).apply(editor, {
    keep,
    selection: new Selection(undefined, request.selection.except),
    veto: targetVeto(editor.model, request),
    trace: ({ rule }) => applied.push(rule),
  });
  const countOf = (isCounted: (rule: Rule) => boolean): number => applied.filter(isCounted).length;
  return {
    // The rule at an Add only moves a bias into a normalization that is fused already.
    normalizations: countOf((rule) => fusions.includes(rule) && !rule.roots.includes("Add")),
    simplified: countOf((rule) => rule === fuseSimplifiedNormalization),
    masks: countOf((rule) => rule === lowerMaskFill),
  };
}

/** Whether the lowered fills are far enough from the scores that they are to hide. */
export function masksStillHide(model: Model, ranges: Ranges): boolean {
  const fills = allNodes(model).flatMap((node) => maskFillAt(model, node, MASK_FILL) ?? []);
  const carriers = new Set(fills.flatMap((fill) => [...fill.carriers]));
  const scores = [...carriers].flatMap(({ producer }) => producer?.inputs ?? []);
  return scores.every(
    (value) =>
      !value || carriers.has(value) || literalOf(model, value) || (ranges.of(value)?.magnitude ?? 0) < MASK_FILL / 4,
  );
}

/** A layer that computes on its input divided by 2 to the power of `exponent`, and whose result is multiplied again. */
export interface Rescaling {
  readonly key: string;
  readonly exponent: number;
}

/** After scaling, the greatest input still has all its digits down to a ten-thousandth of itself. */
const LEAST_SCALED_PEAK = 1;

/** The layers with weights that overflow, and would not on a smaller input. */
export function findRescalings(model: Model, ranges: Ranges, isOpen: (node: Node) => boolean): Rescaling[] {
  return allNodes(model).flatMap((node) => {
    const [[input, weight], [output]] = [node.inputs, node.outputs];
    if (!isProduct(node) || node.is("Einsum") || !input || !weight || !output || literalOf(model, input)) return [];
    const [read = 0, result = 0, sums = 0] = [input, output, node].map((item) => ranges.of(item)?.magnitude);
    const exponent = Math.ceil(Math.log2(Math.max(read / VALUE_LIMIT, result / VALUE_LIMIT, sums / SUM_LIMIT)));
    const isStored = isWeight(
      literalOf(model, weight.producer?.is("Transpose") ? required(weight.producer.inputs[0], "an input") : weight),
    );
    const helps = exponent > 0 && read / 2 ** exponent >= LEAST_SCALED_PEAK;
    return helps && isStored && isOpen(node) ? { key: keyOfNode(model, node), exponent } : [];
  });
}

/** A power of two changes no digit, so the float32 model computes exactly what it did. Gives how many were found. */
export function rescale(editor: Editor, rescalings: readonly Rescaling[], ranges?: Ranges): number {
  const { model } = editor;
  const exponents = new Map(rescalings.map(({ key, exponent }) => [key, exponent]));
  const layers =
    exponents.size > 0
      ? allNodes(model).filter((node) => isProduct(node) && exponents.has(keyOfNode(model, node)))
      : [];
  for (const layer of layers) {
    const factor = 2 ** (exponents.get(keyOfNode(model, layer)) ?? 0);
    const multiply = (source: Value, by: number, result: Value, before: Node | undefined): void => {
      const place = before ? { before } : { endOf: layer.graph };
      const constant = editor.newValue(layer.graph, `${result.name}_factor`);
      const attributes = [attribute.tensor("value", Tensor.of("float", [], Float32Array.of(by)))];
      editor.addNode({ opType: "Constant", inputs: [], outputs: [constant], attributes }, place);
      const name = layer.name && editor.freshNodeName(`${layer.name}_scale_${by < 1 ? "down" : "up"}`);
      editor.addNode({ opType: "Mul", name, inputs: [source, constant], outputs: [result] }, place);
    };
    editor.log.beginRewrite({ id: "rescale", title: "Scale a layer down by a power of two" });
    // The third input is a bias.
    for (const index of [0, 2]) {
      const input = layer.inputs[index];
      if (!input) continue;
      const scaled = editor.newValue(layer.graph, `${input.name}_scaled`);
      multiply(input, 1 / factor, scaled, layer);
      editor.setInput(layer, index, scaled);
      ranges?.rescale(scaled, input, 1 / factor);
    }
    const output = required(layer.outputs[0], "a layer's result");
    const result = detach(editor, layer, output, "scaled");
    multiply(result, factor, output, layer.next);
    ranges?.rescale(result, output, 1 / factor);
    ranges?.rescale(layer, layer, 1 / factor);
    editor.log.endRewrite();
  }
  return layers.length;
}
