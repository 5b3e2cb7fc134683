import { isOverridable, literalOf } from "../../analysis/literals";
import { isStatic } from "../../analysis/shapes";
import { SMALL_TENSOR_BYTES } from "../../formats/binary/read-tensor";
import { Spill } from "../../formats/files/spill";
import { elementCountOf, rawByteLength } from "../../ir/element-type";
import type { Node } from "../../ir/node";
import { Tensor, UnavailableContent } from "../../ir/tensor";
import type { Value } from "../../ir/value";
import { quoted } from "../../ir/wording";
import { transposedMatrix } from "../../ops/derived/transposition";
import { canEvaluate } from "../../ops/evaluate";
import { isAlwaysExact } from "../../ops/exactness";
import type { Context } from "../context";
import { needsConstantNode } from "../plan";
import { defineRule, offer, outputOf, type Refusal, refuse } from "../rule";
import { DuplicateWeights } from "./duplicate-weights";
import { Evaluations } from "./evaluations";
import { allDefined } from "./operands";

/** A Constant stays if it is an output, lies in a function, or lies in a subgraph before IR version 4. */
export const liftConstant = defineRule({
  id: "constant-to-initializer",
  title: "Turn the Constant nodes into initializers",
  summary: "A Constant node can be an initializer.",
  severity: "hint",
  changes: "nothing",
  roots: ["Constant"],
  since: 1,
  match(node, context) {
    const tensor = !needsConstantNode(outputOf(node), context) && literalOf(context.model, outputOf(node));
    return tensor ? offer("Turn it into an initializer", tensor) : undefined;
  },
});

const foldShape = defineRule({
  id: "fold-shape-arithmetic",
  title: "Fold the arithmetic on static sizes",
  summary: "A small result follows from sizes that are the same on every run.",
  changes: "nothing",
  roots: "any",
  since: 1,
  match(node, context) {
    const first = node.outputs[0];
    if (!first || !context.shapes.constantOf(first) || node.subgraphs.length > 0) return undefined;
    if (node.inputs.every((input) => !input || literalOf(context.model, input))) return undefined;
    const results = allDefined(node.outputs.map((value) => value && context.shapes.constantOf(value)));
    if (!results || !context.isPlain(node)) return undefined;
    return offer("Replace it with its value, which follows from static sizes", results);
  },
});

/** The nodes seen so far that depend on constants alone. One that was too large to fold may lead to one that is not. */
class ConstantNodes {
  readonly seen = new Set<Node>();
}

const MAX_NODES_AT_ONCE = 32;
/** No larger result is worked out, unless an input is as large. */
const MAX_ELEMENTS = 1 << 22;
/** A node whose result has no static shape must be run before its offer can be made, so it has to be cheap. */
const MAX_ELEMENTS_WHILE_MATCHING = 1 << 14;

/** `node` and the constant nodes that it depends on, producers first. */
function coneOf(node: Node, context: Context): Node[] | undefined {
  if (node.inputs.every((input) => !input?.producer)) return [node];
  const cone = new Set<Node>();
  let visits = 0;
  const enter = (next: Node): boolean => {
    if (cone.has(next)) return true;
    if (++visits > MAX_NODES_AT_ONCE) return false;
    const isDone = next.inputs.every((input) => !input?.producer || context.constant(input) || enter(input.producer));
    cone.add(next);
    return isDone;
  };
  return enter(node) ? [...cone] : undefined;
}

function evaluateCone(cone: readonly Node[], context: Context, mostElements: number): Tensor[] | undefined {
  const known = new Map<Value | undefined, Tensor | undefined>();
  const evaluations = Evaluations.of(context.model);
  let results: Tensor[] | undefined;
  for (const node of cone) {
    const inputs = node.inputs.map((input) => input && (known.get(input) ?? context.constant(input)));
    const elements = inputs.reduce((sum, input) => sum + (input?.elementCount ?? 0), 0);
    const limit = Math.max(mostElements, elements);
    results = transposedWeight(node, inputs) ?? evaluations.run(node, inputs, context.opset, limit);
    if (!results) return undefined;
    if (node !== cone.at(-1)) results.forEach((result, index) => known.set(node.outputs[index], result));
  }
  return results;
}

function transposedWeight(node: Node, [weight]: readonly (Tensor | undefined)[]): Tensor[] | undefined {
  const swaps = node.is("Transpose") && (node.ints("perm")?.join() ?? "1,0") === "1,0";
  const result = swaps && weight && weight.byteLength > SMALL_TENSOR_BYTES && transposedMatrix(weight);
  return result ? [result] : undefined;
}

function placeholderFor(value: Value | undefined, context: Context): Tensor | undefined {
  const [elementType, dims] = [context.elementType(value), context.shape(value)];
  if (!elementType || elementType === "string" || !isStatic(dims)) return undefined;
  const byteLength = rawByteLength(elementType, elementCountOf(dims));
  return new Tensor({ elementType, dims, content: new UnavailableContent(byteLength, "It is not worked out yet.") });
}

/** 0 where the shape is not static. */
function elementsOf(value: Value | undefined, context: Context): number {
  const literal = value && literalOf(context.model, value);
  if (literal) return literal.elementCount;
  const [elementType, dims] = [context.elementType(value), context.shape(value)];
  return elementType && elementType !== "string" && isStatic(dims) ? elementCountOf(dims) : 0;
}

/** Whether `evaluateCone` is sure to stop at this node. */
function isTooLarge({ inputs, outputs }: Node, context: Context): boolean {
  const given = inputs.reduce((sum, input) => sum + elementsOf(input, context), 0);
  return outputs.some((output) => elementsOf(output, context) > Math.max(MAX_ELEMENTS, given));
}

const foldRefusals = {
  "fold-overridable": "A node would be constant, but a caller can override one of its inputs.",
  "fold-quantization": "A Q or DQ node of constants stays, because runtimes choose integer kernels by it.",
  "fold-random": "A node has constant inputs, but draws new numbers on each run.",
  "fold-hides-twin": "A weight is stored twice, and folding the Transpose of one copy would keep the two from merging.",
  "fold-not-evaluated": "A node has constant inputs, but its result cannot be worked out here.",
};

type FoldRefusal = Refusal<keyof typeof foldRefusals>;

const because = (node: Node, reason: string): string => `${quoted(node.label)} is not folded, because ${reason}.`;

const notEvaluated = (node: Node): FoldRefusal =>
  refuse("fold-not-evaluated", node, because(node, `this ${quoted(node.opType)} cannot be run here`));

/** Why a node stays, although each of its inputs is a constant or has a default. */
function obstacleTo(node: Node, context: Context): FoldRefusal | undefined {
  const overridable = node.inputs.find((input) => input && isOverridable(context.model, input));
  if (overridable) {
    const message = because(node, `a caller can override ${quoted(overridable.name)}`);
    return refuse("fold-overridable", overridable, message, "If no caller does, freeze that initializer.");
  }
  if (context.facts.isRandom(node))
    return refuse("fold-random", node, because(node, "it draws new numbers on each run"));
  if (context.facts.mustSurvive(node)) {
    return refuse("fold-quantization", node, because(node, "runtimes choose integer kernels by it"));
  }
  const weight = node.is("Transpose") && node.inputs[0]?.initializer ? node.inputs[0] : undefined;
  const twin = weight && context.memo(DuplicateWeights).of(weight);
  if (twin) {
    const message = because(node, `its weight has the same bytes as ${quoted(twin.name)}, so one copy can serve both`);
    return refuse("fold-hides-twin", twin, message, "Merge the two with fuse-constants.");
  }
  return context.isPlain(node) && canEvaluate(node, context.opset) ? undefined : notEvaluated(node);
}

const foldConstant = defineRule({
  id: "fold-constant",
  title: "Fold the constant nodes",
  summary: "A node depends on constants alone, so its result can be stored instead.",
  changes: "rounding",
  roots: "any",
  since: 1,
  refusals: foldRefusals,
  match(node, context) {
    const constantNodes = context.memo(ConstantNodes).seen;
    const isFixed = (input: Value | undefined): boolean =>
      !input ||
      context.constant(input) !== undefined ||
      (input.producer ? constantNodes.has(input.producer) : isOverridable(context.model, input));
    if (!node.inputs.every(isFixed) || node.opType === "Constant" || node.subgraphs.length > 0) return undefined;

    const obstacle = obstacleTo(node, context);
    if (obstacle) return obstacle;

    constantNodes.add(node);
    const title = "Replace it with its constant result";
    const cone = coneOf(node, context);
    if (!cone) return undefined;
    // Inference evaluates only what is exact.
    const rounds = cone
      .filter(
        (each) => !isAlwaysExact(each, context.elementType(each.outputs[0])) && !context.constant(each.outputs[0]),
      )
      .flatMap(({ outputs }) => outputs.filter((output) => output !== undefined));
    const isSmall = (value: Value | undefined): boolean => elementsOf(value, context) <= MAX_ELEMENTS_WHILE_MATCHING;
    if (cone.every(({ inputs, outputs }) => inputs.every(isSmall) && outputs.every(isSmall))) {
      const results = evaluateCone(cone, context, MAX_ELEMENTS_WHILE_MATCHING);
      return results ? offer(title, results, { rounds }) : notEvaluated(node);
    }
    if (cone.some((each) => each !== node && isTooLarge(each, context))) return notEvaluated(node);
    const placeholders = allDefined(node.outputs.map((output) => placeholderFor(output, context)));
    const settle = (): Tensor[] | undefined =>
      evaluateCone(cone, context, MAX_ELEMENTS)?.map((tensor) => context.memo(Spill).hold(tensor));
    return placeholders ? offer(title, placeholders, { settle, rounds }) : notEvaluated(node);
  },
});

export const foldingRules = [liftConstant, foldShape, foldConstant];
