import { isStatic, sameShape } from "../../analysis/shapes";
import { type Attribute, attribute } from "../../ir/attribute";
import type { Node } from "../../ir/node";
import { Value } from "../../ir/value";
import { quoted } from "../../ir/wording";
import type { Context } from "../../rewrite/context";
import { defineRule, inputOf, type Match, offer, outputOf, type Rule } from "../../rewrite/rule";
import { fuseNormalization, layerNormalization, rmsNormalization } from "../../rewrite/rules/normalizations";
import { operandOrders, sameList } from "../../rewrite/rules/operands";
import { SIMPLIFIED_NORMALIZATION } from "../../rewrite/rules/simplified-normalization";
import { isNewOutput, op, opIn, outputsOf, type Term } from "../../rewrite/term";
import type { Target } from "../../targets/target";
import { scalar, withTail } from "../legalize/terms";
import { fusableType } from "./operands";
import { chooseOperator, MICROSOFT, operatorRefusals } from "./operators";

const SKIP_RMS = "SkipSimplifiedLayerNormalization";

/** A normalization of the last axis. */
interface Normalization {
  readonly subtractsMean: boolean;
  /** The data, the gain and perhaps a shift. */
  readonly inputs: readonly (Term | undefined)[];
  readonly epsilon: number;
  readonly result: Value;
  readonly nodes: readonly Node[];
}

function described(
  { opType, inputs, attributes }: { opType: string; inputs: Normalization["inputs"]; attributes: readonly Attribute[] },
  result: Value,
  nodes: readonly Node[],
  context: Context,
): Normalization | undefined {
  const number = (name: string, otherwise: number): number =>
    Number(attributes.find((each) => each.name === name)?.value ?? otherwise);
  const isLastAxis = [-1, (context.rank(result) ?? NaN) - 1].includes(number("axis", -1));
  if (!isLastAxis || number("stash_type", 1) !== 1) return undefined;
  return { subtractsMean: opType === "LayerNormalization", inputs, epsilon: number("epsilon", 1e-5), result, nodes };
}

function asOperator(node: Node, context: Context): Normalization | undefined {
  if (!["LayerNormalization", "RMSNormalization", SIMPLIFIED_NORMALIZATION].some((name) => node.is(name))) return;
  const [result, ...statistics] = node.outputs;
  if (!result || node.hasUnknownAttribute || statistics.some((each) => context.isNeeded(each))) return undefined;
  return described(node, result, [node], context);
}

/** The normalization that ends at this Mul or Div, or at the Add of its shift. Older opsets have no operator for it. */
function spelledOut(node: Node, context: Context): Normalization | undefined {
  for (const opType of ["LayerNormalization", "RMSNormalization"]) {
    const pattern = opType === "LayerNormalization" ? layerNormalization : rmsNormalization;
    const match = fuseNormalization(opType, pattern, node, context);
    if (match?.kind === "refusal") return undefined;
    const term = match?.results[0];
    if (!term || !isNewOutput(term)) continue;
    const nodes = match.absorbs ?? [];
    const add = opType === "LayerNormalization" ? context.soleReader(outputOf(node), "Add") : undefined;
    if (!add) return described(term.node, outputOf(node), nodes, context);
    const inputs = [...term.node.inputs, add.inputs.find((input) => input !== outputOf(node))];
    return described({ ...term.node, inputs }, outputOf(add), [...nodes, add], context);
  }
  return undefined;
}

const MAX_READERS = 8;

/** The gain's Mul comes at most three nodes after the data: Sub, Div and Mul. */
function normalizationsOf(value: Value, context: Context): Normalization[] {
  const after = (source: Value): Node[] =>
    source.uses.length > MAX_READERS ? [] : [...source.readers].filter((node) => node.graph === context.graph);
  const isArithmetic = (node: Node): boolean => context.producer(node.outputs[0], "Sub", "Div", "Mul") === node;
  const found = after(value).flatMap((node) => asOperator(node, context) ?? []);
  let nodes = after(value).filter(isArithmetic);
  for (let step = 0; step < 3; step++) {
    found.push(...nodes.flatMap((node) => (node.is("Sub") ? [] : (spelledOut(node, context) ?? []))));
    nodes = nodes.flatMap((node) => after(outputOf(node))).filter(isArithmetic);
  }
  return found.filter(({ inputs }) => inputs[0] === value);
}

/** Whether a gain or a bias has one number for each channel of `data`, and exists before `root`. */
function isRow(term: Term | undefined, data: Value, root: Node, context: Context): boolean {
  if (!(term instanceof Value)) return true;
  const [dims, width] = [context.shape(term), context.shape(data)?.at(-1)];
  const isAtHand = term.producer?.graph !== context.graph || context.isBefore(term.producer, root);
  const suits = isStatic(dims) && typeof width === "number" && sameList(dims, [width]);
  return isAtHand && suits && context.elementType(term) === context.elementType(data);
}

function matchSkip(sum: Node, target: Target, context: Context): Match<keyof typeof operatorRefusals> {
  const [value, first, second] = [outputOf(sum), inputOf(sum), inputOf(sum, 1)];
  const shape = context.shape(value);
  if (shape?.length !== 3 || !fusableType(value, context)) return undefined;
  if (![first, second].every((each) => sameShape(context.shape(each), shape))) return undefined;
  const suits = (term: Term | undefined): boolean => isRow(term, value, sum, context);
  const found = normalizationsOf(value, context).find(({ inputs }) => inputs.slice(1).every(suits));
  if (!found) return undefined;
  const { subtractsMean, inputs, epsilon, result, nodes } = found;
  const [, gain, shift] = inputs;
  const opType = subtractsMean ? "SkipLayerNormalization" : SKIP_RMS;
  const choice = chooseOperator({ runtime: `${MICROSOFT}.${opType}` }, sum, target, context);
  if (!choice || choice.kind === "refusal") return choice;

  // ONNX Runtime Web takes a bias only after a shift.
  const [biased] = operandOrders(sum).flatMap(([operand, skip]) => {
    const add = shift && context.isPrivate(operand) ? context.producer(operand, "Add") : undefined;
    const pair = add && operandOrders(add).find(([data, row]) => sameShape(context.shape(data), shape) && suits(row));
    return pair ? [{ add, inputs: [pair[0], skip, gain, shift, pair[1]] }] : [];
  });
  const isSumNeeded = !!context.facts.pins.of(value) || value.uses.some(({ node }) => !nodes.includes(node));
  const [normalized, , , added] = outputsOf({
    opType,
    domain: MICROSOFT,
    inputs: biased?.inputs ?? [first, second, gain, shift],
    attributes: [attribute.float("epsilon", epsilon)],
    outputCount: isSumNeeded ? 4 : 1,
    omitted: [1, 2],
  });
  return offer(`Fuse the Add and its normalization into ${quoted(choice.name)}`, [normalized, added], {
    replaces: [result, value],
    absorbs: biased ? [...nodes, biased.add] : nodes,
  });
}

/**
 * The rule writes `SkipLayerNormalization` or `SkipSimplifiedLayerNormalization`. `cpu` and `wasm` run the former more
 * slowly than the two nodes, and so do not get it.
 */
export const fuseSkipNormalization = (target: () => Target): Rule =>
  defineRule({
    id: "fuse-skip-normalization",
    title: "Fuse each residual Add with its normalization",
    summary: "A normalization follows a residual Add, and the target runs both as one operator.",
    changes: "rounding",
    roots: ["Add"],
    refusals: operatorRefusals,
    match: (node, context) => matchSkip(node, target(), context),
  });

/**
 * ONNX's checker refuses `SimplifiedLayerNormalization`, so the data is its own skip input instead. Doubling is exact,
 * and the norm of 2x with four times the epsilon is that of x.
 */
function matchLoneRms(node: Node, target: Target, context: Context): Match<never> {
  const found = spelledOut(node, context);
  const [x, gain] = found?.inputs ?? [];
  if (!found || found.subtractsMean || !(x instanceof Value) || !isRow(gain, x, node, context)) return undefined;
  const [type, rank, width] = [fusableType(x, context), context.rank(x) ?? 0, context.shape(x)?.at(-1)];
  const choice = chooseOperator(
    { standard: "RMSNormalization", runtime: `${MICROSOFT}.${SKIP_RMS}` },
    node,
    target,
    context,
  );
  // `simplify` forms the standard operator, and says which opset that needs.
  if (choice?.kind !== "runtime" || !type || rank < 3 || typeof width !== "number") return undefined;
  const rows = rank === 3 ? x : withTail(x, 1, [-1, width]);
  // In float16 the double could overflow.
  const [half, factor] = type === "float" ? [rows, 4] : [op("Mul", [rows, scalar(type, 0.5)]), 1];
  const fused = opIn(MICROSOFT, SKIP_RMS, [half, half, gain], attribute.float("epsilon", factor * found.epsilon));
  const result = rank === 3 ? fused : op("Reshape", [fused, op("Shape", [x])]);
  return offer(`Fuse the RMS normalization into ${quoted(choice.name)}`, result, { absorbs: found.nodes });
}

/**
 * ONNX's checker refuses `SimplifiedLayerNormalization`. So the rule writes the skip form, with the data as its skip
 * input and four times the epsilon, which is exact.
 */
export const fuseLoneRmsNormalization = (target: () => Target): Rule =>
  defineRule({
    id: "fuse-lone-rms-normalization",
    title: "Fuse each RMS normalization that follows no Add",
    summary: "Several nodes spell out an RMS normalization, which the target runs as one operator.",
    changes: "rounding",
    roots: ["Mul", "Div"],
    match: (node, context) => matchLoneRms(node, target(), context),
  });
